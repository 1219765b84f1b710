#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "point.hpp"

namespace plait::visual_map {

/// The points, in a hash of voxels.
class PointMap {
 public:
  using Key = std::uint64_t;

  explicit PointMap(double voxel_size = 1) : per_metre_(1 / voxel_size) {}

  std::size_t size() const { return size_; }
  Key key_at(const Vec3& position) const;
  /// Valid until the next add() or forget().
  std::span<Point> in(Key voxel);

  void add(Point point);
  /// Drops the points that keep missing, those last used before `travelled`, and the longest unused beyond `capacity`.
  void forget(float travelled, std::size_t capacity);

 private:
  double per_metre_;
  std::unordered_map<Key, std::vector<Point>> voxels_;
  std::size_t size_ = 0;
};

/// A point that has missed this many images in a row was on something that moved, or is not where it was put.
inline constexpr int kMostMisses = 3;

}  // namespace plait::visual_map
