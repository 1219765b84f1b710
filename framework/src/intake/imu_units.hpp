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

}  // namespace plait
