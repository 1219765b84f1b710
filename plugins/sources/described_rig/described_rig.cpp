#include "plugins/sources/described_rig/described_rig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "plait/error.hpp"
#include "plugins/sources/decoding/raw_packets.hpp"
#include "plugins/sources/described_rig/frames.hpp"

namespace plait::sources {
namespace {

/// ROS 1's older publishers repeat fixed transforms on /tf. This long a look finds them, and shows which others move.
constexpr Stamp kTfLook = 5'000'000'000;

/// Calls `visit` with a topic's messages until it returns false. A topic that cannot be read gives none.
template <class Visit>
void read_records(Source& source, const Topic& topic, const Visit& visit) {
  Rig rig;
  Sensor sensor;
  sensor.name = sensor.type = "record";
  sensor.topic = topic.name;
  rig.add(sensor);
  try {
    source.select(rig, {{0}, 0, std::nullopt, false});
    while (const auto message = source.next()) {
      if (!visit(*std::get<std::shared_ptr<const Record>>(message->data))) break;
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): what it would have told is reported as missing.
  }
  // The source must not be left with a rig that is about to go.
  static const Rig kNoSensors;
  source.select(kNoSensors, {});
}

std::string text_or_empty(const Record& record, std::string_view field) {
  return record.has(field) ? record.text(field) : "";
}

Frames read_frames(Source& source, const std::vector<Topic>& topics) {
  Frames frames;
  for (const bool declared_static : {false, true}) {
    for (const Topic& topic : topics) {
      if (!topic.message_type.ends_with("/TFMessage") && topic.message_type != "tf/tfMessage") continue;
      if (topic.name.ends_with("tf_static") != declared_static) continue;
      read_records(source, topic, [&](const Record& record) {
        frames.add(record, declared_static);
        return declared_static || record.stamp - topic.first < kTfLook;
      });
    }
  }
  return frames;
}

/// The CameraInfo in the image's namespace, or in the nearest one above it.
const Topic* info_topic_for(std::string image, const std::vector<Topic>& topics) {
  for (auto slash = image.rfind('/'); !image.empty(); slash = image.rfind('/')) {
    image.resize(slash == std::string::npos ? 0 : slash);
    for (const Topic& topic : topics) {
      const auto own_slash = topic.name.rfind('/');
      const std::string space = topic.name.substr(0, own_slash == std::string::npos ? 0 : own_slash);
      if (topic.message_type == "sensor_msgs/CameraInfo" && space == image) return &topic;
    }
  }
  return nullptr;
}

/// Fills in the distortion, and returns whether Plait has its model.
bool read_distortion(const Record& info, Camera::Calibration& calibration) {
  const std::string& model = info.text("distortion_model");
  const bool fisheye = model == "equidistant" || model == "fisheye" || model == "kannala_brandt";
  const bool known = fisheye || model == "plumb_bob" || model == "radtan" || model == "rational_polynomial";
  if (fisheye) calibration.model = Camera::Model::kEquidistant;
  const std::size_t terms = known ? calibration.distortion.size() - (fisheye ? 1 : 0) : 0;
  for (std::size_t i = 0; info.has(fmt::format("d[{}]", i)); ++i) {
    const double value = info.number(fmt::format("d[{}]", i));
    if (!std::isfinite(value) || (i >= terms && value != 0)) return false;
    if (i < terms) calibration.distortion.at(i) = value;
  }
  return true;
}

/// A rectified image is described by P, and a raw one by K and D.
std::optional<Camera> camera_of(const Record& info, bool rectified) {
  if (!info.has("k[8]") || !info.has("p[11]")) return std::nullopt;
  Camera::Calibration calibration;
  calibration.width = static_cast<int>(std::min(info.number("width"), 1e5));
  calibration.height = static_cast<int>(std::min(info.number("height"), 1e5));
  const auto numbers = [&](auto... fields) { return std::array{info.number(fields)...}; };
  calibration.intrinsics =
      rectified ? numbers("p[0]", "p[5]", "p[2]", "p[6]") : numbers("k[0]", "k[4]", "k[2]", "k[5]");
  const auto is_positive = [](double value) { return value > 0 && std::isfinite(value); };
  const bool cropped = info.number("roi.x_offset") != 0 || info.number("roi.y_offset") != 0;
  if (calibration.width < 2 || calibration.height < 2 || cropped ||
      !std::ranges::all_of(calibration.intrinsics, is_positive) ||
      (!rectified && !read_distortion(info, calibration))) {
    return std::nullopt;
  }
  const double binning = std::clamp(info.number("binning_x"), 1.0, 16.0);
  return Camera(calibration).shrunk(static_cast<int>(binning));
}

class Describer {
 public:
  explicit Describer(Source& source) : source_(&source), topics_(source.topics()) {
    std::erase_if(topics_, [](const Topic& topic) { return topic.messages == 0; });
    frames_ = read_frames(source, topics_);
  }

