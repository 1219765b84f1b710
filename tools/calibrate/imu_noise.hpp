#pragma once

#include <deque>
#include <optional>

#include "plait/messages.hpp"

namespace plait::calibrate {

struct Density {
  double value = 0;  ///< The reading's unit over √Hz.
  double sigma = 0;
};

/// The white noise of one of the IMU's two readings, from the floor of its spectrum: above the rig's motion, below the
/// IMU's own filter and between the tones of any vibration. Nothing if the IMU is too slow to have such a band, or if
/// the floor is unsteady or too high for noise.
std::optional<Density> noise_density(const std::deque<ImuSample>& samples, Vec3 ImuSample::*reading);

}  // namespace plait::calibrate
