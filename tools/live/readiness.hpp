#pragma once

#include "plait/rig.hpp"
#include "tools/live/subscriptions.hpp"

/// Whether enough has been heard to start. `sensors` are those in use, and none if the graph is to describe the rig.
namespace plait::live {

/// As a clause: why there is no use in starting. Empty once the rig's IMU and one of its LiDARs can be studied.
std::string what_is_missing(const std::vector<const Sensor*>& sensors, const Subscriptions& subscriptions,
                            const Recent& recent);

/// Whether all the sensors can, and every topic that may describe one.
bool is_all_heard(const std::vector<const Sensor*>& sensors, const Recent& recent);

}  // namespace plait::live
