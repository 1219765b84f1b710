#pragma once

#include <span>
#include <vector>

#include "point_map.hpp"

namespace plait::visual_map {

/// A point in view, and the patch that is its reference in this image.
struct Track {
  Point* point = nullptr;
  const Patch* patch = nullptr;
  double range = 0;
};

/// FAST-LIVO2's visual submap: in each cell of a grid over the image, the nearest of the map's points that can be seen.
class Submap {
 public:
  /// Keeps references to both.
  Submap(const Settings& settings, const Camera& camera);

  /// `pose` is the camera's in the map's frame. The tracks are sorted by view, and valid until the map changes.
  std::vector<Track> retrieve(PointMap& map, const Estimate& estimate, const Pose& T_world_camera, const Pose& pose);
  /// Whether no return near a pixel is much nearer or farther than `range`.
  bool is_clear(const Vec2& pixel, double range) const;

 private:
  void find_voxels(PointMap& map, const Mat3& R_map_world, const Pose& pose);
  void cast_ray(PointMap& map, const Pose& pose, const Vec2& pixel);
  void offer(Point& point, const Pose& pose, std::span<Track> cells) const;
  bool can_refer_to(const Point& point, const Patch& patch, const Pose& pose) const;

  const Settings* settings_;
  const Camera* camera_;
  vision::DepthImage depth_;
  std::vector<PointMap::Key> voxels_;
};

}  // namespace plait::visual_map
