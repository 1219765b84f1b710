#include "plait/support/vision/patch_cutter.hpp"

namespace plait::vision {
namespace {

/// A tap outside these may have been clipped, and then says nothing about the light.
constexpr float kDarkest = 4;
constexpr float kBrightest = 251;

}  // namespace

PatchCutter::PatchCutter(const Camera& camera, float tap_spacing)
    : camera_(&camera), tap_spacing_(tap_spacing), pattern_(square_pattern<3>(tap_spacing)) {}

std::optional<Patch<Brightness::kTaps>> PatchCutter::cut(const Vec2& pixel, int level, const Mat2f& warp) {
  const GreyView image = pyramid_.level(level);
  const Vec2f centre = to_level(pixel.cast<float>(), level);
  const float reach = reach_of(warp, tap_spacing_);
  const float scale = level_scale(level);
  if (!image.holds(centre, reach) || !camera_->sees(pixel, (reach + 1) / scale)) return std::nullopt;

  auto patch = sample_with_gradient(image, pattern_.placed(centre, warp));
  if (patch.value.minCoeff() < kDarkest || patch.value.maxCoeff() > kBrightest) return std::nullopt;
  patch.dx *= scale;
  patch.dy *= scale;
  return patch;
}

}  // namespace plait::vision
