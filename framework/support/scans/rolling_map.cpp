#include "plait/rolling_map.hpp"

#include <utility>

namespace plait {
namespace {

/// The table is larger than the cache, so a point's slot starts to load this many points before its turn.
constexpr std::size_t kAhead = 16;

}  // namespace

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
  for (std::size_t i = 0; i < scan_.size(); ++i) {
    if (i + kAhead < scan_.size()) occupied_.prefetch(key_at(scan_[i + kAhead]));
    insert(scan_[i]);
  }
}

std::uint64_t RollingMap::key_at(const Point& point) const {
  return key_of(cell_of(point.position.cast<double>() / options_.resolution));
}

void RollingMap::insert(const Point& point) {
  if (std::exchange(occupied_.insert(key_at(point)), true)) return;
  if (map_.size() < options_.map_points) return map_.push_back(point);
  occupied_.erase(key_at(map_[oldest_]));
  occupied_.prefetch(key_at(map_[(oldest_ + kAhead) % map_.size()]));
  map_[oldest_] = point;
  oldest_ = (oldest_ + 1) % map_.size();
}

}  // namespace plait
