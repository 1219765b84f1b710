#include "tools/calibrate/footage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "plait/error.hpp"
#include "plait/intake.hpp"
#include "tools/rig_check/collector.hpp"
#include "tools/run/interrupt.hpp"

namespace plait::calibrate {
namespace {

constexpr int kLongestFootage = 90;  ///< Seconds.
constexpr double kShortestFootage = 3;
constexpr std::size_t kMostBytes = std::size_t{2} << 30U;
constexpr std::size_t kPointsPerScan = 16'000;
constexpr double kImagePeriod = 0.085;  ///< Seconds. A frame uses one image.

/// The second at which the stretch starts whose rates fill the most room. Nothing if the recording is no longer.
std::optional<double> liveliest_start(Source& source, const Rig& rig) {
  const std::vector<Topic> topics = source.topics();
  const auto is_long = [](const Topic& topic) { return to_seconds(topic.last - topic.first) > kLongestFootage; };
  if (!rig.has_imu() || (!topics.empty() && std::ranges::none_of(topics, is_long))) return std::nullopt;

  std::vector<Eigen::Matrix4d> seconds;  // The sums of x xᵀ, with x = (rate, 1).
  Stamp opened = 0;
  Intake intake(rig, [&](const Message& message) {
    if (seconds.empty() || to_seconds(message.stamp() - opened) >= 1) {
      opened = seconds.empty() ? message.stamp() : opened + from_seconds(1);
      seconds.emplace_back(Eigen::Matrix4d::Zero());
    }
    const Eigen::Vector4d x = std::get<ImuSample>(message.data).angular_rate.homogeneous();
    seconds.back() += x * x.transpose();
  });
  source.select(rig, {.sensors = {rig.imu().index}, .duration = std::nullopt});
  while (std::optional<Message> message = source.next()) {
    heed_interrupt();
    intake.push(std::move(*message));
  }

  std::vector<double> room;
  for (int first = 0; first + kLongestFootage < std::ssize(seconds); ++first) {
    Eigen::Matrix4d sum = Eigen::Matrix4d::Zero();
    for (int i = 0; i < kLongestFootage; ++i) sum += seconds[first + i];
    room.push_back(sum.determinant());
  }
  if (room.empty()) return std::nullopt;
  return static_cast<double>(std::ranges::max_element(room) - room.begin());
}

/// Thins a message, and returns about how many bytes it takes, or nothing if it is not needed.
class Thinner {
 public:
  std::optional<std::size_t> operator()(Message& message) {
    if (const auto* image = std::get_if<std::shared_ptr<const Image>>(&message.data)) {
      const auto [last, is_first] = last_images_.try_emplace(message.sensor, message.stamp());
      if (!is_first && std::abs(to_seconds(message.stamp() - last->second)) < kImagePeriod) return std::nullopt;
      last->second = message.stamp();
      return (*image)->grey.size();
    }
    auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
    if (scan == nullptr) return sizeof(Message);
    auto thin = std::make_shared<Scan>();
    thin->stamp = (*scan)->stamp;
    thin->points.reserve(std::min(kPointsPerScan, (*scan)->points.size()));
    rig_check::visit_some((*scan)->points, kPointsPerScan, [&](const LidarPoint& one) { thin->points.push_back(one); });
    sort_by_time(*thin);
    *scan = thin;
    return thin->points.size() * sizeof(LidarPoint);
  }

 private:
  std::map<int, Stamp> last_images_;
};

}  // namespace

void heed_interrupt() {
  if (run::Interrupt::requested()) throw std::runtime_error("interrupted; nothing was written");
}

Footage read_footage(Source& source, const Rig& rig, std::optional<double> start, std::optional<double> duration) {
  Footage footage;
  if (!start && !duration) {
    start = liveliest_start(source, rig);
    if (start) {
      footage.notes.push_back(fmt::format("The liveliest {} s were used, from {} s on; --start and --duration choose.",
                                          kLongestFootage, *start));
    }
  }
  Selection selection{{}, from_seconds(start.value_or(0)), from_seconds(duration.value_or(kLongestFootage))};
  for (const Sensor& sensor : rig.sensors) {
    if (sensor.type == kImu || sensor.type == kLidar || sensor.type == kCamera)
      selection.sensors.push_back(sensor.index);
  }
  source.select(rig, selection);

  std::size_t scans = 0;
  Intake intake(rig, [&](const Message& message) {
    const Sensor& sensor = rig.sensors[message.sensor];
    if (sensor.type == kImu) footage.imu.push_back(std::get<ImuSample>(message.data));
    if (sensor.type != kLidar) return;
    footage.end = message.stamp() - from_seconds(sensor.time_offset);
    if (scans++ == 0) footage.begin = footage.end;
  });
  Thinner thin;
  std::size_t bytes = 0;
  while (std::optional<Message> message = bytes < kMostBytes ? source.next() : std::nullopt) {
    heed_interrupt();
    const std::optional<std::size_t> size = thin(*message);
    if (!size) continue;
    bytes += *size;
    intake.push(footage.messages.emplace_back(std::move(*message)));
  }
  intake.flush();

  if (footage.seconds() < kShortestFootage) {
    throw InputError(fmt::format("there are {:.1f} s of scans, and a calibration needs {} s and likes 30; record more, "
                                 "or change --start and --duration",
                                 footage.seconds(), kShortestFootage));
  }
  if (bytes >= kMostBytes) {
    footage.notes.push_back(
        fmt::format("Only {:.0f} s fit into 2 GB; a camera's `shrink` makes room for more.", footage.seconds()));
  }
  for (const auto& notes : {source.notes(), intake.notes()})
    footage.notes.insert(footage.notes.end(), notes.begin(), notes.end());
  return footage;
}

}  // namespace plait::calibrate
