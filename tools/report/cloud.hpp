#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "plait/geometry.hpp"

namespace plait::report {

/// An even sample of a map.
struct Cloud {
  std::vector<Vec3> points;
  std::vector<std::array<std::uint8_t, 3>> colours;  ///< Empty if the map has none.
  std::size_t total = 0;                             ///< The points in the whole map.
};

/// Streams a binary PLY or PCD file, and keeps at most `most` of its points. Throws InputError.
Cloud sample_map(const std::filesystem::path& file, std::size_t most);

/// A cloud as small text for a page.
struct PackedCloud {
  Vec3 origin = Vec3::Zero();
  double step = 0;
  std::string positions;  ///< Base64 of three 16-bit numbers a point: position = origin + step × those.
  std::string colours;    ///< Base64 of three bytes a point.
};

PackedCloud pack(const Cloud& cloud);

}  // namespace plait::report
