#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "plait/geometry.hpp"

namespace plait::point_cloud {

/// How far the beams went in each direction around one spot: the space that was empty at that time.
class RangeImage {
 public:
  using Ranges = std::vector<std::uint16_t>;

  /// From returns relative to that spot.
  explicit RangeImage(const std::vector<Eigen::Vector4f>& returns);
  /// From the ranges() of another.
  explicit RangeImage(Ranges ranges) : ranges_(std::move(ranges)) {}

  /// Adds one to `passes` for each point that the beams went well past on every side. `T_spot_points` places them.
  void count_passes(const Eigen::ArrayX3f& points, const Pose& T_spot_points, std::vector<int>& passes) const;

  const Ranges& ranges() const { return ranges_; }

 private:
  Ranges ranges_;  ///< Row by row, in centimetres; zero where beams did not pass on every side.
};

}  // namespace plait::point_cloud