  DescribedRig describe() && {
    const std::vector<Candidate> lidars = candidates(kLidar);
    add_imu(candidates(kImu), lidars);
    for (const Candidate& lidar : lidars) add(lidar);
    for (const Candidate& camera : candidates(kCamera)) add_camera(camera);
    if (lidars.empty()) {
      described_.missing.push_back("it has no point clouds" + packet_advice());
    } else {
      leave_out_repeats_and_gaps();
    }
    return std::move(described_);
  }

 private:
  struct Candidate {
    const Topic* topic;
    Record first;
    std::string frame;
  };

  std::vector<Candidate> candidates(std::string_view type) {
    std::vector<Candidate> found;
    for (const Topic& topic : topics_) {
      if (topic.sensor_type != type) continue;
      Record first = first_record(*source_, topic);
      std::string frame = text_or_empty(first, "header.frame_id");
      found.push_back({&topic, std::move(first), std::move(frame)});
    }
    return found;
  }

  std::string packet_advice() const {
    for (const Topic& topic : topics_) {
      if (!holds_raw_packets(topic.message_type)) continue;
      return fmt::format(", only raw packets on {} ({}): {}", topic.name, topic.message_type, kPacketAdvice);
    }
    return "";
  }

  /// Of several IMUs, the fastest among those that TF joins to a LiDAR.
  void add_imu(const std::vector<Candidate>& imus, const std::vector<Candidate>& lidars) {
    if (imus.empty()) {
      described_.missing.emplace_back("it has no sensor_msgs/Imu topic");
      return;
    }
    const Candidate& imu = *std::ranges::max_element(imus, {}, [&](const Candidate& candidate) {
      const auto is_joined = [&](const Candidate& lidar) {
        return frames_.between(candidate.frame, lidar.frame).has_value();
      };
      return std::pair(std::ranges::any_of(lidars, is_joined), candidate.topic->messages);
    });
    imu_frame_ = imu.frame;
    add(imu);
    if (imus.size() > 1)
      described_.notes.push_back(fmt::format("Of {} IMU topics, {} is used.", imus.size(), imu.topic->name));
  }

  Sensor& add(const Candidate& candidate) {
    Sensor sensor;
    sensor.type = candidate.topic->sensor_type;
    const std::size_t earlier = described_.rig.of_type(sensor.type).size();
    sensor.name = earlier == 0 ? sensor.type : fmt::format("{}{}", sensor.type, earlier + 1);
    sensor.topic = candidate.topic->name;
    const auto pose = sensor.type == kImu ? Pose() : frames_.between(imu_frame_, candidate.frame);
    sensor.T_imu_sensor = pose.value_or(Pose());
    const bool shared = pose && sensor.type != kImu && frame_named(candidate.frame) == frame_named(imu_frame_);
    if (shared) {
      described_.notes.push_back(
          fmt::format("{} shares the frame `{}` with the IMU, so it is taken to sit at the IMU. If it does not, give "
                      "its mounting in a rig file.",
                      sensor.topic, imu_frame_));
    }
    described_.gaps[sensor.name] = {candidate.frame, !pose, false, false, shared};
    return described_.rig.add(std::move(sensor));
  }

