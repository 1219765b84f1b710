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
constexpr float kMargin = 0.08F;  ///< m.
constexpr float kRelativeMargin = 0.005F;

/// Points are taken in batches, so that finding their bins is vectorised.
constexpr Eigen::Index kBatch = 256;
using Batch = Eigen::Array<float, Eigen::Dynamic, 3, Eigen::ColMajor, kBatch, 3>;
using Lane = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, kBatch, 1>;

/// Rows go by the sine of the elevation, and columns by a stand-in for the azimuth that needs no arc tangent.
struct Bins {
  explicit Bins(const Batch& points) {
    const auto x = points.col(0);
    const auto y = points.col(1);
    const auto z = points.col(2);
    ranges = (x * x + y * y + z * z + 1e-12F).sqrt();
    const Lane half_turns = 0.5F * (1 - x / (x.abs() + y.abs() + 1e-9F)) * y / (y.abs() + 1e-30F);
    columns = ((half_turns + 1) * (0.5F * kColumns)).min(kColumns - 1);
    rows = ((z / ranges + 1) * (0.5F * kRows)).min(kRows - 1);
  }

  std::size_t operator[](Eigen::Index i) const {
    return static_cast<int>(rows[i]) * kColumns + static_cast<int>(columns[i]);
  }

  Lane ranges;
  Lane rows;
  Lane columns;
};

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
  for (Eigen::Index first = 0; first < std::ssize(returns); first += kBatch) {
    Batch batch(std::min(kBatch, std::ssize(returns) - first), 3);
    for (Eigen::Index i = 0; i < batch.rows(); ++i) batch.row(i) = returns[first + i].head<3>();
    const Bins bins(batch);
    for (Eigen::Index i = 0; i < batch.rows(); ++i) {
      std::uint16_t& least = ranges_[bins[i]];
      least = std::min(least, static_cast<std::uint16_t>(std::min(100 * bins.ranges[i], kNoReturn - 1.0F)));
    }
  }
  ranges_ = enclose(enclose(ranges_, 0, 1), 1, 0);
  std::ranges::replace(ranges_, kNoReturn, 0);
}

void RangeImage::count_passes(const Eigen::ArrayX3f& points, const Pose& T_spot_points,
                              std::vector<int>& passes) const {
  const Eigen::Matrix3f R = T_spot_points.R.cast<float>();
  const Eigen::Vector3f p = T_spot_points.p.cast<float>();
  for (Eigen::Index first = 0; first < points.rows(); first += kBatch) {
    Batch batch(std::min(kBatch, points.rows() - first), 3);
    const auto given = [&](int axis) { return points.col(axis).segment(first, batch.rows()); };
    for (int i = 0; i < 3; ++i) batch.col(i) = R(i, 0) * given(0) + R(i, 1) * given(1) + R(i, 2) * given(2) + p[i];
    const Bins bins(batch);
    const Lane beyond = 100 * (bins.ranges * (1 + kRelativeMargin) + kMargin);
    for (Eigen::Index i = 0; i < batch.rows(); ++i) {
      passes[first + i] += beyond[i] < static_cast<float>(ranges_[bins[i]]) ? 1 : 0;
    }
  }
}

}  // namespace plait::point_cloud
