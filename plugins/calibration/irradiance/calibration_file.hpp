#pragma once

#include <filesystem>

#include "response.hpp"

namespace plait::irradiance {

/// What stays the same about a camera from one run to the next.
struct PhotometricCalibration {
  Vec2 vignette = Vec2::Zero();  ///< a₂ and a₄.
  Coefficients response = Coefficients::Zero();
};

/// Throws InputError.
PhotometricCalibration read_calibration(const std::filesystem::path& file);
void write_calibration(const std::filesystem::path& file, const PhotometricCalibration& calibration);

}  // namespace plait::irradiance
