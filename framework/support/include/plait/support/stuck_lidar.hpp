#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "plait/services/witness.hpp"

namespace plait {

/// Notices a driver that sends its last scan again. A real LiDAR's noise never repeats; a simulator's may at rest.
class StuckLidar {
 public:
  /// Once a frame.
  void watch(const Estimate& estimate, const Sensor& lidar) {
    const std::vector<ScanPiece>& pieces = estimate.frame().of(lidar).scans;
    if (!pieces.empty() && pieces.back().scan == last_) return;
    stuck_ = false;
    if (pieces.empty()) return;
    const std::shared_ptr<const Scan> before = std::exchange(last_, pieces.back().scan);
    stuck_ = before &&
             std::ranges::equal(before->points, last_->points, {}, &LidarPoint::position, &LidarPoint::position) &&
             moves(estimate);
  }

  explicit operator bool() const { return stuck_; }

 private:
  std::shared_ptr<const Scan> last_;
  bool stuck_ = false;
};

}  // namespace plait
