#include "tools/rig_check/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "plait/error.hpp"
#include "plait/intake.hpp"
#include "tools/rig_check/camera_check.hpp"
#include "tools/rig_check/collector.hpp"
#include "tools/rig_check/lever_check.hpp"
#include "tools/rig_check/lidar_check.hpp"

namespace plait::rig_check {
namespace {

using Level = Finding::Level;

constexpr std::size_t kTurnsForVerdict = 16;
constexpr std::size_t kTurnsKept = 12;  ///< The fastest, when a verdict must wait for more.
constexpr std::size_t kMostTurns = 64;  ///< Bounds the cost where no verdict ever settles.

}  // namespace

/// The last few seconds of samples, mended and in the units that the estimator gets.
struct Watch::Imu {
  explicit Imu(const Rig& rig)
      : intake(rig, [this](const Message& message) {
          samples.push_back(std::get<ImuSample>(message.data));
          while (to_seconds(samples.back().stamp - samples.front().stamp) > 4) samples.pop_front();
        }) {}

  std::deque<ImuSample> samples;
  Intake intake;
};

struct Watch::Lidar {
  const Sensor* sensor;
  BurstCollector collector;
  LeverCheck lever;
  std::vector<Turn> turns{};
  std::size_t measured = 0;
  bool heard = false;
  bool judged = false;

  /// The translation can be judged only under the right rotation.
  LidarVerdict verdict(const Sensor& imu) {
    LidarVerdict rotation = check_lidar(turns, *sensor, imu);
    const std::optional<Finding> translation = rotation.finding.level == Level::kFine ? lever.verdict() : std::nullopt;
    if (!translation) return rotation;
    return {*translation, rotation.settled || translation->level == Level::kFault};
  }
};

Watch::Watch(const Rig& rig, const std::vector<int>& used) : rig_(&rig), imu_(std::make_unique<Imu>(rig)) {
  for (const Sensor* sensor : rig.of_type(kLidar)) {
    lidars_.push_back({sensor, {*sensor, imu_->samples}, LeverCheck(*sensor)});
  }
  for (const Sensor& sensor : rig.sensors) {
    if (!used.empty() && std::ranges::count(used, sensor.index) == 0) continue;
    if (std::optional<Finding> finding = check_distance(sensor)) findings_.push_back(std::move(*finding));
  }
}

Watch::~Watch() = default;

bool Watch::done() const {
  return std::ranges::any_of(lidars_, &Lidar::heard) &&
         std::ranges::all_of(lidars_, [](const Lidar& lidar) { return lidar.judged || !lidar.heard; });
}

void Watch::see(const Message& message) {
  if (std::ranges::all_of(lidars_, &Lidar::judged)) return;
  if (std::holds_alternative<ImuSample>(message.data)) return imu_->intake.push(message);
  const auto* const scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
  const auto* const image = std::get_if<std::shared_ptr<const Image>>(&message.data);
  for (Lidar& lidar : lidars_) {
    if (lidar.judged) continue;
    if (image != nullptr && &lidar == &lidars_.front()) lidar.collector.see(rig_->sensors.at(message.sensor), **image);
    if (scan != nullptr && message.sensor == lidar.sensor->index) {
      lidar.heard = true;
      lidar.collector.see(**scan);
      advance(lidar, false);
    }
  }
}

void Watch::finish() {
  imu_->intake.flush();
  for (Lidar& lidar : lidars_) {
    if (lidar.heard && !lidar.judged) advance(lidar, true);
  }
}

void Watch::settle_faults() {
  for (Lidar& lidar : lidars_) {
    if (lidar.judged) continue;
    Finding finding = lidar.verdict(rig_->imu()).finding;
    if (finding.level == Level::kFault) conclude(lidar, std::move(finding));
  }
}

void Watch::advance(Lidar& lidar, bool ended) {
  while (std::optional<Burst> burst = lidar.collector.take(ended)) {
    lidar.turns.push_back(measure_turn(std::move(*burst), *lidar.sensor));
    lidar.lever.see(lidar.turns.back(), imu_->samples);
    suspicious_ = suspicious_ || looks_wrong(lidar.turns, *lidar.sensor);
    ++lidar.measured;
  }
  if (lidar.turns.size() < kTurnsForVerdict && !ended) return;
  LidarVerdict verdict = lidar.verdict(rig_->imu());
  if (verdict.settled || ended || lidar.measured >= kMostTurns) return conclude(lidar, std::move(verdict.finding));

  std::ranges::stable_sort(lidar.turns, std::greater(), [](const Turn& turn) {
    return turn.motion.sharpness < kMinSharpness ? 0 : turn.motion.rate(turn.burst).norm();
  });
  lidar.turns.resize(kTurnsKept);
}

void Watch::conclude(Lidar& lidar, Finding finding) {
  const bool trusted = finding.level == Level::kFine;
  findings_.push_back(std::move(finding));
  for (const Sensor* camera : rig_->of_type(kCamera)) {
    const auto has_images = [&](const Turn& turn) { return turn.burst.thumbnails.contains(camera->index); };
    if (trusted && std::ranges::any_of(lidar.turns, has_images)) {
      findings_.push_back(check_camera(lidar.turns, *lidar.sensor, *camera));
    }
  }
  lidar.judged = true;
  lidar.turns.clear();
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
    const bool lidar_unchecked = finding.level == Level::kUnchecked && rig_->find(finding.sensor)->type == kLidar;
    if (finding.level == Level::kWarning || lidar_unchecked) notes.push_back(describe(finding));
  }
  return notes;
}

}  // namespace plait::rig_check
