// The coarse stage, which needs no guess. It finds a sensor's rotation to a few degrees and its clock to some
// milliseconds, which is near enough for the estimator to start from.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "tools/calibrate/pass.hpp"
#include "tools/rig_check/gyro_fit.hpp"

namespace plait::calibrate {

/// A rotation that is this many degrees from the rig's is taken for a mistake, and the rig's position with it.
inline constexpr double kMistake = 15;

/// Holds a LiDAR's own path against the IMU. `stated` tells whether the sensor has a mounting already. Returns the
/// sensor as it should start, or nothing if the motion does not tell.
std::optional<Sensor> place_lidar(Sensor lidar, bool stated, const Track& own, const Footage& footage,
                                  const std::deque<ImuSample>& imu);

/// Holds the motion in a camera's images against the body's path, and returns likewise.
std::optional<Sensor> place_camera(Sensor camera, bool stated, const Track& body, const Footage& footage,
                                   const std::deque<ImuSample>& imu);

/// What an IMU would have felt along a path, but for gravity. It stands in where the rig has none.
std::deque<ImuSample> felt_along(const Track& body, const Footage& footage);

/// A sensor's motion over `seconds` about `middle`, in the form that the rig check's fits take.
rig_check::Turn turn_of(const Pose& T_before_after, Stamp middle, double seconds, const std::deque<ImuSample>& imu);

/// The rotation and delay under which the gyroscope explains a sensor's turns, if any do. The delay is zero unless
/// another fits clearly better.
std::optional<rig_check::Coupling> couple(const rig_check::GyroFit& fit, const Mat3& R_imu_sensor);

}  // namespace plait::calibrate
