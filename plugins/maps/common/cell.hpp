#pragma once

#include <tsl/robin_map.h>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>

namespace plait::voxels {

/// A cell of a regular grid: 21 bits for each axis, so cells two million apart share a key.
using CellKey = std::uint64_t;

inline CellKey key_of(const Eigen::Vector3i& cell) {
  const auto bits = [](int index) { return static_cast<CellKey>(index) & 0x1FFFFFU; };
  return bits(cell.x()) | bits(cell.y()) << 21U | bits(cell.z()) << 42U;
}

/// The cell of a point that is given in cell edges. Without SSE4, std::floor is several times slower than this.
template <class Scalar>
Eigen::Vector3i cell_of(const Eigen::Matrix<Scalar, 3, 1>& point) {
  const auto floor = [](Scalar x) {
    const auto truncated = static_cast<int>(x);
    return truncated - static_cast<int>(x < static_cast<Scalar>(truncated));
  };
  return {floor(point.x()), floor(point.y()), floor(point.z())};
}

struct CellHash {
  std::size_t operator()(CellKey key) const { return key * 0x9E3779B97F4A7C15U >> 40U; }
};

/// A flat hash from a cell to its place in an array.
using CellIndex = tsl::robin_map<CellKey, std::uint32_t, CellHash>;

}  // namespace plait::voxels
