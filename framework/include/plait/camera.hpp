#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "plait/geometry.hpp"

namespace plait {

/// A calibrated camera. It looks along +z with x to the right, and a pixel's centre has whole coordinates.
class Camera {
 public:
  enum class Model { kRadtan, kEquidistant, kRational, kDoubleSphere, kEucm };
  using Jacobian = Eigen::Matrix<double, 2, 3>;

  struct Calibration {
    Model model = Model::kRadtan;
    int width = 0;
    int height = 0;
    std::array<double, 4> intrinsics{};  ///< fx, fy, cx, cy.
    /// Radtan and rational: k1, k2, p1, p2, k3. Equidistant: k1 to k4. Double sphere: ξ, α. EUCM: α, β.
    std::array<double, 5> distortion{};
    std::array<double, 3> divisor{};  ///< Rational: k4 to k6.
  };
  /// One byte a pixel, row by row; zero marks a pixel that must not be used.
  using Mask = std::vector<std::uint8_t>;

  explicit Camera(const Calibration& calibration, std::shared_ptr<const Mask> mask = nullptr);

  const Calibration& calibration() const { return calibration_; }
  const std::shared_ptr<const Mask>& mask() const { return mask_; }
  int width() const { return calibration_.width; }
  int height() const { return calibration_.height; }
  /// Pixels in a radian, along x at the axis.
  double focal_length() const {
    return calibration_.intrinsics[0] /
           (calibration_.model == Model::kDoubleSphere ? 1 + calibration_.distortion[0] : 1);
  }
  Vec2 principal_point() const { return {calibration_.intrinsics[2], calibration_.intrinsics[3]}; }

  /// Whether a point lies in the cone around the image's corners: a cheap test that every visible point passes.
  bool faces(const Vec3& point) const { return point.z() > min_cosine_ * point.norm(); }
  /// The pixel of a point in the camera's frame, or nothing outside that cone, where distortion may fold back.
  std::optional<Vec2> project(const Vec3& point, Jacobian* jacobian = nullptr) const;
  /// The unit ray through a pixel.
  Vec3 unproject(const Vec2& pixel) const;
  /// Whether the square of half-width `margin` around a pixel is inside the image and clear of the mask.
  bool sees(const Vec2& pixel, double margin = 0) const {
    const bool inside = pixel.x() >= margin && pixel.y() >= margin && pixel.x() < width() - 1 - margin &&
                        pixel.y() < height() - 1 - margin;
    return inside && (!mask_ || is_unmasked(pixel, margin));
  }

  /// The camera whose pixels are the means of `factor` × `factor` of these.
  Camera shrunk(int factor) const;

 private:
  Vec2 normalise(const Vec3& point, Jacobian* jacobian) const;
  bool is_unmasked(const Vec2& pixel, double margin) const;

  Calibration calibration_;
  std::shared_ptr<const Mask> mask_;
  double min_cosine_ = 0;
};

}  // namespace plait
