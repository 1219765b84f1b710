#include "sweeps.hpp"

#include <algorithm>

#include "plait/support/cells/cell_table.hpp"

namespace plait::point_cloud {
namespace {

constexpr double kSweepSeconds = 0.45;
constexpr float kLargestHalf = 65504;

Eigen::AlignedBox3f bounds_of(const std::vector<Sweeps::Packed>& returns) {
  Eigen::AlignedBox<std::uint16_t, 3> box;
  for (const auto& packed : returns) box.extend(Eigen::Vector<std::uint16_t, 3>::Map(packed.position.data()));
  return {Sweeps::kUnit * box.min().cast<float>(), Sweeps::kUnit * (box.max().cast<float>().array() + 1)};
}

}  // namespace

void Sweeps::add(std::size_t lidar, Stamp stamp, const DeskewedScan& scan) {
  if (scan.points.empty()) return;
  Open& open = open_[lidar];
  if (to_seconds(stamp - open.first) > kSweepSeconds) close(open);
  if (open.size == 0) {
    open.first = stamp;
    open.first_origin = scan.origin;
  }
  open.last = stamp;
  open.last_origin = scan.origin;
  const Eigen::Vector3f offset = (scan.origin - open.first_origin).cast<float>();
  const Eigen::Index count = std::ssize(scan.points);
  if (open.size + count > open.returns.rows()) open.returns.conservativeResize(2 * (open.size + count), 4);
  auto added = open.returns.middleRows(open.size, count);
  for (Eigen::Index i = 0; i < count; ++i) added.row(i).head<3>() = scan.points[i].position + offset;
  added.col(3) = Eigen::ArrayXf::Map(scan.intensities.data(), count).min(kLargestHalf).max(-kLargestHalf);
  brightest_ = std::max(brightest_, added.col(3).maxCoeff<Eigen::PropagateNumbers>());
  open.size += count;
}

void Sweeps::flush() {
  for (Open& open : open_) close(open);
}

void Sweeps::close(Open& open) {
  if (open.size == 0) return;
  const Vec3 origin = (open.first_origin + open.last_origin) / 2;
  const RangeImage image({Pose{Mat3::Identity(), open.first_origin - origin}, open.returns.topRows(open.size)});
  sweeps_.push_back({open.first + (open.last - open.first) / 2, origin, spool_.append(image.ranges()), {}});
  write_pieces(open);
  open.size = 0;
}

void Sweeps::write_pieces(const Open& open) {
  // Units count from a corner well below the LiDAR, so that nearly all are positive and a cast rounds them down.
  const Vec3 home = (open.first_origin / kPieceEdge).array().floor() - 16;
  const Eigen::Array3f from_home = ((open.first_origin - kPieceEdge * home) / kUnit).cast<float>();
  CellIndex index(1024);
  std::vector<std::pair<Eigen::Vector3i, std::vector<Packed>>> cells;
  for (Eigen::Index i = 0; i < open.size; ++i) {
    const auto units = [&](int axis) {
      return static_cast<int>(open.returns(i, axis) * (1 / kUnit) + from_home[axis]);
    };
    const Eigen::Vector3i cell(units(0) >> 16, units(1) >> 16, units(2) >> 16);
    const std::size_t number = index.insert(cell);
    if (number == cells.size()) cells.emplace_back(cell, std::vector<Packed>());
    Packed& packed = cells[number].second.emplace_back();
    for (int axis = 0; axis < 3; ++axis) packed.position[axis] = static_cast<std::uint16_t>(units(axis));
    packed.intensity = Eigen::half(open.returns(i, 3));
  }
  for (const auto& [cell, packed] : cells) {
    pieces_.push_back({sweeps_.size() - 1, home.cast<int>() + cell, bounds_of(packed), spool_.append(packed)});
  }
}

void Sweeps::place(const Correction& correction) {
  for (Sweep& sweep : sweeps_) {
    const Pose T_odom_sweep{Mat3::Identity(), sweep.origin};
    sweep.T_map_odom = correction.apply(sweep.stamp, T_odom_sweep) * T_odom_sweep.inverse();
  }
}

Pose Sweeps::T_map_piece(const Piece& piece) const {
  return sweeps_[piece.sweep].T_map_odom * Pose{Mat3::Identity(), kPieceEdge * piece.cell.cast<double>()};
}

}  // namespace plait::point_cloud
