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

/// Reads the IMU alone, unless the index tells that the recording is short.
std::optional<double> liveliest_start(Source& source, const Rig& rig) {
  const std::vector<Topic> topics = source.topics();
  const auto is_long = [](const Topic& topic) { return to_seconds(topic.last - topic.first) > kLongestFootage; };
  if (!rig.has_imu() || (!topics.empty() && std::ranges::none_of(topics, is_long))) return std::nullopt;

  std::deque<ImuSample> samples;
  Intake intake(rig, [&](const Message& message) { samples.push_back(std::get<ImuSample>(message.data)); });
  source.select(rig, {.sensors = {rig.imu().index}, .duration = std::nullopt});
  while (std::optional<Message> message = source.next()) {
    heed_interrupt();
    intake.push(std::move(*message));
  }
  const std::optional<Stamp> start = liveliest(samples, kLongestFootage);
  return start ? std::optional(to_seconds(*start - samples.front().stamp)) : std::nullopt;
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

std::optional<Stamp> liveliest(const std::deque<ImuSample>& samples, int seconds) {
  constexpr Stamp kSecond = 1'000'000'000;
  std::map<Stamp, Eigen::Matrix4d> sums;  // Of x xᵀ in each second, with x = (rate, 1).
  for (const ImuSample& sample : samples) {
    const Eigen::Vector4d x = sample.angular_rate.homogeneous();
    const Stamp second = sample.stamp - (sample.stamp - samples.front().stamp) % kSecond;
    sums.try_emplace(second, Eigen::Matrix4d::Zero()).first->second += x * x.transpose();
  }
  std::optional<Stamp> start;
  double most = 0;
  for (auto first = sums.begin(); first != sums.end(); ++first) {
    const auto end = sums.lower_bound(first->first + seconds * kSecond);
    if (end == sums.end()) break;
    Eigen::Matrix4d sum = Eigen::Matrix4d::Zero();
    for (auto one = first; one != end; ++one) sum += one->second;
    if (start && sum.determinant() <= most) continue;
    start = first->first;
    most = sum.determinant();
  }
  return start;
}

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
    throw InputError(
        fmt::format("there are {:.1f} s of scans, and a calibration needs {} s and likes 30; record more, "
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
