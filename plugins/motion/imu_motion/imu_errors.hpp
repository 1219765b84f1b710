#pragma once

#include "plait/frame.hpp"

namespace plait::imu_motion {

/// How wrong one frame's integrated readings may be, as the density² of a white noise that would do the same harm.
struct FrameNoise {
  double gyro = 0;
  double accel = 0;
  bool clipped = false;
  bool interrupted = false;
};

/// Raises the rig's noise figures where the readings show them to be too low.
class ImuErrors {
 public:
  struct Options {
    double roughness = 0.3;
    double scale_error = 0.002;
  };

  ImuErrors() = default;
  ImuErrors(const ImuNoise& rig, const Options& options) : rig_(rig), options_(options) {}

  FrameNoise noise_of(const Frame& frame);

 private:
  /// Three axes of one instrument.
  struct Instrument {
    Vec3 ImuSample::*reading;
    double smallest_range;  ///< No unit clips below this.
    double agility;         ///< How fast the true value may change while nobody is looking, per second.
    double largest = 0;     ///< Value that an axis has stuck at so far.
  };

  double excess_variance(const Frame& frame, Instrument& instrument, FrameNoise& noise) const;

  ImuNoise rig_;
  Options options_;
  Instrument gyro_{&ImuSample::angular_rate, 2, 4};
  Instrument accel_{&ImuSample::specific_force, 15, 15};
  double period_ = 1;  ///< The usual time between samples.
};

}  // namespace plait::imu_motion
