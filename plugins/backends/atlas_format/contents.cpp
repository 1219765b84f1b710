#include "plugins/backends/atlas_format/contents.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/backends/atlas_format/wire.hpp"

namespace plait::atlas {
namespace {

constexpr float kStepsPerMetre = 256;
constexpr unsigned kVoxelBits = 7;  ///< A voxel's edge has 2⁷ steps, a tile's 2¹² and a view's 2¹⁶.
constexpr unsigned kTileBits = 12;
constexpr unsigned kViewBits = 16;
constexpr float kViewReach = 128;

/// Puts two zeros before each of 16 bits.
std::uint64_t spread(std::uint64_t bits) {
  bits = (bits | bits << 16U) & 0x0000FF0000FFU;
  bits = (bits | bits << 8U) & 0x00F00F00F00FU;
  bits = (bits | bits << 4U) & 0x0C30C30C30C3U;
  return (bits | bits << 2U) & 0x249249249249U;
}

float gather(std::uint64_t bits) {
  bits &= 0x249249249249U;
  bits = (bits | bits >> 2U) & 0x0C30C30C30C3U;
  bits = (bits | bits >> 4U) & 0x00F00F00F00FU;
  bits = (bits | bits >> 8U) & 0x0000FF0000FFU;
  return static_cast<float>(static_cast<std::uint16_t>(bits | bits >> 16U));
}

/// The Morton code of the step that holds a point. Points that are near in space are mostly near in this order too.
std::uint64_t code_of(const Eigen::Vector3f& point, unsigned bits) {
  const auto last = static_cast<float>((1U << bits) - 1);
  const Eigen::Vector3i step = (kStepsPerMetre * point).cwiseMax(0).cwiseMin(last).cast<int>();
  return spread(step.x()) | spread(step.y()) << 1U | spread(step.z()) << 2U;
}

/// Moves `code` on to the next point of a list, and returns that.
Eigen::Vector3f next_point(Cursor& cursor, std::uint64_t& code, unsigned bits) {
  code += cursor.varint();
  if (code >> (3 * bits) != 0) throw Damage("a point lies out of bounds");
  return Eigen::Vector3f(gather(code) + 0.5F, gather(code >> 1U) + 0.5F, gather(code >> 2U) + 0.5F) / kStepsPerMetre;
}

void put_pose(std::string& bytes, const StampedPose& moment) {
  put(bytes, moment.stamp);
  const Eigen::Quaterniond turn = Eigen::Quaterniond(moment.pose.R).normalized();
  for (const double number : moment.pose.p) put(bytes, number);
  for (const double number : turn.coeffs()) put(bytes, number);
}

StampedPose get_pose(Cursor& cursor) {
  constexpr Stamp kLatest = Stamp{1} << 62U;
  const auto stamp = cursor.get<Stamp>();
  Vec3 position;
  Eigen::Quaterniond turn;
  for (double& number : position) number = cursor.get<double>();
  for (double& number : turn.coeffs()) number = cursor.get<double>();
  const bool rigid = position.norm() < kFarthest && std::abs(turn.norm() - 1) < 1e-6;
  if (!rigid || stamp <= -kLatest || stamp >= kLatest) throw Damage("a pose is out of bounds");
  return {stamp, {turn.normalized().toRotationMatrix(), position}};
}

void require_end(const Cursor& cursor) {
  if (!cursor.rest().empty()) throw Damage("a block is longer than its contents");
}

}  // namespace

PackedCloud::PackedCloud(const Cloud& points) {
  std::vector<std::uint64_t> codes;
  for (const Eigen::Vector3f& point : points) {
    if (point.norm() < kViewReach) codes.push_back(code_of(point.array() + kViewReach, kViewBits));
  }
  std::ranges::sort(codes);
  put_varint(bytes_, codes.size());
  std::uint64_t last = 0;
  for (const std::uint64_t code : codes) put_varint(bytes_, code - std::exchange(last, code));
  bytes_.shrink_to_fit();
}

PackedCloud PackedCloud::from_bytes(std::string_view bytes) {
  PackedCloud cloud;
  cloud.bytes_ = bytes;
  cloud.unpack();
  return cloud;
}

std::size_t PackedCloud::size() const { return Cursor(bytes_).count(); }

Cloud PackedCloud::unpack() const {
  Cursor cursor(bytes_);
  Cloud points(cursor.count());
  std::uint64_t code = 0;
  for (Eigen::Vector3f& point : points) point = next_point(cursor, code, kViewBits).array() - kViewReach;
  require_end(cursor);
  return points;
}

std::string encode(const Tile& tile) {
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  order.reserve(tile.surfels.size());
  for (const Surfel& surfel : tile.surfels) order.emplace_back(code_of(surfel.centre, kTileBits), order.size());
  std::ranges::sort(order);

  std::string bytes;
  put_varint(bytes, order.size());
  std::uint64_t last = 0;
  for (const auto& [code, index] : order) {
    put_varint(bytes, code - std::exchange(last, code));
    for (const float part : tile.surfels[index].normal) put(bytes, static_cast<std::int8_t>(std::lround(127 * part)));
    put(bytes, static_cast<std::uint8_t>(std::min(std::lround(1000 * tile.surfels[index].thickness), 255L)));
  }
  for (std::size_t place = 0, run = 0; place < tile.crossed.size(); ++run) {
    const std::size_t first = place;
    while (place < tile.crossed.size() && tile.crossed[place] == (run % 2 == 1)) ++place;
    put_varint(bytes, place - first);
  }
  return bytes;
}

Tile decode_tile(std::string_view bytes) {
  Cursor cursor(bytes);
  Tile tile;
  const std::size_t count = cursor.count();
  if (count > tile.crossed.size()) throw Damage("a tile has more surfels than voxels");
  tile.surfels.resize(count);
  std::uint64_t code = 0;
  std::uint64_t last_voxel = ~code;
  for (Surfel& surfel : tile.surfels) {
    surfel.centre = next_point(cursor, code, kTileBits);
    const std::uint64_t voxel = code >> (3 * kVoxelBits);
    if (voxel == std::exchange(last_voxel, voxel)) throw Damage("a voxel has two surfels");
    for (float& part : surfel.normal) part = cursor.get<std::int8_t>();
    if (surfel.normal.squaredNorm() == 0) throw Damage("a surfel has no normal");
    surfel.normal.normalize();
    surfel.thickness = static_cast<float>(cursor.get<std::uint8_t>()) / 1000;
  }
  for (std::size_t place = 0, run = 0; place < tile.crossed.size(); ++run) {
    const std::uint64_t end = place + cursor.varint();
    if (end > tile.crossed.size()) throw Damage("a run of voxels passes its tile's end");
    for (; run % 2 == 1 && place < end; ++place) tile.crossed[place] = true;
    place = end;
  }
  require_end(cursor);
  return tile;
}

std::string encode(const View& view) {
  std::string bytes;
  put_pose(bytes, {view.stamp, view.T_map_view});
  return bytes + view.points.bytes();
}

View decode_view(std::string_view bytes) {
  Cursor cursor(bytes);
  const StampedPose moment = get_pose(cursor);
  return {moment.stamp, moment.pose, PackedCloud::from_bytes(cursor.rest())};
}

std::string encode(std::span<const StampedPose> trajectory) {
  std::string bytes;
  put_varint(bytes, trajectory.size());
  for (const StampedPose& moment : trajectory) put_pose(bytes, moment);
  return bytes;
}

std::vector<StampedPose> decode_trajectory(std::string_view bytes) {
  Cursor cursor(bytes);
  std::vector<StampedPose> trajectory;
  for (std::size_t left = cursor.count(); left > 0; --left) trajectory.push_back(get_pose(cursor));
  require_end(cursor);
  return trajectory;
}

}  // namespace plait::atlas
