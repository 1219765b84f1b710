#include "plait/rolling_map.hpp"

#include <utility>

namespace plait {

void RollingMap::add(const FrameResult& frame, const Estimate& posterior) {
  scan_.clear();
  if (std::exchange(segment_, frame.segment) != frame.segment) {
    map_.clear();
    occupied_.clear();
    oldest_ = 0;
  }
  if (frame.status == Status::kLost) return;
  for (const Sensor* lidar : posterior.rig().of_type(kLidar)) {
    deskew(posterior, *lidar, {.max_points = options_.scan_points}, deskewed_);
    const Eigen::Vector3f origin = deskewed_.origin.cast<float>();
    for (std::size_t i = 0; i < deskewed_.points.size(); ++i) {
      scan_.push_back({origin + deskewed_.points[i].position, deskewed_.intensities[i]});
    }
  }
  if (options_.map_points == 0) return;
  for (const Point& point : scan_) insert(point);
}

std::uint64_t RollingMap::key_at(const Point& point) const {
  return key_of(cell_of(point.position.cast<double>() / options_.resolution));
}

void RollingMap::insert(const Point& point) {
  if (std::exchange(occupied_.insert(key_at(point)), true)) return;
  if (map_.size() < options_.map_points) return map_.push_back(point);
  occupied_.erase(key_at(map_[oldest_]));
  map_[oldest_] = point;
  oldest_ = (oldest_ + 1) % map_.size();
}

}  // namespace plait
