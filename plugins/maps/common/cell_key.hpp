#pragma once

#include <cstddef>
#include <cstdint>

#include "plait/geometry.hpp"

namespace plait::voxels {

/// Without SSE4, std::floor is several times slower than truncating a positive number.
inline Eigen::Vector3i floor_of(const Vec3& point) {
  constexpr int kHalfRange = 1 << 30;
  return (point.array() + kHalfRange).cast<int>() - kHalfRange;
}

/// 21 bits for each axis: cells two million apart share a key, but the first is long forgotten by then.
inline std::uint64_t key_of(const Eigen::Vector3i& cell) {
  const auto bits = [](int index) { return static_cast<std::uint64_t>(index) & 0x1FFFFFU; };
  return bits(cell.x()) | bits(cell.y()) << 21U | bits(cell.z()) << 42U;
}

struct CellHash {
  std::size_t operator()(std::uint64_t key) const { return key * 0x9E3779B97F4A7C15U >> 38U; }
};

}  // namespace plait::voxels
