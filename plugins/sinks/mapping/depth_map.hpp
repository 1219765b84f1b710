#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "plugins/sinks/mapping/lens.hpp"
#include "plugins/sinks/mapping/placed_points.hpp"

namespace plait::mapping {

/// How far a camera could see in each part of one image, going by the LiDAR's returns of that time. Where there were
/// no returns, nothing counts as visible.
class DepthMap {
 public:
  struct Sample {
    Eigen::Vector2f direction;  ///< As a Lens takes it.
    Eigen::Vector2f pixel;
    float range = 0;
  };

  /// One that hides nothing. Like the others, it keeps a reference to `lens`.
  explicit DepthMap(const Lens& lens);
  DepthMap(const Lens& lens, std::span<const Sample> samples);
  /// From the limits() of another.
  DepthMap(const Lens& lens, std::vector<float> limits);

  /// Calls `visit(i, sample)` for each point that is in the image, unmasked and not hidden.
  template <class Visit>
  void project(const PlacedPoints& points, const Visit& visit) const {
    std::array<std::int32_t, PlacedPoints::kBatch> numbers;  // NOLINT(*-member-init): the kernel fills it.
    Eigen::Array<float, PlacedPoints::kBatch, 3> found;
    const kernels::Sighted sighted{numbers.data(), &found(0, 0), &found(0, 1), &found(0, 2)};
    points.for_batches([&](Eigen::Index first, const kernels::Points& batch) {
      const std::size_t count = kernels::list_within(batch, {limits_.data(), size_, kCellsPerUnit}, sighted);
      for (std::size_t k = 0; k < count; ++k) {
        const Eigen::Vector2f direction(sighted.across[k], sighted.down[k]);
        if (const auto pixel = lens_->pixel(direction))
          visit(first + numbers[k], Sample{direction, *pixel, sighted.ranges[k]});
      }
    });
  }
  /// The pixel of one such point, which is given in the camera's frame.
  std::optional<Eigen::Vector2f> find(const Vec3& point) const;
  /// Whether nothing stands before a sample.
  bool shows(const Sample& sample) const { return sample.range <= limits_[cell(sample)]; }

  const Lens& lens() const { return *lens_; }
  const std::vector<float>& limits() const { return limits_; }

 private:
  /// A cell spans 0.022 rad on the camera's axis. A few seconds of sampled returns leave few such cells empty.
  static constexpr float kCellsPerUnit = 2 / 0.022F;

  std::size_t cell(const Sample& sample) const {
    const Eigen::Array2i place = (sample.direction.array() * kCellsPerUnit + static_cast<float>(size_) / 2).cast<int>();
    return place.y() * size_ + place.x();
  }

  const Lens* lens_;
  int size_;
  std::vector<float> limits_;  ///< Row by row, the greatest range that is still visible.
};

}  // namespace plait::mapping
