#pragma once

#include "plait/messages.hpp"

namespace plait::mapping {

/// Red, green and blue from 0 to 255, blended between pixels. `pixel` has a right and a lower neighbour.
inline Eigen::Array3f colour_at(const Image& image, const Eigen::Vector2f& pixel) {
  const Eigen::Vector2i corner = pixel.cast<int>();
  const Eigen::Vector2f part = pixel - corner.cast<float>();
  const std::size_t first = static_cast<std::size_t>(corner.y()) * image.width + corner.x();
  const auto blend = [&](const std::uint8_t* top, std::size_t step) {
    const std::uint8_t* bottom = top + step * image.width;
    const auto across = [&](const std::uint8_t* row) { return row[0] + part.x() * (row[step] - row[0]); };
    return across(top) + part.y() * (across(bottom) - across(top));
  };
  if (image.rgb.empty()) return Eigen::Array3f::Constant(blend(&image.grey[first], 1));
  const std::uint8_t* red = &image.rgb[3 * first];
  return {blend(red, 3), blend(red + 1, 3), blend(red + 2, 3)};
}

}  // namespace plait::mapping
