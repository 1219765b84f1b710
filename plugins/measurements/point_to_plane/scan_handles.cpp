#include "scan_handles.hpp"

namespace plait::point_to_plane {

ScanHandles::ScanHandles(const Estimate& estimate, const Sensor& lidar, const DeskewedScan& scan, bool rigid)
    : lidar_(&lidar), rigid_(rigid) {
  const auto handle_at = [&](Stamp stamp) {
    return Handle{stamp, estimate.place(lidar, stamp).inverse() * Pose{Mat3::Identity(), scan.origin}};
  };
  last_ = handle_at(scan.last);
  first_ = rigid ? last_ : handle_at(scan.first);
}

ScanHandles::Placement ScanHandles::place(const Estimate& estimate) const {
  const auto pose_of = [&](const Handle& handle) {
    return estimate.place(*lidar_, handle.stamp) * handle.T_lidar_handle;
  };
  return {pose_of(first_), pose_of(last_)};
}

Variable ScanHandles::variable(const Estimate& estimate) const {
  const auto variable_of = [&](const Handle& handle) {
    const SensorPose lidar = estimate.pose(*lidar_, handle.stamp);
    return lever_jacobian(lidar.pose.R * handle.T_lidar_handle.p) * lidar.variable;
  };
  return rigid_ ? variable_of(last_) : stack({variable_of(first_), variable_of(last_)});
}

VecX ScanHandles::step(const Placement& to, const Placement& from) const {
  VecX step(6 * count());
  step.head<6>() = boxminus(to.first, from.first);
  step.tail<6>() = boxminus(to.last, from.last);
  return step;
}

}  // namespace plait::point_to_plane
