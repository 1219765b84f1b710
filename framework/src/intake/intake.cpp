#include "plait/intake.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "intake/bursts.hpp"
#include "intake/imu_units.hpp"
#include "intake/timekeeper.hpp"
#include "plait/error.hpp"

namespace plait {
namespace {

constexpr double kLargestReading = 1e6;
constexpr Stamp kUnitWindow = 200'000'000;
constexpr std::size_t kMostUnitSamples = 1024;

bool is_finite(const LidarPoint& point) { return std::isfinite(point.position.sum() + point.intensity); }

/// Whether every `stride`th point keeps the promise of a Scan.
bool is_tidy(const Scan& scan, std::size_t stride) {
  std::int32_t offset = 0;
  for (std::size_t i = 0; i < scan.points.size(); i += stride) {
    const LidarPoint& point = scan.points[i];
    if (!is_finite(point) || std::exchange(offset, point.offset) > point.offset) return false;
  }
  return true;
}

}  // namespace

class Intake::Implementation {
 public:
  Implementation(const Rig& rig, Output output)
      : rig_(&rig),
        output_(std::move(output)),
        timekeeper_(rig, findings_, [this](Message message) { deliver(std::move(message)); }),
        lidars_(rig.sensors.size()),
        rhythms_(rig.sensors.size()) {}

  void push(Message message) {
    if (message.sensor < 0 || message.sensor >= std::ssize(rig_->sensors)) {
      throw InputError(
          fmt::format("a message names sensor {}, but the rig has {}", message.sensor, rig_->sensors.size()));
    }
    const Sensor& sensor = rig_->sensors[static_cast<std::size_t>(message.sensor)];
    if (!std::visit([&](auto& data) { return admit(sensor, data); }, message.data)) return;
    timekeeper_.push(std::move(message));
  }

  void flush() {
    timekeeper_.flush();
    for (const ImuSample& ready : bursts_.push(nullptr)) deliver_sample(ready);
    if (bursts_.count() > 0) findings_.count(rig_->imu(), "burst of samples spread out", bursts_.count());
    if (!opening_.empty()) settle_units();
    check_the_end();
  }

  ImuUnits units() const { return units_.value_or(ImuUnits{}); }
  const Findings& findings() const { return findings_; }

 private:
  struct Lidar {
    int tidy_scans = 0;  ///< In a row.
    std::optional<Stamp> end;
  };

  struct Rhythm {
    std::optional<Stamp> last;
    double period = 0;

    double longest_pause() const { return std::max(1.0, 3 * period); }
  };

  bool require(bool holds, const Sensor& sensor, std::string_view fault) {
    if (!holds) findings_.count(sensor, fault);
    return holds;
  }

  bool admit(const Sensor& sensor, const ImuSample& sample) {
    return require(sensor.type == kImu, sensor, "message of another kind") &&
           require(sample.angular_rate.norm() + sample.specific_force.norm() < kLargestReading, sensor,
                   "sample not finite");
  }

  bool admit(const Sensor& sensor, const std::shared_ptr<const Record>& record) {
    return require(record && sensor.type != kImu, sensor, "message of another kind");
  }

  bool admit(const Sensor& sensor, const std::shared_ptr<const Image>& image) {
    if (!require(image && sensor.camera, sensor, "message of another kind")) return false;
    const std::size_t pixels = static_cast<std::size_t>(sensor.camera->width()) * sensor.camera->height();
    const bool fits = image->width == sensor.camera->width() && image->height == sensor.camera->height() &&
                      image->grey.size() == pixels && (image->rgb.empty() || image->rgb.size() == 3 * pixels);
    return require(fits, sensor, "image of another size");
  }

  bool admit(const Sensor& sensor, std::shared_ptr<const Scan>& scan) {
    // A producer that breaks the promise does so all the time, so one that has kept it gets only spot checks.
    constexpr int kScansToTrust = 5;
    constexpr std::size_t kSpotChecks = 64;
    if (!require(scan && sensor.type != kImu, sensor, "message of another kind")) return false;
    int& tidy_scans = lidars_[static_cast<std::size_t>(sensor.index)].tidy_scans;
    if (is_tidy(*scan, tidy_scans < kScansToTrust ? 1 : scan->points.size() / kSpotChecks + 1)) {
      tidy_scans = std::min(tidy_scans + 1, kScansToTrust);
    } else {
      tidy_scans = 0;
      auto tidied = std::make_shared<Scan>(*scan);
      const std::size_t dropped =
          std::erase_if(tidied->points, [](const LidarPoint& point) { return !is_finite(point); });
      findings_.count(sensor, dropped > 0 ? "scan with points not finite" : "scan with points out of order");
      sort_by_time(*tidied);
      scan = std::move(tidied);
    }
    return require(!scan->points.empty(), sensor, "empty scan");
  }

  void deliver(Message message) {
    if (const auto* sample = std::get_if<ImuSample>(&message.data)) {
      for (const ImuSample& ready : bursts_.push(sample)) deliver_sample(ready);
      return;
    }
    watch_for_silence(message);
    auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
    if (scan == nullptr || trim(static_cast<std::size_t>(message.sensor), *scan)) output_(std::move(message));
  }

