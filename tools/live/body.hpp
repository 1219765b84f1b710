#pragma once

#include "plait/live.hpp"
#include "plait/source.hpp"
#include "plugins/sinks/ros_topics/broadcast.hpp"

namespace plait::live {

/// Finds in the TF that `source` holds where the robot's base is, and which joints are Plait's to publish: it never
/// gives a frame a second parent. Adds a sentence to `notes` wherever that departs from the options.
ros_topics::Broadcast::Options find_body(Source& source, const Rig& rig, const Options& options,
                                         std::vector<std::string>& notes);

}  // namespace plait::live
