#include "plugins/sinks/mapping/depth_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace plait::mapping {
namespace {

constexpr float kUnknown = std::numeric_limits<float>::infinity();
constexpr float kWidestReach = 2;  ///< 127° from the axis. The plane grows without bound towards 180°.
constexpr float kSlack = 0.1F;     ///< m.
constexpr float kRelativeSlack = 0.03F;

/// Calls `visit(cell, before, after)` with each cell's neighbours across, then down. Beyond the edge they are unknown.
template <class Visit>
void for_opposite_neighbours(const std::vector<float>& grid, std::size_t size, Visit visit) {
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0, i = row * size; column < size; ++column, ++i) {
      visit(i, column > 0 ? grid[i - 1] : kUnknown, column + 1 < size ? grid[i + 1] : kUnknown);
      visit(i, row > 0 ? grid[i - size] : kUnknown, row + 1 < size ? grid[i + size] : kUnknown);
    }
  }
}

/// How much the range grows across a cell of a slanted surface. It is zero at a step, where only one side differs.
float slant(float before, float here, float after) {
  const float rise = here - before;
  const float next_rise = after - here;
  if (!(rise * next_rise > 0)) return 0;
  const float least = std::min(std::abs(rise), std::abs(next_rise));
  return std::isfinite(least) ? 1.5F * least : 0;
}

}  // namespace

DepthMap::DepthMap(const Lens& lens, std::vector<float> limits)
    : lens_(&lens),
      size_(2 * static_cast<int>(std::min(lens.reach(), kWidestReach) * kCellsPerUnit + 1)),
      limits_(std::move(limits)) {}

DepthMap::DepthMap(const Lens& lens) : DepthMap(lens, std::vector<float>{}) {
  limits_.assign(static_cast<std::size_t>(size_) * size_, kUnknown);
}

DepthMap::DepthMap(const Lens& lens, std::span<const Sample> samples) : DepthMap(lens) {
  std::vector<float> nearest = std::move(limits_);
  for (const Sample& sample : samples) {
    float& range = nearest[cell(sample)];
    range = std::min(range, sample.range);
  }
  // A cell between two nearer ones is a gap in the sampling, not in the surface.
  std::vector<float> closed = nearest;
  for_opposite_neighbours(nearest, size_, [&](std::size_t i, float before, float after) {
    closed[i] = std::min(closed[i], std::max(before, after));
  });
  limits_ = closed;
  for_opposite_neighbours(
      closed, size_, [&](std::size_t i, float before, float after) { limits_[i] += slant(before, closed[i], after); });
  for (float& limit : limits_) limit = limit == kUnknown ? 0 : limit * (1 + kRelativeSlack) + kSlack;
}

std::optional<Eigen::Vector2f> DepthMap::find(const Vec3& point) const {
  static const Eigen::ArrayX3f kOrigin = Eigen::ArrayX3f::Zero(1, 3);
  std::optional<Eigen::Vector2f> pixel;
  project({Pose{Mat3::Identity(), point}, kOrigin},
          [&](Eigen::Index /*i*/, const Sample& sample) { pixel = sample.pixel; });
  return pixel;
}

}  // namespace plait::mapping
