#pragma once

#include <deque>
#include <optional>

#include "plait/rig.hpp"
#include "tools/rig_check/burst.hpp"

namespace plait::rig_check {

/// Cuts bursts out of one LiDAR's scans, whenever the gyroscope reads a rate unlike those of the bursts so far. So it
/// takes next to none at rest or in a steady turn, and their number grows with the logarithm of the fastest rate.
class BurstCollector {
 public:
  /// Both outlive it. `imu` holds the last few seconds of samples.
  BurstCollector(const Sensor& lidar, const std::deque<ImuSample>& imu);

  void see(const Scan& scan);
  void see(const Sensor& camera, const Image& image);
  /// The oldest burst, once the IMU has passed all of its window or has `ended`.
  std::optional<Burst> take(bool ended);

 private:
  bool claim_novel_rate();
  void add_points(const Scan& scan, Stamp stamp);
  void close();

  const Sensor* lidar_;
  const std::deque<ImuSample>* imu_;
  Eigen::Matrix4d rates_seen_;  ///< The sum of x xᵀ, with x = (rate, 1).
  std::deque<Burst> bursts_;    ///< While the last is open, its `middle` is its start.
  int open_scans_ = 0;
  std::optional<Stamp> opened_;
};

}  // namespace plait::rig_check
