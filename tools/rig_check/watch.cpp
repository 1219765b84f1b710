#include "tools/rig_check/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "plait/error.hpp"
#include "plait/intake.hpp"
#include "tools/rig_check/camera_check.hpp"
#include "tools/rig_check/collector.hpp"
#include "tools/rig_check/gravity_check.hpp"
#include "tools/rig_check/lidar_check.hpp"

namespace plait::rig_check {
namespace {

using Level = Finding::Level;

constexpr std::size_t kTurnsForVerdict = 16;
constexpr std::size_t kTurnsKept = 12;  ///< The fastest, when a verdict must wait for more.
constexpr std::size_t kMostTurns = 64;  ///< Bounds the cost where no verdict ever settles.
constexpr std::size_t kLongestRun = 40;
constexpr double kImuSecondsKept = 2 * ImuWindow::kReach + 0.5;

}  // namespace

/// The last few seconds of samples, mended and in the units that the estimator gets.
struct Watch::Imu {
  explicit Imu(const Rig& rig)
      : intake(rig, [this](const Message& message) {
          samples.push_back(std::get<ImuSample>(message.data));
          while (to_seconds(samples.back().stamp - samples.front().stamp) > kImuSecondsKept) samples.pop_front();
          gravity.see(samples.back());
        }) {}

  std::deque<ImuSample> samples;
  GravityCheck gravity;
  bool at_fault = false;
  Intake intake;
};

struct Watch::Lidar {
  const Sensor* sensor;
  BurstCollector collector;
  std::vector<Turn> turns{};
  std::size_t due = kTurnsForVerdict;  ///< The number of turns at which it is judged next.
  std::size_t measured = 0;
  bool heard = false;
  bool suspected = false;
  bool judged = false;

