#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <numbers>
#include <optional>

#include "plait/rig.hpp"
#include "tools/rig_check/burst.hpp"

namespace plait::rig_check {

/// Visits at most `count` of the items in their order, unevenly, so as not to fall in step with a LiDAR's rings.
template <class Item, class Visit>
void visit_some(const std::vector<Item>& items, std::size_t count, const Visit& visit) {
  const double stride = std::max(1.0, static_cast<double>(items.size()) / static_cast<double>(count));
  double jitter = 0;
  for (std::size_t i = 0; i < std::min(count, items.size()); ++i) {
    visit(items[static_cast<std::size_t>((static_cast<double>(i) + 0.999 * jitter) * stride)]);
    jitter += std::numbers::phi - 1;
    if (jitter >= 1) jitter -= 1;
  }
}

/// Cuts bursts out of one LiDAR's scans, whenever the gyroscope reads a rate unlike those of the bursts so far. So it
/// takes next to none at rest or in a steady turn, and their number grows with the logarithm of the fastest rate.
class BurstCollector {
 public:
  /// Both outlive it. `imu` holds the last few seconds of samples, and is null if the rig has none.
  BurstCollector(const Sensor& lidar, const std::deque<ImuSample>* imu);

  /// From now on it takes bursts one after another whenever the rig is turning, as it always does with no IMU.
  void hurry() { hurried_ = true; }

  void see(const Scan& scan);
  void see(const Sensor& camera, std::shared_ptr<const Image> image);
  /// The oldest burst, once the IMU (or, with none, the LiDAR) is well past it or has `ended`.
  std::optional<Burst> take(bool ended);

 private:
  bool claim_novel_rate();
  void add_points(const Scan& scan, Stamp stamp);
  void add_thumbnail(int camera, const Image& image, Stamp stamp);
  void close();

  const Sensor* lidar_;
  const std::deque<ImuSample>* imu_;
  Eigen::Matrix4d rates_seen_;  ///< The sum of x xᵀ, with x = (rate, 1).
  std::deque<Burst> bursts_;    ///< While the last is open, its `middle` is its start.
  /// With no IMU, the motion is known only within a burst, so the image from before its first scan ended is wanted.
  std::map<int, std::pair<std::shared_ptr<const Image>, Stamp>> last_images_;
  bool hurried_ = false;
  int open_scans_ = 0;
  std::optional<Stamp> opened_;
};

}  // namespace plait::rig_check
