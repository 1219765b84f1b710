#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "plugins/sinks/ros_topics/messages.hpp"

namespace plait::ros_topics {

enum Output : std::uint8_t { kOdometry, kTf, kScan, kPath, kMap, kDiagnostics };

struct OutputTopic {
  std::string_view name;  ///< Without a first slash, it lies in the robot's namespace.
  std::string_view type;

  std::string name_in(const std::string& space) const {
    return (name.starts_with('/') ? "" : space + '/').append(name);
  }
};
/// By Output.
inline constexpr std::array<OutputTopic, 6> kOutputs{{{"plait/odometry", "nav_msgs/msg/Odometry"},
                                                      {"/tf", "tf2_msgs/msg/TFMessage"},
                                                      {"plait/scan", "sensor_msgs/msg/PointCloud2"},
                                                      {"plait/path", "nav_msgs/msg/Path"},
                                                      {"plait/map", "sensor_msgs/msg/PointCloud2"},
                                                      {"/diagnostics", "diagnostic_msgs/msg/DiagnosticArray"}}};

/// Where the messages go: a network or a file.
class Outlet {
 public:
  virtual ~Outlet() = default;

  /// Large messages that nobody wants are not made.
  virtual bool wants(Output /*output*/) { return true; }
  virtual void send(Output output, Stamp stamp, std::string_view message) = 0;
};

/// The status of one frame.
Diagnosis diagnose(const FrameResult& frame);

/// Decides what is published when. One thread may give it states while another gives it frames.
class Broadcast {
 public:
  struct Options {
    FrameNames frames{};
    Pose T_imu_body{};
    RollingMap::Options clouds{};
    double map_period = 5;  ///< Seconds.
  };

  /// `outlet` outlives it.
  Broadcast(Outlet& outlet, Options options);

  /// Odometry and TF.
  void send_state(const BodyState& state) const;
  /// The diagnostics and the scan, and the path and the map when they are due. `clock_shift` is a BodyState's.
  void send_frame(const FrameResult& frame, const Estimate& posterior, Stamp clock_shift = 0);
  /// The path and the map, as they are after the last frame.
  void send_the_rest();

 private:
  void extend_path(const StampedPose& pose);
  void send_if_due(Stamp clock_shift, double path_period, double map_period);

  Outlet* outlet_;
  Options options_;
  RollingMap clouds_;
  std::vector<StampedPose> path_;
  double path_spacing_ = 0.1;  ///< m. It doubles whenever the path gets too long.
  Stamp now_ = 0;
  std::optional<Stamp> path_sent_;
  std::optional<Stamp> map_sent_;
};

}  // namespace plait::ros_topics
