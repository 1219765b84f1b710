#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "plait/camera.hpp"

namespace plait::mapping {

/// Calls `visit(i, point)`, with the point in the camera's frame, for each `position(i)` of `count` that the camera
/// faces. Which do is too random to predict, so a batch is sifted with no branch before any is visited.
template <class Position, class Visit>
void for_faced_points(const Camera& camera, const Pose& T_camera_points, std::size_t count, Position position,
                      Visit visit) {
  constexpr std::size_t kBatch = 256;
  Eigen::Matrix4f T = Eigen::Matrix4f::Zero();
  T.topLeftCorner<3, 3>() = T_camera_points.R.cast<float>();
  T.topRightCorner<3, 1>() = T_camera_points.p.cast<float>();
  std::array<Eigen::Vector4f, kBatch> points;
  std::array<std::size_t, kBatch> numbers{};
  for (std::size_t first = 0; first < count; first += kBatch) {
    std::size_t faced = 0;
    for (std::size_t i = first; i < std::min(count, first + kBatch); ++i) {
      const Eigen::Vector3f& given = position(i);
      const Eigen::Vector4f point = T.col(0) * given.x() + T.col(1) * given.y() + T.col(2) * given.z() + T.col(3);
      points[faced] = point;
      numbers[faced] = i;
      faced += static_cast<std::size_t>(camera.faces({point.x(), point.y(), point.z()}));
    }
    for (std::size_t k = 0; k < faced; ++k) visit(numbers[k], Vec3(points[k].head<3>().cast<double>()));
  }
}

}  // namespace plait::mapping
