#pragma once

#include <optional>

#include "plait/declaration.hpp"
#include "plait/estimate.hpp"
#include "plait/support/keyframe_rule.hpp"

namespace plait::keyframe_chain {

/// What the IMU felt between two keyframes, along the odometry's axes. With the accelerometer's bias b and gravity g,
/// `impulse` + `rotation_integral` b = g `seconds`.
struct Impulse {
  double seconds = 0;
  Vec3 impulse = Vec3::Zero();            ///< Δv − ∫ R a dt, with the raw specific force a.
  Mat3 rotation_integral = Mat3::Zero();  ///< ∫ R dt.
  bool whole = true;                      ///< Whether the IMU carried every frame of the leg.
};

/// A pose of the odometry, with the leg that led to it from the keyframe before.
struct Keyframe {
  StampedPose odometry;
  bool starts_segment = false;  ///< The odometry says next to nothing about the leg.
  Mat6 drift = Mat6::Zero();    ///< The covariance of this pose's ⊞ error, were the keyframe before exact.
  Impulse inertial;
  double velocity_sigma = 0;  ///< The filter's, here.
};

/// Cuts the odometry into legs and says how far each may have drifted. The filter's covariance cannot: it describes
/// the error against a local map that drifts along. So drift is a random walk in distance, plus whatever the filter's
/// covariance grew by, which is what a stretch with nothing to hold on to costs.
class KeyframeChain {
 public:
  void declare(Declaration& declaration);

  /// Takes each frame, and returns it as a keyframe if it is one.
  std::optional<Keyframe> add(const Estimate& posterior);
  /// Makes the latest frame a keyframe, unless it is one. The next frame starts a new segment.
  std::optional<Keyframe> end_segment();
  /// Makes the latest frame a keyframe, which it must not be yet.
  Keyframe close_leg();

 private:
  KeyframeRule rule_{.distance = 4};
  double position_drift_ = 3e-3;
  double heading_drift_ = 1e-4;
  double tilt_drift_ = 1e-4;

  bool in_segment_ = false;
  Keyframe open_;  ///< Ends at the latest frame.
  double travelled_ = 0;
  Vec3 velocity_ = Vec3::Zero();
  Mat6 covariance_ = Mat6::Zero();  ///< The filter's, of the latest pose.
  Pose start_;
  Mat6 covariance_at_start_ = Mat6::Zero();
};

}  // namespace plait::keyframe_chain
