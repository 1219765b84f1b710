// Highway compiles this file once for each instruction set, so it includes neither Eigen nor containers.
#include "plugins/sinks/mapping/kernels.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/sinks/mapping/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace plait::mapping::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kSpare>;
using Wholes = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

HWY_INLINE Vector all(float value) { return hn::Set(Floats(), value); }

/// Calls `work(i, x, y, z, range)` for each vector of placed points from the `i`th on. The last is filled up with NaN,
/// which no test passes. A shorter vector would not do: Highway 1.0 also gathers from the addresses in its unused
/// lanes.
template <class Work>
HWY_INLINE void for_vectors(const Points& points, const Work& work) {
  const auto place = [&](std::size_t i, const float* xyz, std::size_t stride) {
    const auto along = [&](int axis) {
      Vector sum = all(points.transform[9 + axis]);
      for (int k = 0; k < 3; ++k) {
        sum = hn::MulAdd(hn::LoadU(Floats(), xyz + k * stride), all(points.transform[3 * k + axis]), sum);
      }
      return sum;
    };
    const Vector x = along(0);
    const Vector y = along(1);
    const Vector z = along(2);
    work(i, x, y, z, hn::Sqrt(hn::MulAdd(x, x, hn::MulAdd(y, y, hn::MulAdd(z, z, all(1e-12F))))));
  };
  const std::size_t lanes = hn::Lanes(Floats());
  std::size_t i = 0;
  for (; i + lanes <= points.count; i += lanes) place(i, points.xyz + i, points.stride);
  if (i == points.count) return;
  float rest[3 * kSpare];  // NOLINT(*-avoid-c-arrays)
  for (std::size_t k = 0; k < 3 * lanes; ++k) {
    rest[k] = i + k % lanes < points.count ? points.xyz[k / lanes * points.stride + i + k % lanes] : NAN;
  }
  place(i, rest, lanes);
}

/// The entry of a grid, from a column and a row that are not negative.
HWY_INLINE auto entry_at(Vector column, Vector row, int columns) {
  const Vector row_start = hn::Mul(hn::Trunc(row), all(static_cast<float>(columns)));
  return hn::ConvertTo(Wholes(), hn::Add(row_start, hn::Trunc(column)));
}

HWY_INLINE auto bin_of(Vector x, Vector y, Vector z, Vector range) {
  // From −1 to 1 onto so many bins, and NaN onto the first.
  const auto spread = [](Vector value, float bins) {
    const Vector place = hn::MulAdd(value, all(bins / 2), all(bins / 2));
    return hn::Min(hn::IfThenElseZero(hn::Lt(all(0), place), place), all(bins - 1));
  };
  const Vector ahead = hn::Div(x, hn::Add(hn::Add(hn::Abs(x), hn::Abs(y)), all(1e-9F)));
  const Vector half_turns = hn::CopySign(hn::MulAdd(ahead, all(-0.5F), all(0.5F)), y);
  return entry_at(spread(half_turns, kColumns), spread(hn::Div(z, range), kRows), kColumns);
}

void find_bins(const Points& points, std::int32_t* bins, float* ranges) {
  for_vectors(points, [=](std::size_t i, Vector x, Vector y, Vector z, Vector range) {
    hn::StoreU(bin_of(x, y, z, range), Wholes(), bins + i);
    hn::StoreU(range, Floats(), ranges + i);
  });
}

void count_nearer(const Points& points, float scale, float margin, const std::uint16_t* reach, std::int32_t* counts) {
  for_vectors(points, [=](std::size_t i, Vector x, Vector y, Vector z, Vector range) {
    // There is no gather of 16 bits, so it takes 32 and drops the neighbour.
    const auto offsets = hn::ShiftLeft<1>(bin_of(x, y, z, range));
    const auto pairs = hn::GatherOffset(Wholes(), reinterpret_cast<const std::int32_t*>(reach), offsets);
    const Vector reached = hn::ConvertTo(Floats(), hn::And(pairs, hn::Set(Wholes(), 0xFFFF)));
    const auto nearer = hn::Lt(hn::MulAdd(range, all(scale), all(margin)), reached);
    const auto minus_one = hn::BitCast(Wholes(), hn::VecFromMask(Floats(), nearer));
    hn::StoreU(hn::Sub(hn::LoadU(Wholes(), counts + i), minus_one), Wholes(), counts + i);
  });
}

std::size_t list_within(const Points& points, const Limits& limits, const Sighted& sighted) {
  std::size_t listed = 0;
  const float middle = static_cast<float>(limits.size) / 2;
  for_vectors(points, [&](std::size_t i, Vector x, Vector y, Vector z, Vector range) {
    const Vector sum = hn::Add(range, z);
    const Vector across = hn::Div(x, sum);
    const Vector down = hn::Div(y, sum);
    const auto on_grid = [&](Vector value) {
      return hn::Lt(hn::Abs(value), all((middle - 0.01F) / limits.cells_per_unit));
    };
    // Straight behind the camera the plane has no point, and rounding would put one at its centre.
    const auto faced = hn::And(hn::And(on_grid(across), on_grid(down)), hn::Lt(hn::Mul(range, all(0.01F)), sum));
    if (hn::AllFalse(Floats(), faced)) return;
    const auto cell = [&](Vector value) {
      return hn::IfThenElseZero(faced, hn::MulAdd(value, all(limits.cells_per_unit), all(middle)));
    };
    const Vector limit = hn::GatherIndex(Floats(), limits.ranges, entry_at(cell(across), cell(down), limits.size));
    const auto shown = hn::And(faced, hn::Le(range, limit));
    const auto numbers = hn::Iota(Wholes(), static_cast<std::int32_t>(i));
    hn::StoreU(hn::Compress(numbers, hn::RebindMask(Wholes(), shown)), Wholes(), sighted.numbers + listed);
    hn::StoreU(hn::Compress(across, shown), Floats(), sighted.across + listed);
    hn::StoreU(hn::Compress(down, shown), Floats(), sighted.down + listed);
    hn::StoreU(hn::Compress(range, shown), Floats(), sighted.ranges + listed);
    listed += hn::CountTrue(Floats(), shown);
  });
  return listed;
}

}  // namespace plait::mapping::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plait::mapping::kernels {

HWY_EXPORT(find_bins);
HWY_EXPORT(count_nearer);
HWY_EXPORT(list_within);

void find_bins(const Points& points, std::int32_t* bins, float* ranges) {
  HWY_DYNAMIC_DISPATCH(find_bins)(points, bins, ranges);
}

void count_nearer(const Points& points, float scale, float margin, const std::uint16_t* reach, std::int32_t* counts) {
  HWY_DYNAMIC_DISPATCH(count_nearer)(points, scale, margin, reach, counts);
}

std::size_t list_within(const Points& points, const Limits& limits, const Sighted& sighted) {
  return HWY_DYNAMIC_DISPATCH(list_within)(points, limits, sighted);
}

}  // namespace plait::mapping::kernels
#endif
