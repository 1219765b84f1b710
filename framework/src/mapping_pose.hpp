#pragma once

#include <numeric>
#include <optional>

#include "plait/estimate.hpp"

namespace plait {

/// The pose that puts a frame's returns into the map: the first LiDAR's that has any, in the middle of the frame.
inline std::optional<Variable> mapping_pose(const Estimate& estimate) {
  const Frame& frame = estimate.frame();
  for (const Sensor& sensor : estimate.rig().sensors) {
    if (sensor.type != kLidar || frame.of(sensor).scans.empty()) continue;
    return estimate.pose(sensor, std::midpoint(frame.begin, frame.end) + from_seconds(sensor.time_offset)).variable;
  }
  return std::nullopt;
}

/// The errors of the IMU's pose that would cause these errors of a sensor's pose, column by column.
inline MatX as_imu_pose(const Variable& sensor_pose, const MatX& errors) {
  const MatX A = sensor_pose.jacobian.leftCols(6);
  return solve_positive(A.transpose() * A, A.transpose() * errors);
}

}  // namespace plait