  /// Extends each turn's window with the samples that have come since: when it has them all, or else `now`.
  void extend_windows(const std::deque<ImuSample>& samples, bool now) {
    for (auto& [burst, motion] : turns) {
      if (burst.imu_complete) continue;
      burst.imu_complete = to_seconds(samples.back().stamp - burst.middle) > ImuWindow::kReach;
      const bool still_has_it = samples.front().stamp < burst.middle;
      if ((burst.imu_complete || now) && still_has_it) burst.imu = ImuWindow(samples, burst.middle);
    }
  }
};

Watch::Watch(const Rig& rig, const std::vector<int>& used, double findable_offset)
    : rig_(&rig), findable_offset_(findable_offset) {
  const auto is_used = [&](const Sensor* sensor) {
    return used.empty() || std::ranges::count(used, sensor->index) > 0;
  };
  if (std::ranges::any_of(rig.of_type(kImu), is_used)) imu_ = std::make_unique<Imu>(rig);
  for (const Sensor* sensor : rig.of_type(kLidar)) {
    // With no IMU, all that is left to check is the cameras against the first LiDAR.
    const bool has_task = imu_ || (lidars_.empty() && std::ranges::any_of(rig.of_type(kCamera), is_used));
    lidars_.push_back({.sensor = sensor, .collector = {*sensor, imu_ ? &imu_->samples : nullptr}, .judged = !has_task});
    if (!imu_)
      findings_.push_back({Level::kUnchecked, sensor->name, "There is no IMU to check its mounting against.", ""});
  }
  for (const Sensor& sensor : rig.sensors) {
    if (!is_used(&sensor)) continue;
    if (std::optional<Finding> finding = check_distance(sensor)) findings_.push_back(std::move(*finding));
  }
}

Watch::~Watch() = default;

bool Watch::done() const {
  if (std::ranges::all_of(lidars_, &Lidar::judged)) return true;
  return std::ranges::any_of(lidars_, &Lidar::heard) &&
         std::ranges::all_of(lidars_, [](const Lidar& lidar) { return lidar.judged || !lidar.heard; });
}

void Watch::see(const Message& message) {
  if (std::ranges::all_of(lidars_, &Lidar::judged)) return;
  if (imu_ && std::holds_alternative<ImuSample>(message.data)) {
    imu_->intake.push(message);
    std::optional<Finding> finding =
        imu_->at_fault ? std::nullopt
                       : imu_->gravity.verdict(rig_->sensors.at(message.sensor), imu_->intake.acceleration_unit());
    imu_->at_fault = imu_->at_fault || finding;
    if (finding) add(std::move(*finding));
    return;
  }
  const auto* const scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
  const auto* const image = std::get_if<std::shared_ptr<const Image>>(&message.data);
  for (Lidar& lidar : lidars_) {
    if (lidar.judged) continue;
    if (image != nullptr && &lidar == &lidars_.front()) lidar.collector.see(rig_->sensors.at(message.sensor), *image);
    if (scan != nullptr && message.sensor == lidar.sensor->index) {
      lidar.heard = true;
      lidar.collector.see(**scan);
      advance(lidar, false);
    }
  }
}

void Watch::finish() {
  if (imu_) imu_->intake.flush();
  for (Lidar& lidar : lidars_) {
    if (lidar.heard && !lidar.judged) advance(lidar, true);
  }
}

void Watch::settle_faults() {
  for (Lidar& lidar : lidars_) {
    if (lidar.judged || !imu_) continue;
    Finding finding = verdict_on(lidar).finding;
    if (finding.level == Level::kFault) conclude(lidar, std::move(finding));
  }
}

LidarVerdict Watch::verdict_on(Lidar& lidar) const {
  lidar.extend_windows(imu_->samples, true);
  const auto witness = [&](const Pose& T_imu_lidar) -> std::optional<bool> {
    // An IMU that is turned is so for every LiDAR.
    for (const Lidar& other : lidars_) {
      if (&other != &lidar && other.measured >= kTurnsKept) return !other.suspected;
    }
    for (const Sensor* camera : rig_->of_type(kCamera)) {
      if (const std::optional<bool> side = sides_with(T_imu_lidar, lidar.turns, *lidar.sensor, *camera)) return side;
    }
    return std::nullopt;
  };
  return check_lidar(lidar.turns, *lidar.sensor, rig_->imu(), witness);
}

void Watch::advance(Lidar& lidar, bool ended) {
  if (!imu_) return advance_without_imu(lidar, ended);
  while (std::optional<Burst> burst = lidar.collector.take(ended)) {
    lidar.turns.push_back(measure_turn(std::move(*burst), *lidar.sensor));
    lidar.suspected = lidar.suspected || looks_wrong(lidar.turns, *lidar.sensor);
    suspicious_ = suspicious_ || lidar.suspected;
    ++lidar.measured;
  }
  lidar.extend_windows(imu_->samples, false);
  if (lidar.turns.size() < lidar.due && !ended) return;
  LidarVerdict verdict = verdict_on(lidar);
  if (verdict.settled || ended || lidar.measured >= kMostTurns || lidar.turns.size() >= kLongestRun)
    return conclude(lidar, std::move(verdict.finding));

  if (verdict.wants_run) {
    suspicious_ = suspicious_ || verdict.finding.level >= Level::kWarning;
    lidar.collector.hurry();
    lidar.due = lidar.turns.size() + kTurnsForVerdict / 2;
    return;
  }
  std::ranges::stable_sort(lidar.turns, std::greater(), [](const Turn& turn) {
    return turn.motion.sharpness < kMinSharpness ? 0 : turn.motion.rate(turn.burst).norm();
  });
  lidar.turns.resize(kTurnsKept);
  lidar.due = kTurnsForVerdict;
}

void Watch::advance_without_imu(Lidar& lidar, bool ended) {
  while (std::optional<Burst> burst = lidar.collector.take(ended)) {
    const ScanMotion motion = measure_motion(*burst, {});
    if (motion.extra_rate.norm() > kLeastRate) lidar.turns.push_back({std::move(*burst), motion});
    ++lidar.measured;
  }
  if (lidar.turns.size() < kTurnsKept && lidar.measured < kMostTurns && !ended) return;
  check_cameras(lidar);
  lidar.judged = true;
  lidar.turns.clear();
}

void Watch::conclude(Lidar& lidar, Finding finding) {
  const bool trusted = finding.level == Level::kFine;
  add(std::move(finding));
  if (trusted) check_cameras(lidar);
  lidar.judged = true;
  lidar.turns.clear();
}

void Watch::check_cameras(const Lidar& lidar) {
  for (const Sensor* camera : rig_->of_type(kCamera)) {
    const auto has_images = [&](const Turn& turn) { return turn.burst.thumbnails.contains(camera->index); };
    if (std::ranges::any_of(lidar.turns, has_images)) add(check_camera(lidar.turns, *lidar.sensor, *camera));
  }
}

void Watch::add(Finding finding) {
  const bool findable = finding.offset_alone != 0 && std::abs(finding.offset_alone) <= findable_offset_;
  if (findable) finding.level = std::min(finding.level, Level::kWarning);
  findings_.push_back(std::move(finding));
}

std::map<std::string, double> Watch::clocks_alone(double most) const {
  std::map<std::string, double> offsets;
  for (const Finding& finding : findings_) {
    if (finding.level != Level::kFault) continue;
    if (finding.offset_alone == 0 || std::abs(finding.offset_alone) > most) return {};
    offsets[finding.sensor] = finding.offset_alone;
  }
  return offsets;
}

void Watch::refuse_faults() const {
  std::string faults;
  for (const Finding& finding : findings_) {
    if (finding.level == Level::kFault) faults += describe(finding) + "\n";
  }
  if (faults.empty()) return;
  throw InputError(fmt::format(
      "the rig does not fit the recording.\n{}`plait inspect` tells more, and --no-rig-check runs regardless.",
      faults));
}

std::vector<std::string> Watch::notes() const {
  std::vector<std::string> notes;
  for (const Finding& finding : findings_) {
    const bool lidar_unchecked =
        imu_ && finding.level == Level::kUnchecked && rig_->find(finding.sensor)->type == kLidar;
    if (finding.level == Level::kWarning || lidar_unchecked) notes.push_back(describe(finding));
  }
  return notes;
}

}  // namespace plait::rig_check
