#pragma once

#include <vector>

#include "plugins/backends/placing/map.hpp"

namespace plait::placing {

/// What a map says about each point of a cloud.
struct Evidence {
  Evidence() = default;
  Evidence(Map& map, const Cloud& points, const Pose& T_map_cloud);

  int count(Finding finding) const;
  /// Of the points that are on no floor or ceiling, the share that lie on the map's surfaces.
  double support() const;
  /// Of those of them that the map knows of, the share that it contradicts.
  double conflict() const;

  std::vector<Finding> findings;
};

/// A cloud laid onto a map's surfaces.
struct Fit {
  Pose T_map_cloud;
  /// Of that pose's ⊞ error. It is zero along the directions that the surfaces leave free, where the guess stands.
  Mat6 information = Mat6::Zero();
  int free_directions = 6;
};

/// How far off a guess may be.
enum class Guess {
  kClose,  ///< By a few decimetres.
  kRough,  ///< By most of a metre.
};

Fit fit(Map& map, const Cloud& points, const Pose& guess, Guess quality);

/// How far apart two poses put what is around them, m.
double gap_between(const Pose& a, const Pose& b);

}  // namespace plait::placing
