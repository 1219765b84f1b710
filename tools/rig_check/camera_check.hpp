#pragma once

#include <span>

#include "tools/rig_check/finding.hpp"
#include "tools/rig_check/gyro_fit.hpp"

namespace plait::rig_check {

/// Asks whether a LiDAR's points look the same in two images, once they are carried by the motion that it measured.
/// If not, it tries the usual mistakes: an inverted mounting, swapped axes and a late or early clock.
Finding check_camera(std::span<const Turn> turns, const Sensor& lidar, const Sensor& camera);

}  // namespace plait::rig_check
