#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "plugins/sinks/mapping/depth_map.hpp"

namespace plait::mapping {

/// Projects many points, to within a small part of a pixel, from a table of the camera's own projections. The table is
/// over the stereographic plane, which suits pinholes and fisheyes alike.
class Lens {
 public:
  /// Keeps a reference to `camera`.
  explicit Lens(const Camera& camera);

  /// Calls `visit(i, sample)` for each `position(i)` of `count` that falls in the image, clear of the mask.
  template <class Position, class Visit>
  void project(const Pose& T_camera_points, std::size_t count, Position position, Visit visit) const {
    Batch batch;
    for (std::size_t first = 0; first < count; first += kBatch) {
      batch.size = std::min(kBatch, count - first);
      for (std::size_t i = 0; i < batch.size; ++i) {
        const Eigen::Vector3f& point = position(first + i);
        for (int axis = 0; axis < 3; ++axis) batch.points(static_cast<Eigen::Index>(i), axis) = point[axis];
      }
      sift(T_camera_points, batch);
      for (std::size_t k = 0; k < batch.size; ++k) visit(first + batch.numbers[k], batch.samples[k]);
    }
  }

 private:
  static constexpr std::size_t kBatch = 256;

  struct Batch {
    std::size_t size = 0;
    Eigen::Array<float, kBatch, 3> points = Eigen::Array<float, kBatch, 3>::Zero();
    std::array<int, kBatch> numbers{};
    std::array<DepthMap::Sample, kBatch> samples{};
  };

  /// Leaves the numbers and samples of the points that the camera sees.
  void sift(const Pose& T_camera_points, Batch& batch) const;

  const Camera* camera_;
  float steps_per_unit_ = 0;
  std::vector<Eigen::Vector2f> pixels_;  ///< Row by row; NaN where the camera has no projection.
};

}  // namespace plait::mapping
