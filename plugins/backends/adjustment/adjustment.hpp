#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "plait/geometry.hpp"

/// Bundle adjustment of poses and flat surfaces. This is its plain form, for rigid clouds; problem.hpp has the full one.
namespace plait::adjustment {

inline constexpr double kFree = std::numeric_limits<double>::infinity();

struct Keyframe {
  Pose pose;                            ///< T_map_keyframe, good to a decimetre or two against its neighbours in space.
  std::vector<Eigen::Vector3f> points;  ///< In its own frame, as seen from near its origin.
  double hold = kFree;                  ///< The σ with which it is held at its position, m.
};

/// A measured pose of one keyframe from another. One that the rest contradict loses its weight.
struct Link {
  std::size_t from = 0;
  std::size_t to = 0;
  Pose T_from_to;
  Mat6 covariance = Mat6::Identity();  ///< Of that pose's ⊞ error.
};

struct Options {
  int rounds = 5;            ///< Each finds the surfaces anew, and takes one Gauss-Newton step.
  double largest_cell = 4;   ///< The edge of the largest piece of surface, m.
  double smallest_cell = 0.25;
  /// The clouds are thinned evenly to this many points in all. Each takes about 120 bytes.
  std::size_t max_points = 2'000'000;
};

/// The poses that make the surfaces thinnest. List the keyframes in the order of travel, with a link from each to the
/// next of its path. Unless some are held, the first stays where it is.
std::vector<Pose> adjust(std::vector<Keyframe> keyframes, std::vector<Link> links, const Options& options = {});

}  // namespace plait::adjustment
