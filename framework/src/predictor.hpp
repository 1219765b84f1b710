#pragma once

#include <deque>
#include <optional>

#include "plait/live_odometry.hpp"

namespace plait {

/// Carries the last frame's estimate on to each newer IMU sample.
class Predictor {
 public:
  Predictor(const ImuNoise& noise, const Pose& T_imu_body) : noise_(noise), T_imu_body_(T_imu_body) {}

  void start_from(const FrameResult& frame);
  /// `sample` is in SI units, and later than the last. Returns nothing until there is a frame before it.
  std::optional<BodyState> add(const ImuSample& sample);

 private:
  void step(const ImuSample& before, const ImuSample& after);

  ImuNoise noise_;
  Pose T_imu_body_;
  std::deque<ImuSample> samples_;     ///< From the last one before the frame's end.
  std::optional<FrameResult> frame_;  ///< Its navigation and covariance are those at `now_`.
  Stamp now_ = 0;
};

}  // namespace plait
