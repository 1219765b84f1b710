#include "plugins/sources/described_rig/described_rig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "plait/error.hpp"
#include "plugins/sources/decoding/raw_packets.hpp"
#include "plugins/sources/described_rig/camera_info.hpp"
#include "plugins/sources/described_rig/content.hpp"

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

class Describer {
 public:
  explicit Describer(Source& source) : source_(&source), topics_(source.topics()) {
    std::erase_if(topics_, [](const Topic& topic) { return topic.messages == 0; });
    frames_ = read_frames(source, topics_);
    for (const Topic& topic : topics_) {
      infos_.push_back(topic.message_type == "sensor_msgs/CameraInfo" ? first_record(source, topic) : Record());
    }
  }

  DescribedRig describe() && {
    std::vector<Candidate> cameras = candidates(kCamera);
    std::vector<Candidate> lidars = candidates(kLidar);
    leave_out_depth(cameras, lidars);
    add_imu(candidates(kImu), lidars);
    for (const Candidate& lidar : lidars) add(lidar);
    for (const Candidate& camera : cameras) add_camera(camera);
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
    bool shares_topic = false;
  };

  /// One for each topic, or for each of the frames that take turns on it.
  std::vector<Candidate> candidates(std::string_view type) {
    constexpr std::size_t kLook = 5;
    std::vector<Candidate> found;
    for (const Topic& topic : topics_) {
      if (topic.sensor_type != type) continue;
      std::vector<Candidate> own;
      std::size_t seen = 0;
      bool take_turns = false;
      read_records(*source_, topic, [&](const Record& record) {
        const std::string frame = text_or_empty(record, "header.frame_id");
        take_turns = own.size() > 1 && frame == own.front().frame;
        if (std::ranges::count(own, frame, &Candidate::frame) == 0) own.push_back({&topic, record, frame, true});
        return ++seen < kLook && !take_turns;
      });
      if (!take_turns) {
        own.resize(1, {&topic, {}, {}});
        own[0].shares_topic = false;
      }
      found.insert(found.end(), own.begin(), own.end());
    }
    return found;
  }

  void leave_out_depth(std::vector<Candidate>& cameras, std::vector<Candidate>& lidars) {
    std::set<std::string> camera_frames;
    for (const Candidate& camera : cameras) {
      if (!camera.frame.empty()) camera_frames.insert(camera.frame);
      if (is_depth_image(camera.first, camera.topic->name)) described_.depth[camera.topic->name] = "depth images";
    }
    for (const Candidate& lidar : lidars) {
      if (is_depth_cloud(lidar.first, camera_frames)) described_.depth[lidar.topic->name] = "a depth camera's clouds";
    }
    const auto is_depth = [&](const Candidate& candidate) { return described_.depth.contains(candidate.topic->name); };
    std::erase_if(cameras, is_depth);
    std::erase_if(lidars, is_depth);
    for (const auto& [topic, content] : described_.depth)
      described_.notes.push_back(fmt::format("{} is left out: it holds {}.", topic, content));
  }

  std::string packet_advice() const {
    for (const Topic& topic : topics_) {
      if (!holds_raw_packets(topic.message_type)) continue;
      return fmt::format(", only raw packets on {} ({}): {}", topic.name, topic.message_type, kPacketAdvice);
    }
    return "";
  }

