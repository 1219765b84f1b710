#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "plait/support/cells/cell_table.hpp"
#include "tile.hpp"
#include "unpack.hpp"

namespace plait::point_cloud {

/// The means of a column's returns, voxel by voxel. The voxels' numbers lie in small dense bricks, so that the hash
/// table stays in the processor's cache.
class VoxelMeans {
 public:
  VoxelMeans(double resolution, int voxels_per_edge) : resolution_(resolution), voxels_per_edge_(voxels_per_edge) {}

  /// Takes a piece's returns, and ignores those outside the column. Sweeps come in order.
  void add(const std::vector<Sweeps::Packed>& returns, const Pose& T_column_piece, std::uint32_t sweep);
  /// Neighbours come together, which all later steps are quicker for.
  std::vector<Tile::Point> points();

 private:
  static constexpr std::uint32_t kBrick = 64;
  static constexpr std::uint32_t kNone = ~0U;

  struct Voxel {
    Eigen::Vector4f mean = Eigen::Vector4f::Zero();  ///< Of Unpacked::values.
    float returns = 0;
    int sweeps = 0;
    std::uint32_t first_sweep = kNone;
    std::uint32_t last_sweep = kNone;
  };

  void add(const Unpacked& batch, std::size_t size, std::uint32_t sweep);
  std::uint32_t first_slot(std::int32_t brick_xy, std::int32_t brick_z);

  double resolution_;
  int voxels_per_edge_;
  CellTable<std::uint32_t> bricks_{4096};                       ///< Each one's first slot.
  std::vector<std::pair<std::uint64_t, std::uint32_t>> order_;  ///< The same, by the block of bricks that it is in.
  std::vector<std::uint32_t> slots_;                            ///< Each voxel's number, or kNone.
  std::vector<Voxel> voxels_;
};

}  // namespace plait::point_cloud
