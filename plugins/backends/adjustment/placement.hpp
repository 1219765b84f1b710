#pragma once

#include <cstdint>
#include <vector>

#include "plugins/backends/adjustment/problem.hpp"

namespace plait::adjustment {

/// A return in the map, from the centre of its cell.
struct Placed {
  Eigen::Vector3f position;
  /// Where it would be without its noise. That decides its cell and its slopes: if they went by `position`, they would
  /// be correlated with its distance from the surface, and the run would bend in ways that seem to make the noise less.
  Eigen::Vector3f spot;
  float phase = 0;  ///< When it was measured: 0 at its sweep's earlier node, 1 at the later.
  std::uint32_t sweep = 0;
  std::uint32_t number = 0;  ///< In its sweep.
  std::uint32_t group = 0;   ///< Its band, counting through all the LiDARs' Beams.
};

/// Where a sweep's LiDAR was.
struct Viewpoint {
  std::array<Vec3, 2> body;   ///< The two nodes' positions.
  std::array<Vec3, 2> lidar;  ///< The LiDAR's, at those times.
  Eigen::Matrix3f R_lidar_map;
  /// At each node, the change of the body's pose that would do the same as one of the LiDAR's calibration.
  std::array<Eigen::Matrix<double, 6, Lidar::kSize>, 2> by_calibration;
};

/// All returns at the present poses, sorted by the cells of a grid and, within each, by sweep.
struct Placement {
  struct Cell {
    Vec3 centre;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// The grid's cells have this `edge`, and one has a corner at `corner`.
  Placement(const Problem& problem, double edge, const Vec3& corner);

  std::vector<Viewpoint> viewpoints;  ///< By sweep.
  std::vector<Cell> cells;
  std::vector<Placed> points;
};

}  // namespace plait::adjustment
