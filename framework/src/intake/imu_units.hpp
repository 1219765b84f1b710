#pragma once

#include <span>

#include "intake/findings.hpp"
#include "plait/messages.hpp"

namespace plait {

/// m/s² and rad/s in one unit that an IMU reports.
struct ImuUnits {
  /// No common gyroscope measures more rad/s than this.
  static constexpr double kFastestTurn = 40;

  double acceleration = 1;
  double angular_rate = 1;
};

/// The rig's units, or else those that the IMU's first samples show. There must be a sample.
ImuUnits infer_units(const Sensor& imu, std::span<const ImuSample> samples, Findings& findings);

/// Multiplies one of the IMU's two readings by the rig's matrix. A value that may be clipped stays as it is, so that a
/// motion model still sees it sit at the limit.
class Rescaler {
 public:
  /// No instrument clips below `smallest_range`.
  explicit Rescaler(double smallest_range)
      : lowest_(Vec3::Constant(-smallest_range)), highest_(Vec3::Constant(smallest_range)) {}

  Vec3 operator()(const Mat3& matrix, const Vec3& reading) {
    lowest_ = lowest_.cwiseMin(reading);
    highest_ = highest_.cwiseMax(reading);
    return (reading.array() > lowest_.array() && reading.array() < highest_.array()).select(matrix * reading, reading);
  }

 private:
  Vec3 lowest_;  ///< The most extreme values so far.
  Vec3 highest_;
};

}  // namespace plait
