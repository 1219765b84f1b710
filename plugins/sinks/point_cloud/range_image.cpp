#include "range_image.hpp"

#include <algorithm>

namespace plait::point_cloud {
namespace {

using mapping::kernels::kColumns;
using mapping::kernels::kRows;

constexpr int kSpareBins = 1;  ///< count_nearer() reads past the last.
constexpr int kWidestGap = 2;  ///< How many bins away the beams on each side may be.
constexpr std::uint16_t kNoReturn = 0xFFFF;
constexpr float kMargin = 0.08F;  ///< m.
constexpr float kRelativeMargin = 0.005F;

/// Each bin's least range among itself and the nearest returns on both sides along one axis; none if a side has none.
RangeImage::Ranges enclose(const RangeImage::Ranges& ranges, int row_step, int column_step) {
  // A border of no returns above and below, and of the other side's left and right, leaves the loop with no branch.
  constexpr int kStride = kColumns + 2 * kWidestGap;
  RangeImage::Ranges padded(std::size_t{kStride} * (kRows + 2 * kWidestGap), kNoReturn);
  RangeImage::Ranges result(ranges.size(), kNoReturn);
  const auto padded_row = [&](int row) { return &padded[(row + kWidestGap) * kStride + kWidestGap]; };
  for (int row = 0; row < kRows; ++row) {
    const std::uint16_t* given = &ranges[std::size_t{kColumns} * row];
    std::copy_n(given + kColumns - kWidestGap, kWidestGap, padded_row(row) - kWidestGap);
    std::copy_n(given, kWidestGap, std::copy_n(given, kColumns, padded_row(row)));
  }
  const std::ptrdiff_t step = row_step * kStride + column_step;
  const auto first_of = [](std::uint16_t near, std::uint16_t far) { return near != kNoReturn ? near : far; };
  for (int row = 0; row < kRows; ++row) {
    const std::uint16_t* bin = padded_row(row);
    for (int column = 0; column < kColumns; ++column, ++bin) {
      const std::uint16_t before = first_of(bin[-step], bin[-kWidestGap * step]);
      const std::uint16_t after = first_of(bin[step], bin[kWidestGap * step]);
      const std::uint16_t least = std::min(std::min(before, after), bin[0]);
      result[row * kColumns + column] = std::max(before, after) == kNoReturn ? kNoReturn : least;
    }
  }
  return result;
}

}  // namespace

RangeImage::RangeImage(const mapping::PlacedPoints& returns) : ranges_(kRows * kColumns + kSpareBins, kNoReturn) {
  std::vector<std::int32_t> bins(mapping::PlacedPoints::kBatch);
  std::vector<float> metres(bins.size());
  returns.for_batches([&](Eigen::Index /*first*/, const mapping::kernels::Points& batch) {
    mapping::kernels::find_bins(batch, bins.data(), metres.data());
    for (std::size_t i = 0; i < batch.count; ++i) {
      std::uint16_t& least = ranges_[bins[i]];
      least = std::min(least, static_cast<std::uint16_t>(std::min(100 * metres[i], kNoReturn - 1.0F)));
    }
  });
  ranges_ = enclose(enclose(ranges_, 0, 1), 1, 0);
  std::ranges::replace(ranges_, kNoReturn, 0);
}

void RangeImage::count_passes(const mapping::PlacedPoints& points, std::vector<int>& passes) const {
  passes.resize(points.size() + mapping::kernels::kSpare);
  points.for_batches([&](Eigen::Index first, const mapping::kernels::Points& batch) {
    mapping::kernels::count_nearer(batch, 100 * (1 + kRelativeMargin), 100 * kMargin, ranges_.data(), &passes[first]);
  });
}

}  // namespace plait::point_cloud
