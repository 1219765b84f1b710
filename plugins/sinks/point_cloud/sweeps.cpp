#include "sweeps.hpp"

#include <algorithm>

#include "plait/support/cells/cell_table.hpp"

namespace plait::point_cloud {
namespace {

constexpr double kSweepSeconds = 0.45;
constexpr float kUnitsPerEdge = 65536;
constexpr float kUnit = Sweeps::kPieceEdge / kUnitsPerEdge;
constexpr float kLargestHalf = 65504;

}  // namespace

void Sweeps::add(std::size_t lidar, Stamp stamp, const DeskewedScan& scan) {
  if (scan.points.empty()) return;
  Open& open = open_[lidar];
  if (to_seconds(stamp - open.first) > kSweepSeconds) close(open);
  if (open.returns.empty()) {
    open.first = stamp;
    open.first_origin = scan.origin;
  }
  open.last = stamp;
  open.last_origin = scan.origin;
  const Eigen::Vector3f offset = (scan.origin - open.first_origin).cast<float>();
  for (std::size_t i = 0; i < scan.points.size(); ++i) {
    const Eigen::Vector3f position = scan.points[i].position + offset;
    open.returns.emplace_back(position.x(), position.y(), position.z(), scan.intensities[i]);
    brightest_ = std::max(brightest_, std::min(scan.intensities[i], kLargestHalf));
  }
}

void Sweeps::flush() {
  for (Open& open : open_) close(open);
}

void Sweeps::close(Open& open) {
  if (open.returns.empty()) return;
  const Vec3 origin = (open.first_origin + open.last_origin) / 2;
  const Eigen::Vector3f offset = (open.first_origin - origin).cast<float>();
  for (Eigen::Vector4f& point : open.returns) point.head<3>() += offset;
  sweeps_.push_back(
      {open.first + (open.last - open.first) / 2, origin, spool_.append(RangeImage(open.returns).ranges()), {}});
  write_pieces(open.returns, origin);
  open.returns.clear();
}

void Sweeps::write_pieces(const std::vector<Eigen::Vector4f>& returns, const Vec3& origin) {
  const Vec3 home = (origin / kPieceEdge).array().floor();
  const Eigen::Vector3f from_home = (origin / kPieceEdge - home).cast<float>();
  CellIndex index;
  std::vector<std::pair<Piece, std::vector<Packed>>> pieces;
  for (const Eigen::Vector4f& point : returns) {
    const Eigen::Vector3f scaled = point.head<3>() / kPieceEdge + from_home;
    const Eigen::Vector3i cell = cell_of(scaled);
    const std::size_t number = index.insert(cell);
    if (number == pieces.size()) pieces.push_back({{sweeps_.size() - 1, home.cast<int>() + cell, {}, {}}, {}});
    const Eigen::Vector3f units = ((scaled - cell.cast<float>()) * kUnitsPerEdge).cwiseMin(kUnitsPerEdge - 1);
    const Eigen::Matrix<std::uint16_t, 3, 1> whole = units.cast<std::uint16_t>();
    auto& [piece, packed] = pieces[number];
    piece.bounds.extend(Eigen::Vector3f(units * kUnit));
    packed.push_back(
        {{whole.x(), whole.y(), whole.z()}, Eigen::half(std::clamp(point.w(), -kLargestHalf, kLargestHalf))});
  }
  for (auto& [piece, packed] : pieces) {
    piece.returns = spool_.append(packed);
    pieces_.push_back(piece);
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

std::vector<Eigen::Vector4f> Sweeps::read(const Piece& piece, const Pose& T_frame_piece) const {
  Eigen::Matrix4f T = Eigen::Matrix4f::Identity();
  T.topLeftCorner<3, 3>() = kUnit * T_frame_piece.R.cast<float>();
  Eigen::Vector4f shift = Eigen::Vector4f::Zero();
  shift.head<3>() = (T_frame_piece * Vec3::Constant(kUnit / 2)).cast<float>();

  std::vector<Eigen::Vector4f> returns;
  returns.reserve(piece.returns.count);
  for (const auto& [position, intensity] : spool_.read(piece.returns)) {
    returns.emplace_back(T * Eigen::Vector4f(position[0], position[1], position[2], static_cast<float>(intensity)) +
                         shift);
  }
  return returns;
}

}  // namespace plait::point_cloud
