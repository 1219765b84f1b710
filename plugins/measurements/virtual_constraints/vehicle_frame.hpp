#pragma once

#include <optional>

#include "plait/geometry.hpp"

namespace plait::virtual_constraints {

/// Learns along which of the IMU's axes the vehicle travels.
class TravelDirection {
 public:
  /// `velocity` is along the IMU's axes, and can be trusted.
  void learn(const Vec3& velocity, double seconds);
  /// A unit vector, once the vehicle has kept to one direction, forwards or in reverse, for some metres.
  std::optional<Vec3> forward() const;

 private:
  Vec3 travel_ = Vec3::Zero();  ///< The sum of the steps, with older ones fading.
  double distance_ = 0;         ///< The sum of their lengths, likewise.
};

/// R_imu_vehicle, whose columns are forward, left and up. Both arguments are along the IMU's axes.
Mat3 vehicle_axes(const Vec3& forward, const Vec3& up);

}  // namespace plait::virtual_constraints
