#pragma once

#include "plait/geometry.hpp"
#include "plugins/backends/place_recognition/descriptor.hpp"

namespace plait::place_recognition {

/// A cloud laid onto a submap, with the figures that tell whether they show the same place.
struct Registration {
  Pose T_submap_cloud;
  Mat6 information = Mat6::Zero();  ///< Σ JᵀJ over the matches, for that pose's ⊞ error.
  int matches = 0;                  ///< Points that lie on one of the submap's planes.
  double residual = 0;              ///< Their RMS distance from it, m: the root of the paper's equation 33.
  /// Of the points that are not on a floor or a ceiling, which fit anywhere, the share that lie where the submap has
  /// any.
  double overlap = 0;
  /// The matches' share that holds the loosest direction. A corridor's is near zero; a cube's is about a third.
  double weakest = 0;
};

/// Point-to-plane registration, coarse to fine, from a guess that may be off by about `doubt` metres. The submap's
/// planes are fitted in cells of `cell_size` or, if it is sparse, larger ones.
Registration register_cloud(const Cloud& cloud, const Cloud& submap, double cell_size, const Pose& guess,
                            double doubt = 1.5);

}  // namespace plait::place_recognition