  void add_camera(const Candidate& candidate) {
    const std::string& name = candidate.topic->name;
    const bool is_depth =
        name.find("depth") != std::string::npos || text_or_empty(candidate.first, "encoding").starts_with("32F");
    if (is_depth) return;
    Sensor& sensor = add(candidate);
    if (const Topic* info = info_topic_for(name, topics_)) {
      sensor.camera = sensor.recorded_camera =
          camera_of(first_record(*source_, *info),
                    name.find("_rect") != std::string::npos || name.find("/rect") != std::string::npos);
    }
    described_.gaps[sensor.name].intrinsics = !sensor.camera;
  }

  std::string gaps_in_words(const Sensor& sensor) const {
    const DescribedRig::Gaps& gaps = described_.gaps.at(sensor.name);
    std::vector<std::string> words;
    if (gaps.extrinsic) {
      words.push_back(fmt::format("no TF joins the frame `{}` of {} to the IMU's frame `{}`", gaps.frame, sensor.topic,
                                  imu_frame_));
    }
    if (gaps.intrinsics) {
      words.push_back(fmt::format("{} has no calibrated CameraInfo of a plumb_bob or equidistant model", sensor.topic));
    }
    return fmt::format("{}", fmt::join(words, ", and "));
  }

  /// A run needs one LiDAR. It can do without any other sensor, and says so.
  void leave_out_repeats_and_gaps() {
    std::set<std::pair<std::string, std::string>> seen;
    std::vector<std::string> lidar_gaps;
    bool has_lidar = false;
    for (const Sensor& sensor : described_.rig.sensors) {
      DescribedRig::Gaps& gaps = described_.gaps.at(sensor.name);
      std::string words = gaps_in_words(sensor);
      gaps.repeat = words.empty() && !seen.emplace(sensor.type, gaps.frame).second;
      if (gaps.repeat)
        words = fmt::format("{} repeats another {} in the frame `{}`", sensor.topic, sensor.type, gaps.frame);
      if (!words.empty()) described_.notes.push_back(fmt::format("{} is left out: {}.", sensor.name, words));
      if (sensor.type != kLidar) continue;
      has_lidar = has_lidar || words.empty();
      lidar_gaps.push_back(words);
    }
    if (!has_lidar && described_.missing.empty()) described_.missing = lidar_gaps;
  }

  Source* source_;
  std::vector<Topic> topics_;
  Frames frames_;
  std::string imu_frame_;
  DescribedRig described_;
};

}  // namespace

Record first_record(Source& source, const Topic& topic) {
  Record first;
  read_records(source, topic, [&](const Record& record) {
    first = record;
    return false;
  });
  return first;
}

DescribedRig describe_rig(Source& source) { return Describer(source).describe(); }

Rig complete_rig(DescribedRig described, const std::filesystem::path& recording) {
  if (described.rig.of_type(kImu).empty() || described.rig.of_type(kLidar).empty()) {
    throw InputError(fmt::format("{} lacks the IMU or the LiDAR that a run needs: {}. `plait inspect` lists its topics",
                                 recording.string(), fmt::join(described.missing, "; ")));
  }
  if (!described.missing.empty()) {
    throw InputError(fmt::format("{} does not describe its rig: {}. Give a rig file with --rig; `plait rig` drafts one",
                                 recording.string(), fmt::join(described.missing, "; ")));
  }
  Rig rig;
  for (Sensor& sensor : described.rig.sensors) {
    const DescribedRig::Gaps& gaps = described.gaps.at(sensor.name);
    if (!gaps.extrinsic && !gaps.intrinsics && !gaps.repeat) rig.add(std::move(sensor));
  }
  return rig;
}

}  // namespace plait::sources
