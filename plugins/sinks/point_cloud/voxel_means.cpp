#include "voxel_means.hpp"

#include <algorithm>
#include <array>

namespace plait::point_cloud {

void VoxelMeans::add(const std::vector<Sweeps::Packed>& returns, const Pose& T_column_piece, std::uint32_t sweep) {
  Eigen::Matrix<float, 3, 4> to_voxels;
  to_voxels << (Sweeps::kUnit / resolution_ * T_column_piece.R).cast<float>(),
      (T_column_piece * Vec3::Constant(Sweeps::kUnit / 2) / resolution_).cast<float>();
  Unpacked batch{};
  std::array<Sweeps::Packed, Unpacked::kSize> rest{};
  for (std::size_t first = 0; first < returns.size(); first += Unpacked::kSize) {
    const std::size_t size = std::min(Unpacked::kSize, returns.size() - first);
    if (size < rest.size()) std::copy_n(&returns[first], size, rest.begin());
    unpack(size < rest.size() ? rest.data() : &returns[first], to_voxels.data(), voxels_per_edge_, batch);
    add(batch, size, sweep);
  }
}

inline std::uint32_t VoxelMeans::first_slot(std::int32_t brick_xy, std::int32_t brick_z) {
  const std::uint64_t key =
      std::uint64_t{static_cast<std::uint32_t>(brick_z)} << 32U | static_cast<std::uint32_t>(brick_xy);
  if (const std::uint32_t* known = bricks_.find(key)) return *known;
  const auto first = static_cast<std::uint32_t>(slots_.size());
  slots_.resize(first + kBrick, kNone);
  order_.emplace_back(key_of({(brick_xy & 0xFFFF) >> 2, brick_xy >> 18, brick_z >> 2}), first);
  return bricks_.insert(key, first);
}

/// Slots and voxels are too many for the cache. So each loop starts to load what the next will need, and none of them
/// branches on what it loads.
void VoxelMeans::add(const Unpacked& batch, std::size_t size, std::uint32_t sweep) {
  std::array<std::uint8_t, Unpacked::kSize> inside{};
  std::size_t count = 0;
  for (std::size_t i = 0; i < size; ++i) {
    inside[count] = static_cast<std::uint8_t>(i);
    count += batch.brick_xy[i] != Unpacked::kOutside ? 1 : 0;
  }
  std::array<std::uint32_t, Unpacked::kSize> places{};  // Their slots, and then their voxels.
  for (std::size_t k = 0; k < count; ++k) {
    places[k] = first_slot(batch.brick_xy[inside[k]], batch.brick_z[inside[k]]) + batch.in_brick[inside[k]];
    __builtin_prefetch(&slots_[places[k]]);
  }
  auto known = static_cast<std::uint32_t>(voxels_.size());
  for (std::size_t k = 0; k < count; ++k) {
    std::uint32_t& slot = slots_[places[k]];
    slot = places[k] = std::min(slot, known);
    known += slot == known ? 1 : 0;
  }
  voxels_.resize(known);
  for (std::size_t k = 0; k < count; ++k) __builtin_prefetch(&voxels_[places[k]]);
  for (std::size_t k = 0; k < count; ++k) {
    const auto value = [&](int which) { return batch.values[which][inside[k]]; };
    Voxel& voxel = voxels_[places[k]];
    voxel.mean += (Eigen::Vector4f(value(0), value(1), value(2), value(3)) - voxel.mean) / ++voxel.returns;
    voxel.first_sweep = std::min(voxel.first_sweep, sweep);
    voxel.sweeps += std::exchange(voxel.last_sweep, sweep) != sweep ? 1 : 0;
  }
}

std::vector<Tile::Point> VoxelMeans::points() {
  std::ranges::sort(order_);
  std::vector<std::uint32_t> numbers(voxels_.size() + 1);
  std::size_t count = 0;
  for (const auto& [block, first] : order_) {
    for (const std::uint32_t number : std::span(slots_).subspan(first, kBrick)) {
      numbers[count] = number;
      count += number != kNone ? 1 : 0;
    }
  }
  std::vector<Tile::Point> points(count);
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(&voxels_[numbers[std::min(i + 16, count - 1)]]);
    const Voxel& voxel = voxels_[numbers[i]];
    points[i].position = static_cast<float>(resolution_) * voxel.mean.head<3>();
    points[i].intensity = voxel.mean.w();
    points[i].sweeps = voxel.sweeps;
    points[i].first_and_last_sweep = {voxel.first_sweep, voxel.last_sweep};
  }
  return points;
}

}  // namespace plait::point_cloud
