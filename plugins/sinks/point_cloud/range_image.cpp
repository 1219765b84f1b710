#include "range_image.hpp"

#include <algorithm>
#include <cmath>

namespace plait::point_cloud {
namespace {

// Bins are about a degree wide near the horizon.
constexpr int kRows = 128;
constexpr int kColumns = 384;
constexpr int kWidestGap = 2;  ///< How many bins away the beams on each side may be.
constexpr std::uint16_t kNoReturn = 0xFFFF;
constexpr float kMargin = 0.1F;  ///< m.
constexpr float kRelativeMargin = 0.01F;

/// Rows go by the sine of the elevation, and columns by a stand-in for the azimuth that needs no arc tangent.
std::size_t bin_of(const Eigen::Vector3f& point, float range) {
  const float cosine = point.x() / (std::abs(point.x()) + std::abs(point.y()) + 1e-9F);
  const float turns = 0.5F + std::copysign(0.25F * (1 - cosine), point.y());
  const int column = std::min(static_cast<int>(turns * kColumns), kColumns - 1);
  const int row = std::min(static_cast<int>((point.z() / (range + 1e-6F) + 1) * (0.5F * kRows)), kRows - 1);
  return row * kColumns + column;
}

/// Each bin's least range among itself and the nearest returns on both sides along one axis; none if a side has none.
RangeImage::Ranges enclose(const RangeImage::Ranges& ranges, int row_step, int column_step) {
  const auto beside = [&](int row, int column, int side) {
    for (int gap = 1; gap <= kWidestGap; ++gap) {
      const int r = row + side * gap * row_step;
      if (r < 0 || r >= kRows) break;
      const std::uint16_t range = ranges[r * kColumns + (column + side * gap * column_step + kColumns) % kColumns];
      if (range != kNoReturn) return range;
    }
    return kNoReturn;
  };
  RangeImage::Ranges result(ranges.size(), kNoReturn);
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const std::uint16_t before = beside(row, column, -1);
      if (before == kNoReturn) continue;
      const std::uint16_t after = beside(row, column, 1);
      const int bin = row * kColumns + column;
      if (after != kNoReturn) result[bin] = std::min({before, ranges[bin], after});
    }
  }
  return result;
}

}  // namespace

RangeImage::RangeImage(const std::vector<Eigen::Vector4f>& returns) : ranges_(kRows * kColumns, kNoReturn) {
  for (const Eigen::Vector4f& point : returns) {
    const float range = point.head<3>().norm();
    std::uint16_t& least = ranges_[bin_of(point.head<3>(), range)];
    least = std::min(least, static_cast<std::uint16_t>(std::min(100 * range, kNoReturn - 1.0F)));
  }
  ranges_ = enclose(enclose(ranges_, 0, 1), 1, 0);
  std::ranges::replace(ranges_, kNoReturn, 0);
}

bool RangeImage::saw_through(const Eigen::Vector3f& point) const {
  const float range = point.norm();
  return range * (1 + kRelativeMargin) + kMargin < 0.01F * static_cast<float>(ranges_[bin_of(point, range)]);
}

}  // namespace plait::point_cloud
