#include "plugins/sinks/mapping/lens.hpp"

#include <cmath>

namespace plait::mapping {
namespace {

constexpr int kSteps = 160;  ///< Across the table.
constexpr float kMiddle = kSteps / 2.0F;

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

void Lens::sift(const Pose& T_camera_points, Batch& batch) const {
  using Lane = Eigen::Array<float, kBatch, 1>;
  const Eigen::Matrix3f R = T_camera_points.R.cast<float>();
  const auto along = [&](int axis) -> Lane {
    const auto& points = batch.points;
    return R(axis, 0) * points.col(0) + R(axis, 1) * points.col(1) + R(axis, 2) * points.col(2) +
           static_cast<float>(T_camera_points.p[axis]);
  };
  const Lane x = along(0);
  const Lane y = along(1);
  const Lane z = along(2);
  const Lane ranges = (x * x + y * y + z * z).sqrt();
  const Lane scales = steps_per_unit_ / (ranges + z);
  const Lane across = x * scales;
  const Lane down = y * scales;
  const Lane radii2 = across * across + down * down;

  // Which points the camera faces is too random to predict, so they are picked with no branch.
  std::size_t faced = 0;
  for (int i = 0; i < static_cast<int>(batch.size); ++i) {
    batch.numbers[faced] = i;
    faced += static_cast<std::size_t>(radii2[i] < (kMiddle - 0.01F) * (kMiddle - 0.01F) && z[i] > -0.99F * ranges[i]);
  }
  for (std::size_t k = 0; k < faced; ++k) {
    const int i = batch.numbers[k];
    const auto column = static_cast<int>(across[i] + kMiddle);
    const auto row = static_cast<int>(down[i] + kMiddle);
    const Eigen::Map<const Eigen::Vector4f> upper(pixels_[row * (kSteps + 1) + column].data());
    const Eigen::Map<const Eigen::Vector4f> lower(pixels_[(row + 1) * (kSteps + 1) + column].data());
    const Eigen::Vector4f sides = upper + (down[i] + kMiddle - static_cast<float>(row)) * (lower - upper);
    const float part = across[i] + kMiddle - static_cast<float>(column);
    batch.samples[k] = {(sides.head<2>() + part * (sides.tail<2>() - sides.head<2>())).cast<double>(), ranges[i]};
  }
  batch.size = 0;
  for (std::size_t k = 0; k < faced; ++k) {
    batch.numbers[batch.size] = batch.numbers[k];
    batch.samples[batch.size] = batch.samples[k];
    batch.size += static_cast<std::size_t>(camera_->sees(batch.samples[k].pixel));
  }
}

}  // namespace plait::mapping
