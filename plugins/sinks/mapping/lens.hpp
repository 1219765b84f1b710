#pragma once

#include <optional>
#include <vector>

#include "plait/camera.hpp"

namespace plait::mapping {

/// Finds pixels, to within a small part of one, in a table of the camera's own projections. The table is over the
/// stereographic plane, which suits pinholes and fisheyes alike: a point's *direction* is (x, y) / (range + z).
class Lens {
 public:
  /// Keeps a reference to `camera`.
  explicit Lens(const Camera& camera);

  const Camera& camera() const { return *camera_; }
  /// The image's directions are within this of zero.
  float reach() const { return kMiddle / steps_per_unit_; }

  /// Nothing outside the image, or under the mask.
  std::optional<Eigen::Vector2f> pixel(const Eigen::Vector2f& direction) const {
    const Eigen::Array2f place = direction.array() * steps_per_unit_ + kMiddle;
    if (!(place.minCoeff() >= 0 && place.maxCoeff() < kSteps)) return std::nullopt;
    const Eigen::Array2i corner = place.cast<int>();
    const Eigen::Array2f part = place - corner.cast<float>();
    const Eigen::Map<const Eigen::Vector4f> upper(pixels_[corner.y() * (kSteps + 1) + corner.x()].data());
    const Eigen::Map<const Eigen::Vector4f> lower(pixels_[(corner.y() + 1) * (kSteps + 1) + corner.x()].data());
    const Eigen::Vector4f sides = upper + part.y() * (lower - upper);
    const Eigen::Vector2f found = sides.head<2>() + part.x() * (sides.tail<2>() - sides.head<2>());
    if (!camera_->sees(found.cast<double>())) return std::nullopt;
    return found;
  }

 private:
  static constexpr int kSteps = 160;  ///< Across the table.
  static constexpr float kMiddle = kSteps / 2.0F;

  const Camera* camera_;
  float steps_per_unit_ = 0;
  std::vector<Eigen::Vector2f> pixels_;  ///< Row by row; NaN where the camera has no projection.
};

}  // namespace plait::mapping
