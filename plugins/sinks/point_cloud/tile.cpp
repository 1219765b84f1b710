#include "tile.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bodies.hpp"
#include "plait/support/cells/cell_table.hpp"

namespace plait::point_cloud {
namespace {

constexpr std::size_t kMostWitnesses = 64;

/// Numbers a tile's voxels. They lie in small dense bricks, so that the hash table stays in the processor's cache.
class VoxelIndex {
 public:
  static constexpr std::uint32_t kNone = ~0U;

  /// The voxel's number, for the caller to set if it is kNone.
  std::uint32_t& operator[](const Eigen::Vector3i& cell) {
    const Eigen::Vector3i brick(cell.x() >> 2, cell.y() >> 2, cell.z() >> 2);
    const std::size_t number = index_.insert(brick);
    if (number == bricks_.size()) {
      bricks_.emplace_back().fill(kNone);
      order_.emplace_back(key_of({brick.x() >> 2, brick.y() >> 2, brick.z() >> 2}), number);
    }
    return bricks_[number][(cell.x() & 3) + 4 * (cell.y() & 3) + 16 * (cell.z() & 3)];
  }

  /// Visits the numbers so that neighbours come together, which all later steps are quicker for.
  template <class Visit>
  void for_each(const Visit& visit) {
    std::ranges::sort(order_);
    for (const auto& [place, brick] : order_) {
      for (const std::uint32_t number : bricks_[brick]) {
        if (number != kNone) visit(number);
      }
    }
  }

 private:
  CellIndex index_{4096};
  std::vector<std::array<std::uint32_t, 64>> bricks_;
  std::vector<std::pair<std::uint64_t, std::size_t>> order_;
};

}  // namespace

Tiling::Tiling(const Sweeps& sweeps, const Moments& moments, double resolution)
    : sweeps_(&sweeps),
      resolution_(resolution),
      voxels_per_edge_(std::max(1, static_cast<int>(std::lround(Sweeps::kPieceEdge / resolution)))) {
  CellIndex index;
  for (std::size_t i = 0; i < sweeps.pieces().size(); ++i) {
    const Sweeps::Piece& piece = sweeps.pieces()[i];
    if (!moments(sweeps.sweeps()[piece.sweep].stamp)) continue;
    const Pose T_map_piece = sweeps.T_map_piece(piece);
    const Vec3 centre = T_map_piece * piece.bounds.center().cast<double>();
    const Vec3 reach = T_map_piece.R.cwiseAbs() * piece.bounds.sizes().cast<double>() / 2;
    const Eigen::Vector3i low = ((centre - reach) / (voxels_per_edge_ * resolution)).array().floor().cast<int>();
    const Eigen::Vector3i high = ((centre + reach) / (voxels_per_edge_ * resolution)).array().floor().cast<int>();
    for (int x = low.x(); x <= high.x(); ++x) {
      for (int y = low.y(); y <= high.y(); ++y) {
        const std::size_t column = index.insert({x, y, 0});
        if (column == columns_.size()) columns_.push_back({{x, y, 0}, {}});
        columns_[column].pieces.push_back(static_cast<std::uint32_t>(i));
      }
    }
  }
}

Tile Tiling::make(std::size_t index, bool drop_moving) const {
  Tile tile = merge(columns_[index]);
  if (!drop_moving) return tile;
  std::vector<bool> moved = seen_through(columns_[index], tile);
  add_bodies(tile, resolution_, moved);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (!moved[i]) tile.points[kept++] = tile.points[i];
  }
  tile.points.resize(kept);
  return tile;
}

