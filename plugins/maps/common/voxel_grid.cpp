#include "plugins/maps/common/voxel_grid.hpp"

#include <algorithm>

namespace plait::voxels {
namespace {

/// Every voxel's age is looked at once in this many frames.
constexpr std::size_t kSweepFrames = 64;

}  // namespace

VoxelGrid::VoxelGrid(double edge, std::size_t max_voxels) : edge_(edge), per_metre_(1 / edge), max_voxels_(max_voxels) {
  // Pages that are never written take no memory, and the array then never has to move.
  voxels_.reserve(max_voxels * 5 / 4);
  // Most searches are for empty neighbours, and a sparse table ends those at the first bucket.
  index_.max_load_factor(0.3F);
}

std::uint32_t VoxelGrid::add(const Eigen::Vector3i& cell) {
  const auto place = static_cast<std::uint32_t>(voxels_.size());
  voxels_.emplace_back().cell = cell;
  index_.emplace(key_of(cell), place);
  return place;
}

void VoxelGrid::forget(float travelled) {
  for (std::size_t budget = size() / kSweepFrames + 1; budget > 0 && size() > 0; --budget) {
    sweep_ = (sweep_ + 1) % size();
    if (voxels_[sweep_].used.travelled < travelled) remove(sweep_);
  }
  if (size() <= max_voxels_) return;

  std::vector<std::uint32_t> frames(size());
  std::ranges::transform(voxels_, frames.begin(), [](const Voxel& voxel) { return voxel.used.frame; });
  const auto cut = frames.end() - static_cast<std::ptrdiff_t>(max_voxels_ * 3 / 4);
  std::ranges::nth_element(frames, cut);
  for (std::size_t place = size(); place-- > 0;) {
    if (voxels_[place].used.frame < *cut) remove(place);
  }
}

void VoxelGrid::remove(std::size_t place) {
  const std::uint64_t key = key_of(voxels_[place].cell);
  voxels_[place] = voxels_.back();
  index_[key_of(voxels_[place].cell)] = static_cast<std::uint32_t>(place);
  index_.erase(key);
  voxels_.pop_back();
}

}  // namespace plait::voxels