  void watch_for_silence(const Message& message) {
    const Sensor& sensor = rig_->sensors[static_cast<std::size_t>(message.sensor)];
    if (sensor.type != kLidar && sensor.type != kCamera) return;
    Rhythm& rhythm = rhythms_[static_cast<std::size_t>(message.sensor)];
    const double pause = to_seconds(message.stamp() - rhythm.last.value_or(message.stamp()));
    if (rhythm.period > 0 && pause > rhythm.longest_pause()) findings_.count(sensor, "fell silent for a while");
    rhythm = {message.stamp(), pause};
  }

  /// Drops the points from before the end of the last scan, and returns whether any are left.
  bool trim(std::size_t sensor, std::shared_ptr<const Scan>& scan) {
    std::optional<Stamp>& end = lidars_[sensor].end;
    if (end && scan->stamp < *end) {
      findings_.count(rig_->sensors[sensor], "scan overlapped the one before");
      const auto kept = std::ranges::upper_bound(scan->points, *end - scan->stamp, std::less<>(), &LidarPoint::offset);
      if (kept == scan->points.end()) return false;
      auto rest = std::make_shared<Scan>();
      rest->stamp = scan->stamp;
      rest->points.assign(kept, scan->points.end());
      sort_by_time(*rest);
      scan = std::move(rest);
    }
    end = scan->end();
    return true;
  }

  void deliver_sample(ImuSample sample) {
    const Sensor& imu = rig_->imu();
    if (!units_) {
      opening_.push_back(sample);
      if (sample.stamp - opening_.front().stamp >= kUnitWindow || opening_.size() >= kMostUnitSamples) settle_units();
      return;
    }
    sample.specific_force = rescale_force_(imu.accelerometer_matrix, units_->acceleration * sample.specific_force);
    sample.angular_rate = rescale_rate_(imu.gyroscope_matrix, units_->angular_rate * sample.angular_rate);
    constexpr std::size_t kBeyondGlitches = 10;
    if (!imu.angular_rate_unit && sample.angular_rate.cwiseAbs().maxCoeff() > ImuUnits::kFastestTurn &&
        findings_.count(imu, "turn too fast for rad/s") == kBeyondGlitches) {
      findings_.note(
          imu,
          "its angular rates exceed 40 rad/s; if they are in degrees per second, set `angular_rate_unit` in the rig");
    }
    imu_end_ = sample.stamp;
    output_({imu.index, sample});
  }

  void check_the_end() {
    if (!imu_end_) return;
    double beyond = 0;
    for (const Sensor* lidar : rig_->of_type(kLidar)) {
      const std::optional<Stamp>& end = lidars_[static_cast<std::size_t>(lidar->index)].end;
      if (!end) continue;
      const double later = to_seconds(*end) - lidar->time_offset - to_seconds(*imu_end_);
      if (later < -1) findings_.note(*lidar, fmt::format("its scans end {:.1f} s before the IMU does", -later));
      beyond = std::max(beyond, later);
    }
    for (const Sensor* camera : rig_->of_type(kCamera)) {
      const Rhythm& rhythm = rhythms_[static_cast<std::size_t>(camera->index)];
      const double early = to_seconds(*imu_end_ - rhythm.last.value_or(*imu_end_)) + camera->time_offset;
      if (rhythm.last && early > rhythm.longest_pause()) {
        findings_.note(*camera, fmt::format("its images end {:.1f} s before the IMU does", early));
      }
    }
    if (beyond > 1) findings_.note(rig_->imu(), fmt::format("it ends {:.1f} s before the scans do", beyond));
  }

  void settle_units() {
    units_ = infer_units(rig_->imu(), opening_, findings_);
    for (const ImuSample& sample : std::exchange(opening_, {})) deliver_sample(sample);
  }

  const Rig* rig_;
  Output output_;
  Findings findings_;
  Timekeeper timekeeper_;
  std::vector<Lidar> lidars_;  ///< By Sensor::index.
  std::vector<Rhythm> rhythms_;
  Bursts bursts_;
  std::vector<ImuSample> opening_;
  std::optional<ImuUnits> units_;
  Rescaler rescale_force_{1.9 * kStandardGravity};
  Rescaler rescale_rate_{4};
  std::optional<Stamp> imu_end_;
};

Intake::Intake(const Rig& rig, Output output)
    : implementation_(std::make_unique<Implementation>(rig, std::move(output))) {}

Intake::~Intake() = default;

void Intake::push(Message message) { implementation_->push(std::move(message)); }

void Intake::flush() { implementation_->flush(); }

double Intake::acceleration_unit() const { return implementation_->units().acceleration; }

double Intake::angular_rate_unit() const { return implementation_->units().angular_rate; }

const std::vector<std::string>& Intake::notes() const { return implementation_->findings().notes; }

const std::map<std::string, std::size_t>& Intake::faults() const { return implementation_->findings().faults; }

}  // namespace plait
