#pragma once

#include <vector>

#include "plait/frame.hpp"
#include "plait/imu_track.hpp"
#include "plait/rig.hpp"
#include "plait/state.hpp"

namespace plait {

/// A pose that depends on the state. Its variable is the pose's ⊞ error.
struct UncertainPose {
  Pose pose;
  Variable variable;
};

/// T_a_b from T_world_a and T_world_b.
UncertainPose relative(const UncertainPose& world_a, const UncertainPose& world_b);

/// T_world_sensor at one stamp.
struct SensorPose : UncertainPose {
  Vec6 rate = Vec6::Zero();  ///< d(pose)/dt: the angular and linear velocity along the world's axes.
};

/// A pose for use in later frames, such as a reference image's. It was found under the time offsets and mountings of
/// its day, so it keeps how it depends on them.
struct KeptPose {
  Pose pose;
  VecX calibration;  ///< The values of all calibration blocks.
  MatX slope;        ///< d(pose)/d(calibration), with the LiDAR's pose held where the map put it.
};

/// A sensor's angular, then linear, velocity along its own axes.
struct SensorTwist {
  Vec6 value = Vec6::Zero();
  Variable variable;
};

/// What a node may read: the belief at the end of one frame, and each sensor's pose at any stamp in or near it. The
/// mapping from state to sensor (IMU trajectory, mounting, time offset) lives here alone, so calibration plugins work
/// on sensors that have never heard of them. Stamps are on the sensor's own clock.
class Estimate {
 public:
  /// Keeps references to `rig` and `frame`.
  Estimate(const Rig& rig, const Frame& frame, Belief belief);

  const Rig& rig() const { return *rig_; }
  const Frame& frame() const { return *frame_; }
  const Belief& belief() const { return belief_; }
  const State& state() const { return belief_.mean(); }
  const Navigation& navigation() const { return state().navigation(); }
  Variable variable(BlockId id) const { return belief_.variable(id); }
  /// During an update this is the prior's.
  MatX covariance(const Variable& variable) const { return belief_.covariance(variable); }

  SensorPose pose(const Sensor& sensor, Stamp stamp) const;
  /// The same pose, without the cost of its Jacobian.
  Pose place(const Sensor& sensor, Stamp stamp) const;
  SensorTwist twist(const Sensor& sensor, Stamp stamp) const;
  /// A pose for later frames. Call it on a posterior.
  KeptPose keep(const Sensor& sensor, Stamp stamp) const;
  /// A pose from an earlier frame, corrected for what has been learnt since about offsets and mountings.
  UncertainPose revisit(const KeptPose& kept) const;

  double time_offset(const Sensor& sensor) const { return state().time_offset(sensor); }
  Pose mounting(const Sensor& sensor) const { return state().mounting(sensor); }

  /// The same frame under another state, for finite differences.
  Estimate moved_by(const VecX& error) const;

 private:
  friend class Update;
  friend class Prior;

  Increment increment_to(const Sensor& sensor, Stamp stamp) const;

  const Rig* rig_;
  const Frame* frame_;
  Belief belief_;
  ImuTrack track_;
};

}  // namespace plait
