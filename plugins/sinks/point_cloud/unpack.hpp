#pragma once

#include <cstddef>
#include <cstdint>

namespace plait::point_cloud {

/// A batch of returns in a column of voxels, which lie in bricks of 4 × 4 × 4.
struct Unpacked {
  static constexpr std::size_t kSize = 128;
  static constexpr std::int32_t kOutside = -1;

  // NOLINTBEGIN(*-avoid-c-arrays): the kernel includes no containers.
  float values[4][kSize];        ///< x, y and z in voxels, and the intensity.
  std::int32_t brick_xy[kSize];  ///< 16 bits each, or kOutside.
  std::int32_t brick_z[kSize];
  std::int32_t in_brick[kSize];
  // NOLINTEND(*-avoid-c-arrays)
};

/// Reads kSize of Sweeps::Packed, on the widest vectors that there are. `transform` is [R | p], column by column, from
/// their units to voxels from the column's corner.
void unpack(const void* packed, const float* transform, int voxels_per_edge, Unpacked& out);

}  // namespace plait::point_cloud
