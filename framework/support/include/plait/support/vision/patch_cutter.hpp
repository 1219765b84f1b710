#pragma once

#include <optional>

#include "plait/camera.hpp"
#include "plait/services/brightness.hpp"
#include "plait/support/vision/pyramid.hpp"

namespace plait::vision {

/// Cuts the nine-tap patches that a brightness model compares from one camera's current image.
class PatchCutter {
 public:
  /// Keeps a reference to `camera`.
  PatchCutter(const Camera& camera, float tap_spacing);

  /// The pyramid's image is the current one.
  Pyramid& pyramid() { return pyramid_; }
  const Camera& camera() const { return *camera_; }
  /// Nothing if the patch leaves the image, touches the mask or is saturated. Gradients are per pixel of level 0.
  std::optional<Patch<Brightness::kTaps>> cut(const Vec2& pixel, int level, const Mat2f& warp = Mat2f::Identity());

 private:
  const Camera* camera_;
  float tap_spacing_;
  Pattern<Brightness::kTaps> pattern_;
  Pyramid pyramid_;
};

/// The mean size of a patch's gradient.
template <class Sampled>
float texture_of(const Sampled& patch) {
  return (patch.dx.square() + patch.dy.square()).sqrt().mean();
}

/// The normalised cross-correlation of two arrays of grey levels.
template <class Array>
float correlation(const Array& a, const Array& b) {
  const Array a0 = a - a.mean();
  const Array b0 = b - b.mean();
  return (a0 * b0).sum() / (std::sqrt(a0.square().sum() * b0.square().sum()) + 1e-3F);
}

}  // namespace plait::vision
