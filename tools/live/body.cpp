#include "tools/live/body.hpp"

#include <fmt/format.h>

#include <tuple>

#include "plugins/sources/described_rig/content.hpp"
#include "plugins/sources/described_rig/described_rig.hpp"
#include "plugins/sources/ros_streams/stream.hpp"
#include "tools/live/recent.hpp"

namespace plait::live {
namespace {

/// By way of the IMU's frame, or else of a LiDAR's.
std::optional<Pose> find_base(Source& source, const Rig& rig, const sources::Frames& frames, const std::string& base) {
  for (const std::string_view type : {kImu, kLidar}) {
    for (const Sensor* sensor : rig.of_type(type)) {
      Topic topic;
      topic.name = sensor->topic;
      const std::string frame = sensor->hints.contains("frame_id")
                                    ? sensor->hints.at("frame_id")
                                    : sources::text_or_empty(sources::first_record(source, topic), "header.frame_id");
      if (const auto T_sensor_base = frames.between(frame, base)) return sensor->T_imu_sensor * *T_sensor_base;
    }
  }
  return std::nullopt;
}

}  // namespace

ros_topics::Broadcast::Options find_body(Source& source, const Rig& rig, const Options& options,
                                         std::vector<std::string>& notes) {
  std::vector<Topic> topics = source.topics();
  const sources::Frames all = sources::read_frames(source, topics);
  std::erase_if(topics, [](const Topic& topic) { return !is_static_tf(topic.name, topic.message_type); });
  const auto [top, T_top_base] = sources::read_frames(source, topics).root_of(options.base_frame);

  ros_topics::Broadcast::Options body;
  ros_topics::FrameNames& names = body.frames;
  names = {options.map_frame, options.odom_frame, options.base_frame, top, T_top_base.inverse()};
  if (const std::optional<Pose> T_imu_base = find_base(source, rig, all, names.base)) {
    body.T_imu_body = *T_imu_base;
  } else {
    notes.push_back(fmt::format("No TF joins `{}` to the sensors, so the published poses are those of the {}.",
                                names.base, rig.has_imu() ? "IMU" : "rig's origin"));
  }

  if (all.has_parent(top) || top == names.odom || top == names.map) {
    names = {names.map, "plait_" + names.odom, "plait_" + names.base, "plait_" + names.base, {}};
    notes.push_back(
        fmt::format("Another node already gives `{}` a parent in TF, so Plait publishes `{}` and `{}` under `{}`.",
                    options.base_frame, names.odom, names.base, names.map));
  } else if (all.has_parent(names.odom)) {
    notes.push_back(
        fmt::format("Another node already gives `{}` a parent in TF, so Plait does not publish the frame `{}`.",
                    names.odom, names.map));
    names.map.clear();
  }
  names.map_is_stored = !options.within.empty();
  return body;
}

}  // namespace plait::live
