#pragma once

#include "plait/geometry.hpp"

namespace plait::point_to_plane {

/// How much of a scan holds each direction of the pose: the mean of h hᵀ over its points, counting those alone that lie
/// on a plane. Floor and ceiling cannot hide it when the walls are missed.
struct Support {
  Mat6 fitting = Mat6::Zero();
  double near = 0;  ///< The share of the points that lie near a plane.

  /// Moves the share `pace` of the way to `now`.
  void follow(const Support& now, double pace) {
    fitting += pace * (now.fitting - fitting);
    near += pace * (now.near - near);
  }

  /// The least ratio to `usual` along any direction. A direction that hardly anything holds has a ratio near 1.
  double weakest_against(const Support& usual, double range) const {
    constexpr double kFewPoints = 0.02;
    Vec6 few;
    few << Vec3::Constant(range * range), Vec3::Ones();
    const Mat6 floor = (kFewPoints * few).asDiagonal();
    const Mat6 now = fitting + floor;
    const Mat6 before = usual.fitting + floor;
    if (is_positive_definite(now - 0.9 * before)) return 1;
    const Spectrum spectrum = spectrum_of(before);
    const MatX whiten = spectrum.vectors * spectrum.values.cwiseSqrt().cwiseInverse().asDiagonal();
    return spectrum_of(product(whiten.transpose(), product(now, whiten))).values.minCoeff() / 0.9;
  }
};

}  // namespace plait::point_to_plane
