#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <utility>
#include <vector>

namespace plait::point_cloud {

/// How far the beams went in each direction around one spot: the space that was empty at that time.
class RangeImage {
 public:
  using Ranges = std::vector<std::uint16_t>;

  /// From returns relative to that spot.
  explicit RangeImage(const std::vector<Eigen::Vector4f>& returns);
  /// From the ranges() of another.
  explicit RangeImage(Ranges ranges) : ranges_(std::move(ranges)) {}

  /// Whether the beams on every side of a point went well past it.
  bool saw_through(const Eigen::Vector3f& point) const;

  const Ranges& ranges() const { return ranges_; }

 private:
  Ranges ranges_;  ///< Row by row, in centimetres; zero where beams did not pass on every side.
};

}  // namespace plait::point_cloud
