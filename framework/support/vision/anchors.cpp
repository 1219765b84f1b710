#include "plait/support/vision/anchors.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plait::vision {

double Anchor::height_variance(double range) const {
  constexpr double kReturnSigma = 0.05;
  constexpr double kSlantShare = 0.01;
  if (plane.count == 0) return Vec3(kReturnSigma, depth_step / 2, kSlantShare * range).squaredNorm();
  return plane.variance_at((position - plane.centre).cast<float>()) + 0.25 * plane.thickness;
}

void AnchorOptions::declare(Declaration& declaration) {
  declaration.parameter("max_points", max_points, "LiDAR returns that are tried as anchors in a frame.")
      .between(100, 1e6);
  declaration.parameter("cell_size", cell_size, "Each cell of a grid over the image gives at most one anchor.")
      .in("px")
      .between(4, 512);
  declaration.parameter("min_depth", min_range, "Points nearer to the camera are not used.").in("m").between(0.01, 100);
  declaration.parameter("depth_radius", depth_radius, "How far around an anchor depth must be continuous.")
      .in("px")
      .between(0, 100);
  declaration.parameter("max_depth_step", max_depth_step, "A larger step in depth marks an occlusion boundary.")
      .in("m")
      .between(0, 1000);
  declaration.parameter("max_view_angle", max_view_angle, "The widest angle between a ray and its surface's normal.")
      .in("rad")
      .between(0, 1.55);
  declaration.parameter("needs_plane", needs_plane,
                        "Drops a point with no plane, rather than take it to face the camera.");
  declaration.parameter("onto_plane", onto_plane, "Moves each anchor along its ray onto the map's plane.");
}

AnchorSelector::AnchorSelector(const Camera& camera, const AnchorOptions& options)
    : camera_(&camera),
      options_(options),
      sample_(camera, options.cell_size),
      points_(options.points_per_cell > 0 ? std::min(options.max_points, 4 * options.points_per_cell * cells())
                                          : options.max_points),
      cells_(static_cast<std::size_t>(cells())) {
  if (options.every_return) whole_.emplace(camera, options.cell_size);
}

bool AnchorSelector::take(const Vec2& pixel) {
  return camera_->sees(pixel) && !std::exchange(cells_[sample_.cell_of(pixel.cast<float>())].taken, true);
}

std::span<const Anchor> AnchorSelector::select(const Estimate& posterior, const Pose& T_world_camera, PlaneMap& map,
                                               const Score& score) {
  sample_.project(posterior, T_world_camera, static_cast<std::size_t>(points_));
  if (whole_) whole_->project(posterior, T_world_camera);
  find_best(score);

  const auto in_view = static_cast<double>(sample_.returns().size());
  if (const double wanted = options_.points_per_cell * cells(); wanted > 0 && in_view > 0) {
    points_ = std::min<double>(points_ * std::sqrt(wanted / in_view), options_.max_points);
  }

  anchors_.clear();
  for (const Cell& cell : cells_) {
    if (cell.best == nullptr) continue;
    const auto& [ray, pixel, range] = *cell.best;
    const float step = (whole_ ? *whole_ : sample_).step(pixel, range, options_.depth_radius);
    if (!options_.is_continuous(step, range)) continue;
    anchors_.push_back({T_world_camera.p + ray.cast<double>(), pixel.cast<double>(), cell.score, {}, step});
  }
  attach_planes(T_world_camera.p, map);
  std::ranges::fill(cells_, Cell{});
  return anchors_;
}

void AnchorSelector::find_best(const Score& score) {
  for (const DepthImage::Return& one : sample_.returns()) {
    Cell& cell = cells_[sample_.cell_of(one.pixel)];
    if (cell.taken || one.range < options_.min_range || one.range > options_.max_range) continue;
    if (!camera_->sees(one.pixel.cast<double>(), options_.margin)) continue;
    if (const float merit = score(one.pixel); merit > cell.score) {
      cell.score = merit;
      cell.best = &one;
    }
  }
}

bool AnchorSelector::rest_on(const Plane* plane, const Vec3& viewpoint, Anchor& anchor) const {
  const Vec3 direction = (anchor.position - viewpoint).normalized();
  if (plane == nullptr || plane->rough || std::abs(plane->distance(anchor.position)) > options_.max_plane_distance) {
    anchor.plane.centre = anchor.position;
    anchor.plane.normal = -direction.cast<float>();
    return !options_.needs_plane;
  }
  const double cosine = plane->normal.cast<double>().dot(direction);
  if (std::abs(cosine) <= std::cos(options_.max_view_angle)) return false;
  if (options_.onto_plane) anchor.position -= plane->distance(anchor.position) / cosine * direction;
  anchor.plane = *plane;
  return true;
}

void AnchorSelector::attach_planes(const Vec3& viewpoint, PlaneMap& map) {
  positions_.clear();
  for (const Anchor& anchor : anchors_) positions_.push_back(anchor.position);
  planes_.resize(positions_.size());
  map.find(positions_, planes_);

  std::size_t kept = 0;
  for (std::size_t i = 0; i < anchors_.size(); ++i) {
    if (rest_on(planes_[i], viewpoint, anchors_[i])) anchors_[kept++] = anchors_[i];
  }
  anchors_.resize(kept);
}

}  // namespace plait::vision
