#include "plugins/backends/placing/sampling.hpp"

#include <utility>

#include "plait/error.hpp"
#include "plait/support/cells/cell_table.hpp"

namespace plait::placing {

Cloud voxel_means(const Cloud& points, float voxel_size) {
  CellIndex index(points.size());
  Cloud means;
  std::vector<float> counts;
  for (const Eigen::Vector3f& point : points) {
    const std::size_t voxel = index.insert(cell_of(point / voxel_size));
    if (voxel == means.size()) {
      means.emplace_back(0, 0, 0);
      counts.push_back(0);
    }
    means[voxel] += point;
    ++counts[voxel];
  }
  for (std::size_t voxel = 0; voxel < means.size(); ++voxel) means[voxel] /= counts[voxel];
  return means;
}

void Gatherer::declare(Declaration& declaration) {
  declaration.sensors(kLidar, lidars_);
  declaration.parameter("points_per_frame", points_per_frame_, "A LiDAR's frame is sampled down to this many returns.")
      .between(100, 1e6);
  declaration.parameter("max_range", max_range_, "Farther returns are left out.").in("m").between(2, 120);
}

void Gatherer::require_lidar(const std::string& user) const {
  if (lidars_.empty()) throw InputError("node `" + user + "` needs a LiDAR, and the rig has none");
}

void Gatherer::add(const Estimate& posterior) {
  const DeskewOptions options{.max_range = max_range_, .max_points = static_cast<std::size_t>(points_per_frame_)};
  for (const Sensor* lidar : lidars_) {
    deskew(posterior, *lidar, options, scan_);
    if (points_.empty()) origin_ = scan_.origin;
    const Eigen::Vector3f offset = (scan_.origin - origin_).cast<float>();
    for (const DeskewedScan::Point& point : scan_.points) points_.emplace_back(point.position + offset);
    viewpoints_ += static_cast<double>(scan_.points.size()) * scan_.origin;
  }
}

Cloud Gatherer::take(const Vec3& origin) {
  const Eigen::Vector3f offset = (origin_ - origin).cast<float>();
  for (Eigen::Vector3f& point : points_) point += offset;
  viewpoints_.setZero();
  return std::exchange(points_, {});
}

}  // namespace plait::placing
