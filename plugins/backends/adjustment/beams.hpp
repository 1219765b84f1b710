#pragma once

#include <algorithm>

#include "plait/geometry.hpp"

namespace plait::adjustment {

/// A LiDAR's systematic errors, as corrections in groups of four:
///
///     0   all beams: range (m), elevation (rad)
///     1   all beams: azimuth by its cosine and its sine (rad), which is an eccentric encoder; range by (1 − cos i)²
///     and
///         by (1 − cos i)⁴ at the angle of incidence i (m)
///     2…  one band of elevation: range, elevation, azimuth
///
/// Returns do not say which laser they came from, but the bands are so narrow that each holds about one.
struct Beams {
  static constexpr int kBands = 128;
  static constexpr int kGroups = 2 + kBands;
  static constexpr int kSize = 4 * kGroups;
  using Values = Eigen::Matrix<double, kSize, 1>;

  /// How large each correction may be. Unused places have zero.
  static Values sigma();

  int group_of(const Eigen::Vector3f& position) const {
    const float band = (position.z() / position.norm() - lowest) / (highest - lowest) * (kBands - 1) + 0.5F;
    return 2 + static_cast<int>(std::clamp(band, 0.0F, kBands - 1.0F));
  }
  /// A return in the LiDAR's frame, corrected for all but its angle of incidence.
  Eigen::Vector3f corrected(const Eigen::Vector3f& position) const;

  float lowest = -1;  ///< The sines of the outermost bands' elevations.
  float highest = 1;
  Values values = Values::Zero();
};

/// How a return's distance from a plane changes with the corrections.
struct BeamSlopes {
  using Group = Eigen::Matrix<float, 4, 1, Eigen::DontAlign>;

  BeamSlopes() = default;
  /// From the return and the plane's normal, both along the LiDAR's axes.
  BeamSlopes(const Eigen::Vector3f& position, const Eigen::Vector3f& normal);

  Group aim = Group::Zero();    ///< By group 0, and by the band's.
  Group shape = Group::Zero();  ///< By group 1.
};

}  // namespace plait::adjustment
