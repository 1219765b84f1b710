#pragma once

#include "plait/live.hpp"
#include "tools/live/inbox.hpp"
#include "tools/run/run.hpp"

/// What the user asks of a live run: by its options, and by messages.
namespace plait::live {

/// The same options with their names as ROS spells them. Throws InputError if one cannot be a name.
Options with_plain_names(Options options);

/// A request like those of `plait run`, with no recording.
run::Request request_for(const Options& options);

/// T_map_base from RViz's geometry_msgs/PoseWithCovarianceStamped. Throws InputError if it is not a pose in
/// `map_frame`.
Pose initial_pose(const Parcel& parcel, const std::string& map_frame);

inline constexpr const char* kInitialPoseType = "geometry_msgs/msg/PoseWithCovarianceStamped";

}  // namespace plait::live
