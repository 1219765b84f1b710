#pragma once

#include <cstddef>
#include <cstdint>

/// The loops that test every point of a map against many sweeps and photos, on the widest vectors that there are.
namespace plait::mapping::kernels {

/// The kernels write whole vectors, so an output needs room up to the next multiple of this.
inline constexpr std::size_t kSpare = 16;

/// Points, as three columns, and the transform that leads them into a sensor's frame.
struct Points {
  const float* xyz = nullptr;
  std::size_t stride = 0;  ///< From one column to the next.
  std::size_t count = 0;
  const float* transform = nullptr;  ///< [R | p], column by column.
};

// The bins of a sphere of directions. Rows go by the sine of the elevation, and columns by a stand-in for the azimuth
// that needs no arc tangent. They are about a degree wide near the horizon.
inline constexpr int kRows = 128;
inline constexpr int kColumns = 384;

/// Each point's bin and range.
void find_bins(const Points& points, std::int32_t* bins, float* ranges);
/// Adds one to a point's count if `scale` × its range + `margin` is less than its bin's entry in `reach`, which has a
/// spare entry at its end.
void count_nearer(const Points& points, float scale, float margin, const std::uint16_t* reach, std::int32_t* counts);

/// A square grid of ranges on the stereographic plane, (x, y) / (range + z), about the camera's axis.
struct Limits {
  const float* ranges = nullptr;  ///< Row by row.
  int size = 0;
  float cells_per_unit = 0;
};

/// Columns with room for all points.
struct Sighted {
  std::int32_t* numbers = nullptr;
  float* across = nullptr;  ///< On the stereographic plane.
  float* down = nullptr;
  float* ranges = nullptr;
};

/// Lists the points that are within their cell's limit, and returns how many they are. A NaN is never listed.
std::size_t list_within(const Points& points, const Limits& limits, const Sighted& sighted);

}  // namespace plait::mapping::kernels
