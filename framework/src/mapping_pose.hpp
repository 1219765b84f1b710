#pragma once

#include <numeric>
#include <optional>

#include "plait/estimate.hpp"

namespace plait {

/// The LiDAR that ties this frame to the map: the first that has any returns. Null if none has.
inline const Sensor* mapping_lidar(const Estimate& estimate) {
  for (const Sensor& sensor : estimate.rig().sensors) {
    if (sensor.type == kLidar && !estimate.frame().of(sensor).scans.empty()) return &sensor;
  }
  return nullptr;
}

/// Its pose in the middle of the frame.
inline std::optional<Variable> mapping_pose(const Estimate& estimate) {
  const Sensor* lidar = mapping_lidar(estimate);
  if (lidar == nullptr) return std::nullopt;
  const Frame& frame = estimate.frame();
  return estimate.pose(*lidar, std::midpoint(frame.begin, frame.end) + from_seconds(lidar->time_offset)).variable;
}

/// The errors of the IMU's pose that would cause these errors of a sensor's pose, column by column.
inline MatX as_imu_pose(const Variable& sensor_pose, const MatX& errors) {
  const MatX A = sensor_pose.jacobian.leftCols(6);
  return solve_positive(A.transpose() * A, A.transpose() * errors);
}

}  // namespace plait
