#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "plait/rig.hpp"

namespace plait {

inline constexpr std::array<std::pair<std::string_view, double ImuNoise::*>, 4> kNoiseKeys{{
    {"gyroscope_noise_density", &ImuNoise::gyroscope_noise_density},
    {"accelerometer_noise_density", &ImuNoise::accelerometer_noise_density},
    {"gyroscope_random_walk", &ImuNoise::gyroscope_random_walk},
    {"accelerometer_random_walk", &ImuNoise::accelerometer_random_walk},
}};

inline constexpr std::array<std::pair<std::string_view, Mat3 Sensor::*>, 2> kMatrixKeys{{
    {"gyroscope_matrix", &Sensor::gyroscope_matrix},
    {"accelerometer_matrix", &Sensor::accelerometer_matrix},
}};

/// A rotation or direction this close to exact is kept as it is, so that a written rig reads back to the last bit.
inline constexpr double kExactEnough = 1e-12;

}  // namespace plait
