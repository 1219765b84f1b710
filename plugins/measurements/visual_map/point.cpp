#include "point.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace plait::visual_map {

std::optional<Sample> sample_patch(vision::PatchCutter& cutter, const Vec2& pixel, int level, const Mat2& warp) {
  const vision::Pattern<kQuarters> offsets = vision::square_pattern<2>(3 * kTapSpacing / vision::level_scale(level));
  Sample sample;
  for (int k = 0; k < kQuarters; ++k) {
    const Vec2 centre = pixel + warp * Vec2(offsets.x[k], offsets.y[k]);
    const auto quarter = cutter.cut(centre, level, warp.cast<float>());
    if (!quarter) return std::nullopt;
    sample.value.col(k) = quarter->value;
    sample.dx.col(k) = quarter->dx;
    sample.dy.col(k) = quarter->dy;
    sample.centres[k] = centre.cast<float>();
  }
  return sample;
}

std::optional<Patch> cut_patch(vision::PatchCutter& cutter, const std::shared_ptr<const View>& view,
                               const Vec3& position, int levels) {
  const std::optional<vision::Sight> sight = vision::sight_of(cutter.camera(), {}, view->pose.inverse() * position);
  if (!sight) return std::nullopt;
  std::optional<Sample> sample = sample_patch(cutter, sight->pixel, 0);
  if (!sample) return std::nullopt;
  Patch patch{view, *sight, sample->centres, {}, vision::texture_of(*sample)};
  patch.pyramid.reserve(levels);
  for (int level = 1; sample; ++level) {
    patch.pyramid.push_back(sample->value);
    sample = level < levels ? sample_patch(cutter, sight->pixel, level) : std::nullopt;
  }
  return patch;
}

/// FAST-LIVO2's choice of reference. A good patch is like the point's others, which a passer-by's is not, and was taken
/// head on, which shows the most detail. The two weigh equally, since the planes are well fitted.
void Point::add(Patch patch, int max_patches) {
  if (std::cmp_greater_equal(patches.size(), max_patches)) patches.pop_back();
  patches.push_back(std::move(patch));
  for (Patch& one : patches) {
    double likeness = 0;
    for (const Patch& other : patches) {
      if (&other == &one) continue;
      likeness += vision::correlation(one.pyramid[0], other.pyramid[0]) / static_cast<double>(patches.size() - 1);
    }
    const double facing = -normal.dot(one.view->pose.R * one.sight.ray.normalized());
    one.score = (likeness + facing) / 2;
  }
  std::ranges::stable_sort(patches, std::greater(), &Patch::score);
}

const Patch& Point::newest() const {
  return *std::ranges::max_element(patches, {}, [](const Patch& patch) { return patch.view->image; });
}

std::optional<Sighting> Point::sight(const Patch& patch, const Pose& own, const Camera& camera, const Pose& now) const {
  const Vec3 direction = own.R * patch.sight.ray;
  const double scale = normal.dot(position - own.p) / normal.dot(direction);
  if (!(scale > 0.5 && scale < 2)) return std::nullopt;
  const Vec3 ray = scale * direction;
  const std::optional<vision::Sight> seen = vision::sight_of(camera, now, own.p + ray);
  if (!seen) return std::nullopt;
  const vision::Sight reference{patch.sight.pixel, ray, patch.sight.to_pixel * own.R.transpose() / scale};
  return Sighting{*seen, ray, vision::plane_warp(reference, *seen, normal)};
}

}  // namespace plait::visual_map
