#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "plait/live_odometry.hpp"

namespace plait {

/// Has the motion models carry the last frame's estimate on to each newer IMU sample. One thread may give it frames
/// while another gives it samples.
class Predictor {
 public:
  explicit Predictor(const Pose& T_imu_body) : T_imu_body_(T_imu_body) {}

  /// Catches up with the samples so far. Meanwhile add() goes on from the frame before.
  void start_from(const FrameResult& frame, const State& posterior, const Graph& graph);
  /// `sample` is in SI units, and later than the last. Returns nothing until there is a frame before it.
  std::optional<BodyState> add(const ImuSample& sample, const Graph& graph);

 private:
  struct Forecast {
    State posterior;
    FrameResult frame;  ///< Its navigation and covariance are those at `now`.
    Stamp now = 0;

    /// Returns whether a motion model took it to the last sample.
    bool follow(const std::deque<ImuSample>& samples, const Graph& graph);
  };

  Pose T_imu_body_;
  std::mutex mutex_;
  std::deque<ImuSample> samples_;  ///< From the last one before the frame's end.
  std::optional<Forecast> forecast_;
};

}  // namespace plait
