#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plait/camera.hpp"

namespace plait::mapping {

/// How far a camera could see in each part of one image, going by the LiDAR's returns of that time.
class DepthMap {
 public:
  struct Sample {
    Vec2 pixel;
    double range = 0;
  };

  /// Keeps a reference to `camera`. The samples lie in its image.
  DepthMap(const Camera& camera, std::span<const Sample> samples);
  /// From the limits() of another.
  DepthMap(const Camera& camera, std::vector<float> limits);

  /// Whether nothing stands before a point. Where there were no returns, nothing counts as visible.
  bool shows(const Sample& sample) const { return sample.range <= limits_[cell(sample.pixel)]; }
  /// The pixel of a point in the camera's frame, if it is in the image, unmasked and not hidden.
  std::optional<Vec2> find(const Vec3& point) const;

  const std::vector<float>& limits() const { return limits_; }

 private:
  std::size_t cell(const Vec2& pixel) const {
    return static_cast<int>(pixel.y() * cells_per_pixel_) * columns_ + static_cast<int>(pixel.x() * cells_per_pixel_);
  }

  const Camera* camera_;
  double cells_per_pixel_;
  int columns_;
  std::vector<float> limits_;  ///< Row by row, the greatest range that is still visible.
};

}  // namespace plait::mapping
