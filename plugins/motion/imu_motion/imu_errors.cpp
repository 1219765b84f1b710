#include "imu_errors.hpp"

#include <algorithm>
#include <cmath>

namespace plait::imu_motion {
namespace {

double square(double x) { return x * x; }

/// The time that the samples `a` and `b` span within the frame.
double overlap(const Frame& frame, const ImuSample& a, const ImuSample& b) {
  return std::max(0.0, to_seconds(std::min(b.stamp, frame.end) - std::max(a.stamp, frame.begin)));
}

}  // namespace

FrameNoise ImuErrors::noise_of(const Frame& frame) {
  if (frame.imu.size() > 1) {
    const double mean =
        to_seconds(frame.imu.back().stamp - frame.imu.front().stamp) / static_cast<double>(frame.imu.size() - 1);
    period_ = std::min(mean, 1.1 * period_);
  }
  const double seconds = to_seconds(frame.end - frame.begin);
  FrameNoise noise;
  noise.gyro = square(rig_.gyroscope_noise_density) + excess_variance(frame, gyro_, noise) / seconds;
  noise.accel = square(rig_.accelerometer_noise_density) + excess_variance(frame, accel_, noise) / seconds;
  return noise;
}

/// The variance, along each axis, that the frame's integral has beyond the rig's figure.
double ImuErrors::excess_variance(const Frame& frame, Instrument& instrument, FrameNoise& noise) const {
  const auto value = [&](std::size_t i) { return frame.imu[std::min(i, frame.imu.size() - 1)].*instrument.reading; };
  double rough = 0;
  double unseen = 0;
  Vec3 integral = Vec3::Zero();
  for (std::size_t i = 1; i < frame.imu.size(); ++i) {
    const double dt = overlap(frame, frame.imu[i - 1], frame.imu[i]);
    const double spacing = to_seconds(frame.imu[i].stamp - frame.imu[i - 1].stamp);
    integral += dt * value(i);

    // Vibration, and motion too quick for the sampling rate, both show in the second difference. For white noise its
    // variance is six times a sample's.
    rough += dt * spacing * (value(i - 1) - 2 * value(i) + value(i + 1)).squaredNorm() / (3 * 6);

    if (dt > 0 && spacing > 3.5 * period_) {
      unseen += dt * instrument.agility * spacing / 4;
      noise.interrupted = true;
    }
    Eigen::Index axis = 0;
    const double peak = value(i).cwiseAbs().maxCoeff(&axis);
    const bool flat = value(i)[axis] == value(i - 1)[axis] && value(i)[axis] == value(i + 1)[axis];
    if (flat) instrument.largest = std::max(instrument.largest, peak);
    if (dt > 0 && flat && peak > instrument.smallest_range && peak > 0.99 * instrument.largest) {
      unseen += dt * 0.3 * peak;
      noise.clipped = true;
    }
  }
  // The biases absorb a scale error in whatever is steady, such as gravity, but not in a turn.
  const bool is_gyro = instrument.reading == &ImuSample::angular_rate;
  const double steady = is_gyro ? 0 : kStandardGravity * to_seconds(frame.end - frame.begin);
  return square(options_.roughness) * rough + square(unseen) +
         square(options_.scale_error * (integral.norm() - steady));
}

}  // namespace plait::imu_motion
