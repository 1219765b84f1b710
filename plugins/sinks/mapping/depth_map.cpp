#include "plugins/sinks/mapping/depth_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace plait::mapping {
namespace {

constexpr double kCellAngle = 0.022;  ///< rad. A few seconds of sampled returns leave few such cells empty.
constexpr float kUnknown = std::numeric_limits<float>::infinity();
constexpr float kSlack = 0.1F;  ///< m.
constexpr float kRelativeSlack = 0.03F;

/// Calls `visit(cell, before, after)` with each cell's neighbours across, then down. Beyond the edge they are unknown.
template <class Visit>
void for_opposite_neighbours(const std::vector<float>& grid, std::size_t columns, Visit visit) {
  for (std::size_t i = 0; i < grid.size(); ++i) {
    visit(i, i % columns > 0 ? grid[i - 1] : kUnknown, (i + 1) % columns > 0 ? grid[i + 1] : kUnknown);
    visit(i, i >= columns ? grid[i - columns] : kUnknown, i + columns < grid.size() ? grid[i + columns] : kUnknown);
  }
}

/// How much the range grows across a cell of a slanted surface. It is zero at a step, where only one side differs.
float slant(float before, float here, float after) {
  const float rise = here - before;
  const float next_rise = after - here;
  if (!(rise * next_rise > 0)) return 0;
  const float least = std::min(std::abs(rise), std::abs(next_rise));
  return std::isfinite(least) ? 1.5F * least : 0;
}

}  // namespace

DepthMap::DepthMap(const Camera& camera, std::vector<float> limits)
    : camera_(&camera),
      cells_per_pixel_(std::min(1.0, 1 / (kCellAngle * camera.focal_length()))),
      columns_(static_cast<int>(camera.width() * cells_per_pixel_) + 1),
      limits_(std::move(limits)) {}

DepthMap::DepthMap(const Camera& camera, std::span<const Sample> samples) : DepthMap(camera, std::vector<float>{}) {
  std::vector<float> nearest(columns_ * (static_cast<std::size_t>(camera.height() * cells_per_pixel_) + 1), kUnknown);
  for (const Sample& sample : samples) {
    float& range = nearest[cell(sample.pixel)];
    range = std::min(range, static_cast<float>(sample.range));
  }
  // A cell between two nearer ones is a gap in the sampling, not in the surface.
  std::vector<float> closed = nearest;
  for_opposite_neighbours(nearest, columns_, [&](std::size_t i, float before, float after) {
    closed[i] = std::min(closed[i], std::max(before, after));
  });
  limits_ = closed;
  for_opposite_neighbours(closed, columns_, [&](std::size_t i, float before, float after) {
    limits_[i] += slant(before, closed[i], after);
  });
  for (float& limit : limits_) limit = limit == kUnknown ? 0 : limit * (1 + kRelativeSlack) + kSlack;
}

std::optional<Vec2> DepthMap::find(const Vec3& point) const {
  std::optional<Vec2> pixel = camera_->project(point);
  if (!pixel || !camera_->sees(*pixel) || !shows({*pixel, point.norm()})) return std::nullopt;
  return pixel;
}

}  // namespace plait::mapping
