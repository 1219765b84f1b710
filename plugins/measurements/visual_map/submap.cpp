#include "submap.hpp"

#include <algorithm>
#include <cmath>

namespace plait::visual_map {

Submap::Submap(const Settings& settings, const Camera& camera)
    : settings_(&settings), camera_(&camera), depth_(camera, settings.anchors.cell_size) {}

std::vector<Track> Submap::retrieve(PointMap& map, const Estimate& estimate, const Pose& T_world_camera,
                                    const Pose& pose) {
  depth_.project(estimate, T_world_camera, static_cast<std::size_t>(settings_->depth_points));
  find_voxels(map, pose.R * T_world_camera.R.transpose(), pose);

  std::vector<Track> tracks(static_cast<std::size_t>(depth_.cells()));
  for (const PointMap::Key voxel : voxels_) {
    for (Point& point : map.in(voxel)) offer(point, pose, tracks);
  }
  std::erase_if(tracks, [](const Track& track) { return track.point == nullptr; });
  std::ranges::stable_sort(tracks, {}, [](const Track& track) { return track.patch->view->image; });

  voxels_.clear();
  for (const Track& track : tracks) voxels_.push_back(map.key_at(track.point->position));
  return tracks;
}

bool Submap::is_clear(const Vec2& pixel, double range) const {
  const vision::AnchorOptions& options = settings_->anchors;
  return options.is_continuous(depth_.step(pixel.cast<float>(), static_cast<float>(range), options.depth_radius),
                               range);
}

/// To the voxels of the last image's points, adds those that the scan hits and, where it has no return, those that a
/// ray meets.
void Submap::find_voxels(PointMap& map, const Mat3& R_map_world, const Pose& pose) {
  for (const vision::DepthImage::Return& one : depth_.returns()) {
    const PointMap::Key voxel = map.key_at(pose.p + R_map_world * one.ray.cast<double>());
    if ((voxels_.empty() || voxel != voxels_.back()) && !map.in(voxel).empty()) voxels_.push_back(voxel);
  }
  for (int cell = 0; cell < depth_.cells(); ++cell) {
    if (depth_.is_empty(cell)) cast_ray(map, pose, depth_.centre_of(cell));
  }
  std::ranges::sort(voxels_);
  voxels_.erase(std::unique(voxels_.begin(), voxels_.end()), voxels_.end());
}

void Submap::cast_ray(PointMap& map, const Pose& pose, const Vec2& pixel) {
  if (!camera_->sees(pixel)) return;
  const double stride = settings_->voxel_size / 2;
  const Vec3 step = stride * (pose.R * camera_->unproject(pixel));
  for (int i = 1; i * stride <= settings_->raycast_range; ++i) {
    const PointMap::Key voxel = map.key_at(pose.p + i * step);
    if (map.in(voxel).empty()) continue;
    voxels_.push_back(voxel);
    return;
  }
}

void Submap::offer(Point& point, const Pose& pose, std::span<Track> cells) const {
  const vision::AnchorOptions& options = settings_->anchors;
  const Vec3 ray = point.position - pose.p;
  const double range = ray.norm();
  if (point.misses >= kMostMisses || range < options.min_range) return;
  if (-point.normal.dot(ray) <= std::cos(options.max_view_angle) * range) return;
  const std::optional<Vec2> pixel = camera_->project(pose.R.transpose() * ray);
  if (!pixel || !camera_->sees(*pixel, options.margin)) return;

  Track& cell = cells[depth_.cell_of(pixel->cast<float>())];
  if (cell.point != nullptr && cell.range <= range) return;
  const auto best =
      std::ranges::find_if(point.patches, [&](const Patch& patch) { return can_refer_to(point, patch, pose); });
  if (best != point.patches.end() && is_clear(*pixel, range)) cell = {&point, &*best, range};
}

bool Submap::can_refer_to(const Point& point, const Patch& patch, const Pose& pose) const {
  const std::optional<Sighting> sighting = point.sight(patch, patch.view->pose, *camera_, pose);
  return sighting && vision::is_mild(sighting->warp, settings_->max_stretch);
}

}  // namespace plait::visual_map
