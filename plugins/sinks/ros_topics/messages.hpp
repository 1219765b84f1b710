#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plait/live_odometry.hpp"
#include "plait/rolling_map.hpp"

/// Plait's results as serialised ROS 2 messages.
namespace plait::ros_topics {

/// The TF frames of REP 105.
struct FrameNames {
  std::string map = "map";  ///< Empty if another node joins it to `odom`.
  std::string odom = "odom";
  std::string base = "base_link";
  /// A frame has one parent. If the base hangs on another, such as `base_footprint`, `odom` is joined to that.
  std::string top = "base_link";
  Pose T_base_top{};
  bool map_is_stored = false;  ///< Then it is joined to `odom` only while the robot is placed in it.
};

/// A diagnostic_msgs/DiagnosticStatus.
struct Diagnosis {
  enum Level : std::uint8_t { kOk, kWarn, kError };

  Level level = kOk;
  std::string name;
  std::string message;
  std::vector<std::pair<std::string, std::string>> values{};
};

std::string odometry_message(Stamp stamp, const BodyState& state, const FrameNames& frames);
std::string tf_message(Stamp stamp, const BodyState& state, const FrameNames& frames);
std::string cloud_message(Stamp stamp, std::span<const RollingMap::Point> points, const std::string& frame);
std::string path_message(Stamp stamp, std::span<const StampedPose> poses, const std::string& frame);
std::string diagnostics_message(Stamp stamp, std::span<const Diagnosis> diagnoses);

}  // namespace plait::ros_topics
