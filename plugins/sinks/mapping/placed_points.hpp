#pragma once

#include <algorithm>

#include "plait/geometry.hpp"
#include "plugins/sinks/mapping/kernels.hpp"

namespace plait::mapping {

/// Rows of x, y and z, with the pose that leads them into a sensor's frame, in the form that the kernels take.
class PlacedPoints {
 public:
  /// What a kernel writes for this many points stays in the processor's first cache.
  static constexpr Eigen::Index kBatch = 1024;

  /// Keeps a pointer to the points.
  template <class Rows>
  PlacedPoints(const Pose& T_sensor_points, const Rows& points)
      : xyz_(points.data()), stride_(points.colStride()), size_(points.rows()) {
    static_assert(!Rows::IsRowMajor);
    transform_ << T_sensor_points.R.cast<float>(), T_sensor_points.p.cast<float>();
  }

  std::size_t size() const { return static_cast<std::size_t>(size_); }

  /// Calls `work(first, batch)` for each batch, with the number of its first point.
  template <class Work>
  void for_batches(const Work& work) const {
    for (Eigen::Index first = 0; first < size_; first += kBatch) {
      const auto count = static_cast<std::size_t>(std::min(kBatch, size_ - first));
      work(first, kernels::Points{xyz_ + first, static_cast<std::size_t>(stride_), count, transform_.data()});
    }
  }

 private:
  const float* xyz_;
  Eigen::Index stride_;
  Eigen::Index size_;
  Eigen::Matrix<float, 3, 4> transform_;
};

}  // namespace plait::mapping
