#include "point_map.hpp"

#include <algorithm>
#include <utility>

#include "plait/support/cells/cell_key.hpp"

namespace plait::visual_map {

PointMap::Key PointMap::key_at(const Vec3& position) const { return key_of(cell_of(position * per_metre_)); }

std::span<Point> PointMap::in(Key voxel) {
  const auto found = voxels_.find(voxel);
  return found == voxels_.end() ? std::span<Point>() : found->second;
}

void PointMap::add(Point point) {
  const Key voxel = key_at(point.position);
  voxels_[voxel].push_back(std::move(point));
  ++size_;
}

void PointMap::forget(float travelled, std::size_t capacity) {
  if (size_ > capacity) {
    std::vector<Point*> points;
    for (auto& voxel : voxels_) {
      for (Point& point : voxel.second) points.push_back(&point);
    }
    const auto excess = static_cast<std::ptrdiff_t>(size_ - capacity);
    std::ranges::nth_element(points, points.begin() + excess, {}, &Point::used);
    for (Point* point : std::span(points).first(excess)) point->misses = kMostMisses;
  }
  for (auto voxel = voxels_.begin(); voxel != voxels_.end();) {
    size_ -= std::erase_if(voxel->second,
                           [&](const Point& point) { return point.misses >= kMostMisses || point.used < travelled; });
    voxel = voxel->second.empty() ? voxels_.erase(voxel) : std::next(voxel);
  }
}

}  // namespace plait::visual_map
