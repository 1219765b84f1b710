#include "tile.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bodies.hpp"
#include "plait/support/cells/cell_table.hpp"
#include "voxel_means.hpp"

namespace plait::point_cloud {
namespace {

constexpr std::size_t kMostWitnesses = 64;

}  // namespace

Eigen::ArrayX3f Tile::positions() const {
  Eigen::ArrayX3f rows(points.size(), 3);
  for (Eigen::Index i = 0; i < rows.rows(); ++i) rows.row(i) = points[i].position;
  return rows;
}

Eigen::AlignedBox3d Tile::bounds() const {
  Eigen::AlignedBox3f box;
  for (const Point& point : points) box.extend(point.position);
  return box.cast<double>().translated(corner);
}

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
        columns_[column].returns += piece.returns.count;
      }
    }
  }
  // Neighbours in this order take about as long, so no thread waits for another's tile.
  std::ranges::stable_sort(columns_, std::greater(), &Column::returns);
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
  Tile tile;
  tile.corner = voxels_per_edge_ * resolution_ * column.cell.cast<double>();
  const Pose T_tile_map{Mat3::Identity(), -tile.corner};
  VoxelMeans means(resolution_, voxels_per_edge_);
  for (const std::uint32_t number : column.pieces) {
    const Sweeps::Piece& piece = sweeps_->pieces()[number];
    means.add(sweeps_->read(piece), T_tile_map * sweeps_->T_map_piece(piece), static_cast<std::uint32_t>(piece.sweep));
  }
  tile.points = means.points();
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
  const Eigen::ArrayX3f positions = tile.positions();
  std::vector<int> passes(tile.points.size(), 0);
  for (const std::size_t number : witnesses(column)) {
    const Sweeps::Sweep& sweep = sweeps_->sweeps()[number];
    const Pose T_map_sweep = sweep.T_map_odom * Pose{Mat3::Identity(), sweep.origin};
    sweeps_->read(sweep).count_passes({T_map_sweep.inverse() * Pose{Mat3::Identity(), tile.corner}, positions}, passes);
  }
  std::vector<bool> moved(tile.points.size());
  // One pass is no proof: a thin thing can slip between a sweep's beams.
  for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = passes[i] >= 2 && 3 * passes[i] >= tile.points[i].sweeps;
  return moved;
}

}  // namespace plait::point_cloud
