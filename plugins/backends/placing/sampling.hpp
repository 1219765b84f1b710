#pragma once

#include <vector>

#include "plait/declaration.hpp"
#include "plait/deskew.hpp"
#include "plugins/backends/placing/map.hpp"

namespace plait::placing {

/// At most `most` items, at even steps.
template <class Item>
std::vector<Item> evenly(const std::vector<Item>& items, std::size_t most) {
  std::vector<Item> picked(std::min(items.size(), most));
  for (std::size_t i = 0; i < picked.size(); ++i) picked[i] = items[i * items.size() / picked.size()];
  return picked;
}

/// The mean of the points in each voxel of this size, in the order that the voxels are first met.
Cloud voxel_means(const Cloud& points, float voxel_size);

/// Gathers a sample of every LiDAR's returns over some frames.
class Gatherer {
 public:
  Gatherer(int points_per_frame, double max_range) : points_per_frame_(points_per_frame), max_range_(max_range) {}

  void declare(Declaration& declaration);
  /// Throws InputError if the rig has no LiDAR. `user` is the node's name.
  void require_lidar(const std::string& user) const;

  void add(const Estimate& posterior);
  bool empty() const { return points_.empty(); }
  /// Where the LiDARs were, on average. There must be points.
  Vec3 viewpoint() const { return viewpoints_ / static_cast<double>(points_.size()); }
  /// The points, from `origin` along the odometry's axes. It then starts afresh.
  Cloud take(const Vec3& origin);

 private:
  int points_per_frame_;
  double max_range_;
  std::vector<const Sensor*> lidars_;
  DeskewedScan scan_;
  Vec3 origin_ = Vec3::Zero();
  Vec3 viewpoints_ = Vec3::Zero();
  Cloud points_;
};

}  // namespace plait::placing
