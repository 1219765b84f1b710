#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sweeps.hpp"

namespace plait::point_cloud {

/// A column of the map, which is made at one go. Only a few are ever in memory.
struct Tile {
  /// The mean of a voxel's returns.
  struct Point {
    Eigen::Vector3f position = Eigen::Vector3f::Zero();  ///< From the tile's corner.
    float intensity = 0;
    Eigen::Array3f colour = Eigen::Array3f::Constant(128);
    int sweeps = 0;  ///< How many hit it.
    std::array<std::uint32_t, 2> first_and_last_sweep{};
  };

  Vec3 corner = Vec3::Zero();
  std::vector<Point> points;

  /// A row for each point.
  Eigen::ArrayX3f positions() const;
  /// Of its points, in the map.
  Eigen::AlignedBox3d bounds() const;
};

/// The grid of tiles, and the pieces that reach into each.
class Tiling {
 public:
  /// Keeps a reference to `sweeps`, which are placed.
  Tiling(const Sweeps& sweeps, const Moments& moments, double resolution);

  std::size_t size() const { return columns_.size(); }
  /// With `drop_moving`, it leaves out the points that other sweeps saw through.
  Tile make(std::size_t index, bool drop_moving) const;

 private:
  struct Column {
    Eigen::Vector3i cell;
    std::vector<std::uint32_t> pieces;  ///< In the order of their sweeps.
    std::size_t returns = 0;
  };

  Tile merge(const Column& column) const;
  std::vector<std::size_t> witnesses(const Column& column) const;
  std::vector<bool> seen_through(const Column& column, const Tile& tile) const;

  const Sweeps* sweeps_;
  double resolution_;
  int voxels_per_edge_;
  std::vector<Column> columns_;
};

}  // namespace plait::point_cloud
