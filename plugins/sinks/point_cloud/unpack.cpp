// Highway compiles this file once for each instruction set, so it includes neither Eigen nor containers.
#include "plugins/sinks/point_cloud/unpack.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/sinks/point_cloud/unpack.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace plait::point_cloud::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void unpack(const void* packed, const float* transform, int voxels_per_edge, Unpacked& out) {
  const hn::CappedTag<float, Unpacked::kSize> floats;
  const hn::RebindToSigned<decltype(floats)> wholes;
  const auto bits = [&](auto vector, std::uint32_t mask) {
    return hn::And(vector, hn::Set(wholes, static_cast<std::int32_t>(mask)));
  };
  const auto* words = static_cast<const std::int32_t*>(packed);
  for (std::size_t i = 0; i < Unpacked::kSize; i += hn::Lanes(floats)) {
#if HWY_TARGET == HWY_SCALAR
    const auto xy = hn::LoadU(wholes, words + 2 * i);
    const auto z_intensity = hn::LoadU(wholes, words + 2 * i + 1);
#else
    const auto first = hn::LoadU(wholes, words + 2 * i);
    const auto second = hn::LoadU(wholes, words + 2 * i + hn::Lanes(floats));
    const auto xy = hn::ConcatEven(wholes, second, first);
    const auto z_intensity = hn::ConcatOdd(wholes, second, first);
#endif
    const auto cell_along = [&](int axis) {
      auto sum = hn::Set(floats, transform[9 + axis]);
      const auto add = [&](auto units, int k) {
        sum = hn::MulAdd(hn::ConvertTo(floats, bits(units, 0xFFFF)), hn::Set(floats, transform[3 * k + axis]), sum);
      };
      add(xy, 0);
      add(hn::ShiftRight<16>(xy), 1);
      add(z_intensity, 2);
      hn::StoreU(sum, floats, out.values[axis] + i);
      return hn::ConvertTo(wholes, hn::Floor(sum));
    };
    const auto x = cell_along(0);
    const auto y = cell_along(1);
    const auto z = cell_along(2);
    // A half is a float with three bits less of exponent.
    const auto narrow = hn::BitCast(floats, bits(hn::ShiftRight<3>(z_intensity), 0x8FFFE000));
    hn::StoreU(hn::Mul(narrow, hn::Set(floats, 0x1p112F)), floats, out.values[3] + i);

    const auto last = hn::Set(wholes, voxels_per_edge - 1);
    const auto outside = hn::ShiftRight<31>(hn::Or(hn::Or(x, y), hn::Or(hn::Sub(last, x), hn::Sub(last, y))));
    const auto brick = hn::Or(hn::ShiftRight<2>(x), hn::ShiftLeft<16>(hn::ShiftRight<2>(y)));
    hn::StoreU(hn::Or(brick, outside), wholes, out.brick_xy + i);
    hn::StoreU(hn::ShiftRight<2>(z), wholes, out.brick_z + i);
    const auto in_brick = hn::Or(bits(x, 3), hn::Or(hn::ShiftLeft<2>(bits(y, 3)), hn::ShiftLeft<4>(bits(z, 3))));
    hn::StoreU(in_brick, wholes, out.in_brick + i);
  }
}

}  // namespace plait::point_cloud::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plait::point_cloud {

HWY_EXPORT(unpack);

void unpack(const void* packed, const float* transform, int voxels_per_edge, Unpacked& out) {
  HWY_DYNAMIC_DISPATCH(unpack)(packed, transform, voxels_per_edge, out);
}

}  // namespace plait::point_cloud
#endif
