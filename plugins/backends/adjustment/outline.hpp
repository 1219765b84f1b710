#pragma once

#include <Eigen/Cholesky>

#include <vector>

#include "plugins/backends/adjustment/surfaces.hpp"

namespace plait::adjustment {

/// The upper level of the hierarchy: the same equations, for a path that bends only at a few knots and takes the facets
/// along. Those are the slow changes, which a ChainSolver cannot find because it holds the facets still.
class Outline {
 public:
  Outline(const Problem& problem, const Chain& chain, const Surfaces& surfaces);

  VecX solve(const VecX& force) const;

 private:
  /// How a node follows the knot before it and the next.
  struct Follower {
    Eigen::Index knot = 0;
    double share = 0;  ///< The next knot's,
    double pace = 0;   ///< and by how much that has grown since the node before.
    MatX basis{};      ///< The node's errors, by those of the two knots.
  };

  /// For a node between the latest knot, which is at the node `first`, and the next, at `last`.
  Follower follower_of(const std::vector<Node>& nodes, std::size_t i, std::size_t first, std::size_t last) const;
  void choose_knots(const Problem& problem);
  void add(const Chain& chain, MatX& H) const;
  void add(const Problem& problem, const Facet& facet, MatX& H) const;
  /// The first of six unknowns for the errors that all of a LiDAR's beams share.
  Eigen::Index beams_at(std::size_t lidar) const { return 6 * static_cast<Eigen::Index>(knots_.size() + lidar); }

  Unknowns unknowns_;
  std::size_t lidars_;
  std::vector<Vec3> knots_;
  std::vector<Follower> followers_;  ///< By node.
  Eigen::LLT<MatX> factors_;
};

}  // namespace plait::adjustment
