#pragma once

#include "plugins/backends/adjustment/problem.hpp"

namespace plait::adjustment {

/// Where each error lies in a step: first the nodes', then the constants that all nodes share, then the beams'.
struct Unknowns {
  static constexpr int kNode = 15;  ///< Rotation, position, velocity and the two biases.
  // Among the constants:
  static constexpr int kGravityAt = 0;
  static constexpr int kScaleAt = 3;
  static Eigen::Index lidar_at(std::size_t lidar) {
    return kScaleAt + inertial::kScaleSize + Lidar::kSize * static_cast<Eigen::Index>(lidar);
  }

  explicit Unknowns(const Problem& problem)
      : constants(node(problem.nodes.size())),
        constant_count(lidar_at(problem.lidars.size())),
        size(beams(problem.lidars.size())) {}

  static Eigen::Index node(std::size_t index) { return kNode * static_cast<Eigen::Index>(index); }
  Eigen::Index lidar(std::size_t index) const { return constants + lidar_at(index); }
  Eigen::Index beams(std::size_t lidar) const {
    return constants + constant_count + Beams::kSize * static_cast<Eigen::Index>(lidar);
  }

  Eigen::Index constants;
  Eigen::Index constant_count;
  Eigen::Index size;
};

}  // namespace plait::adjustment