Tile Tiling::merge(const Column& column) const {
  struct Voxel {
    Eigen::Vector4f mean = Eigen::Vector4f::Zero();
    float returns = 0;
    int sweeps = 1;
    std::uint32_t first_sweep = 0;
    std::uint32_t last_sweep = 0;
  };
  Tile tile;
  tile.corner = voxels_per_edge_ * resolution_ * column.cell.cast<double>();
  const Pose T_tile_map{Mat3::Identity(), -tile.corner};
  const auto per_metre = static_cast<float>(1 / resolution_);
  VoxelIndex index;
  std::vector<Voxel> voxels;
  for (const std::uint32_t number : column.pieces) {
    const Sweeps::Piece& piece = sweeps_->pieces()[number];
    const auto sweep = static_cast<std::uint32_t>(piece.sweep);
    for (const Eigen::Vector4f& point : sweeps_->read(piece, T_tile_map * sweeps_->T_map_piece(piece))) {
      const Eigen::Vector3i cell = cell_of(point.head<3>() * per_metre);
      if (std::min(cell.x(), cell.y()) < 0 || std::max(cell.x(), cell.y()) >= voxels_per_edge_) continue;
      std::uint32_t& place = index[cell];
      if (place == VoxelIndex::kNone) {
        place = static_cast<std::uint32_t>(voxels.size());
        voxels.push_back({.first_sweep = sweep, .last_sweep = sweep});
      }
      Voxel& voxel = voxels[place];
      voxel.mean += (point - voxel.mean) / ++voxel.returns;
      if (std::exchange(voxel.last_sweep, sweep) != sweep) ++voxel.sweeps;
    }
  }
  tile.points.reserve(voxels.size());
  index.for_each([&](std::uint32_t number) {
    const Voxel& voxel = voxels[number];
    tile.points.push_back({.position = voxel.mean.head<3>(),
                           .intensity = voxel.mean.w(),
                           .sweeps = voxel.sweeps,
                           .first_and_last_sweep = {voxel.first_sweep, voxel.last_sweep}});
    tile.bounds.extend(Vec3(tile.corner + voxel.mean.head<3>().cast<double>()));
  });
  return tile;
}

/// A spread of the sweeps that reached the column, in favour of those that saw much of it.
std::vector<std::size_t> Tiling::witnesses(const Column& column) const {
  std::vector<std::pair<std::size_t, std::size_t>> seen;  // Sweeps in time order, with their returns here.
  for (const std::uint32_t number : column.pieces) {
    const Sweeps::Piece& piece = sweeps_->pieces()[number];
    if (seen.empty() || seen.back().first != piece.sweep) seen.emplace_back(piece.sweep, 0);
    seen.back().second += piece.returns.count;
  }
  // Draw them at even steps through the running sum of the roots of their returns.
  double total = 0;
  for (const auto& [sweep, returns] : seen) total += std::sqrt(returns);
  std::vector<std::size_t> chosen;
  double owed = 0.5;
  for (const auto& [sweep, returns] : seen) {
    owed += kMostWitnesses * std::sqrt(returns) / total;
    if (owed < 1) continue;
    owed -= 1;
    chosen.push_back(sweep);
  }
  return chosen;
}

std::vector<bool> Tiling::seen_through(const Column& column, const Tile& tile) const {
  Eigen::ArrayX3f positions(tile.points.size(), 3);
  for (Eigen::Index i = 0; i < positions.rows(); ++i) positions.row(i) = tile.points[i].position;
  std::vector<int> passes(tile.points.size(), 0);
  for (const std::size_t number : witnesses(column)) {
    const Sweeps::Sweep& sweep = sweeps_->sweeps()[number];
    const Pose T_map_sweep = sweep.T_map_odom * Pose{Mat3::Identity(), sweep.origin};
    sweeps_->read(sweep).count_passes(positions, T_map_sweep.inverse() * Pose{Mat3::Identity(), tile.corner}, passes);
  }
  std::vector<bool> moved(passes.size());
  // One pass is no proof: a thin thing can slip between a sweep's beams.
  for (std::size_t i = 0; i < passes.size(); ++i) moved[i] = passes[i] >= 2 && 3 * passes[i] >= tile.points[i].sweeps;
  return moved;
}

}  // namespace plait::point_cloud
