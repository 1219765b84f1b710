#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "tools/rig_check/finding.hpp"
#include "tools/rig_check/gyro_fit.hpp"

namespace plait::rig_check {

/// Objects to a translation that hardly any rig has, with no look at the data.
std::optional<Finding> check_distance(const Sensor& sensor);

/// Holds a LiDAR's translation against the accelerometer. When the rig turns, the LiDAR's velocity differs from the
/// IMU's by ω × p, and that shows p.
class LeverCheck {
 public:
  /// `lidar` outlives it.
  explicit LeverCheck(const Sensor& lidar) : lidar_(&lidar) {}

  /// Takes the turns in order. `imu` holds the last few seconds of samples.
  void see(const Turn& turn, const std::deque<ImuSample>& imu);
  /// Nothing unless another translation fits far better. It relies on the rotation in the rig.
  std::optional<Finding> verdict() const;

 private:
  /// The LiDAR's velocity during a burst, along the IMU's axes.
  struct Moment {
    Stamp middle;
    double span;
    Vec3 velocity;
    Mat3 covariance;
  };
  /// lever · p = excess, in m/s.
  struct Equation {
    Mat3 lever;
    Vec3 excess;
    Mat3 trust;  ///< The identity, but for the directions that the scene leaves free.

    double error(const Vec3& p) const;
  };

  std::optional<Equation> equation_of_moments(const std::deque<ImuSample>& imu) const;
  double misfit(const Vec3& p) const;
  Vec3 best_fit() const;

  const Sensor* lidar_;
  std::deque<Moment> moments_;  ///< The last three.
  std::vector<Equation> equations_;
};

}  // namespace plait::rig_check
