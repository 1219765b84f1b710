#pragma once

#include "tools/rig_check/burst.hpp"

namespace plait::rig_check {

/// A motion that is less sharp than this was not found.
inline constexpr double kMinSharpness = 0.1;

/// A LiDAR's motion during a burst, in its frame at the middle.
struct ScanMotion {
  Coupling guess;
  Vec3 extra_rate = Vec3::Zero();  ///< What the points demand beyond the guess.
  Vec3 velocity = Vec3::Zero();
  Mat3 rate_information = Mat3::Zero();  ///< Small about an axis that the scene leaves free.
  Mat3 velocity_covariance = Mat3::Zero();
  double sharpness = 0;  ///< The share of the points that lie on thin, still surfaces.
  double enclosure = 0;  ///< The share of them that face the way which fewest do: near 0, a velocity is free.

  /// T_middle_lidar at `time` seconds from the middle.
  Pose pose(const Burst& burst, double time) const;
  Vec3 rate(const Burst& burst) const;
};

/// Finds the motion under which the burst's surfaces stand still, starting from what `guess` makes of the gyroscope.
/// It needs no map, no mounting and no particular scan pattern.
ScanMotion measure_motion(const Burst& burst, const Coupling& guess);

}  // namespace plait::rig_check
