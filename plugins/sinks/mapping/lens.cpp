#include "plugins/sinks/mapping/lens.hpp"

#include <cmath>

namespace plait::mapping {
namespace {

/// The ray through a point of the stereographic plane.
Vec3 ray_through(const Vec2& point) { return {2 * point.x(), 2 * point.y(), 1 - point.squaredNorm()}; }

}  // namespace

Lens::Lens(const Camera& camera) : camera_(&camera) {
  double reach = 1e-3;
  while (camera.faces(ray_through({reach, 0}))) reach *= 1.01;
  steps_per_unit_ = static_cast<float>(kMiddle / reach);
  for (int row = 0; row <= kSteps; ++row) {
    for (int column = 0; column <= kSteps; ++column) {
      const Vec3 ray = ray_through((Vec2(column, row).array() - kMiddle) / steps_per_unit_);
      pixels_.emplace_back(camera.project(ray).value_or(Vec2(NAN, NAN)).cast<float>());
    }
  }
}

}  // namespace plait::mapping