  /// Of several IMUs, one that TF joins to a LiDAR, then one with whole samples, then the fastest.
  void add_imu(const std::vector<Candidate>& imus, const std::vector<Candidate>& lidars) {
    if (imus.empty()) {
      if (lidars.empty()) return;
      imu_frame_ = lidars.front().frame;
      reference_ = "the first LiDAR's";
      described_.notes.push_back(
          fmt::format("There is no IMU topic, so poses are those of {}.", lidars.front().topic->name));
      return;
    }
    const Candidate& imu = *std::ranges::max_element(imus, {}, [&](const Candidate& candidate) {
      const auto is_joined = [&](const Candidate& lidar) {
        return frames_.between(candidate.frame, lidar.frame).has_value();
      };
      const bool whole = !ImuHalf(candidate.first, kRate).zero && !ImuHalf(candidate.first, kForce).zero;
      return std::tuple(std::ranges::any_of(lidars, is_joined), whole, candidate.topic->messages);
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
    if (candidate.shares_topic) sensor.hints["frame_id"] = candidate.frame;
    const bool is_reference = described_.rig.sensors.empty() && sensor.type != kCamera;
    const auto pose = is_reference ? Pose() : frames_.between(imu_frame_, candidate.frame);
    sensor.T_imu_sensor = pose.value_or(Pose());
    const bool shared = pose && !is_reference && frame_named(candidate.frame) == frame_named(imu_frame_);
    if (shared) {
      described_.notes.push_back(
          fmt::format("{} is in {} frame `{}`, so both are taken to share one place and axes. If they do not, give its "
                      "mounting in a rig file.",
                      sensor.topic, reference_, imu_frame_));
    }
    described_.gaps[sensor.name] = {candidate.frame, !pose, false, false, shared};
    return described_.rig.add(std::move(sensor));
  }

  void add_camera(const Candidate& candidate) {
    const std::string& name = candidate.topic->name;
    Sensor& sensor = add(candidate);
    DescribedRig::Gaps& gaps = described_.gaps[sensor.name];
    const Topic* const info_topic = info_topic_for(name, topics_);
    const Record info = info_topic == nullptr ? Record() : infos_[info_topic - topics_.data()];
    const bool rectified = name.find("_rect") != std::string::npos || name.find("/rect") != std::string::npos;
    sensor.camera = sensor.recorded_camera = camera_of(info, rectified);
    gaps.intrinsics = !sensor.camera;
    if (gaps.intrinsics || gaps.extrinsic) return;
    const Viewpoint viewpoint = viewpoint_of(info, rectified, candidate.frame, infos_, frames_);
    sensor.T_imu_sensor = sensor.T_imu_sensor * viewpoint.T_frame_image;
    gaps.second = viewpoint.is_second;
  }

  std::string gaps_in_words(const Sensor& sensor) const {
    const DescribedRig::Gaps& gaps = described_.gaps.at(sensor.name);
    std::vector<std::string> words;
    if (gaps.extrinsic) {
      words.push_back(fmt::format("no TF joins the frame `{}` of {} to {} frame `{}`", gaps.frame, sensor.topic,
                                  reference_, imu_frame_));
    }
    if (gaps.intrinsics) {
      words.push_back(fmt::format(
          "{} has no calibrated CameraInfo of a plumb_bob, rational_polynomial or equidistant model", sensor.topic));
    }
    return fmt::format("{}", fmt::join(words, ", and "));
  }

  /// A run needs one LiDAR. It can do without any other sensor, and says so.
  void leave_out_repeats_and_gaps() {
    std::set<std::tuple<std::string, std::string, bool>> seen;
    std::vector<std::string> lidar_gaps;
    bool has_lidar = false;
    for (const Sensor& sensor : described_.rig.sensors) {
      DescribedRig::Gaps& gaps = described_.gaps.at(sensor.name);
      std::string words = gaps_in_words(sensor);
      gaps.repeat = words.empty() && !seen.emplace(sensor.type, gaps.frame, gaps.second).second;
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
  std::vector<Record> infos_;  ///< For each topic, with no fields unless it is a CameraInfo.
  std::string imu_frame_;
  std::string_view reference_ = "the IMU's";
  DescribedRig described_;
};

}  // namespace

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
  if (described.rig.of_type(kLidar).empty()) {
    throw InputError(fmt::format("{} cannot be run, for want of a LiDAR: {}", recording.string(),
                                 fmt::join(described.missing, "; ")));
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
