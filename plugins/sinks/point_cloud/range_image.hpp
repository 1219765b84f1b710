#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "plugins/sinks/mapping/placed_points.hpp"

namespace plait::point_cloud {

/// How far the beams went in each direction around one spot: the space that was empty at that time.
class RangeImage {
 public:
  using Ranges = std::vector<std::uint16_t>;

  /// From returns, placed relative to that spot.
  explicit RangeImage(const mapping::PlacedPoints& returns);
  /// From the ranges() of another.
  explicit RangeImage(Ranges ranges) : ranges_(std::move(ranges)) {}

  /// Adds one to `passes` for each point that the beams went well past on every side. That grows to hold them all,
  /// and a few more.
  void count_passes(const mapping::PlacedPoints& points, std::vector<int>& passes) const;

  const Ranges& ranges() const { return ranges_; }

 private:
  Ranges ranges_;  ///< Row by row, in centimetres; zero where beams did not pass on every side.
};

}  // namespace plait::point_cloud
