#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "plugins/sources/decoding/bytes.hpp"

namespace plait::sources {

/// How a pixel's samples are laid out.
struct PixelFormat {
  enum class Kind { kGrey, kColour, kBayer, kYuv422, kYuv420 };

  Kind kind = Kind::kGrey;
  int samples = 1;  ///< In a pixel.
  int sample_bytes = 1;
  /// kColour: the places of red, green and blue in a pixel. kBayer: the column and row of red in a block of 2 × 2.
  /// kYuv422: the places of the first Y, of U and of V among the four samples of two pixels.
  /// kYuv420: the same, with U and V in a plane of their own that follows the rows of Y and has half as many.
  std::array<int, 3> places{};
};

/// From the name that ROS gives it, such as `bgr8`. Throws Damage for one that is not a camera's.
PixelFormat pixel_format_named(std::string_view name);

/// Rows of pixels that somebody else owns.
struct Pixels {
  PixelFormat format;
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t stride = 0;  ///< Bytes from one row to the next.
  Bytes data;
  bool big_endian = false;

  std::size_t row_samples() const { return width * static_cast<std::size_t>(format.samples); }
  const std::uint8_t* row(std::size_t y) const { return data.data() + y * stride; }
};

/// Throws Damage unless the size is within the limit and the data holds every row.
void check_size(const Pixels& pixels);

/// The fewest of 8, 10, 12, 14 and 16 bits that hold every 16-bit sample.
int bits_in_use(const Pixels& wide);
/// The top 8 of the low `bits` bits of each 16-bit sample.
Pixels narrowed(const Pixels& wide, int bits, Buffer& buffer);

/// These take 8-bit samples. Only rgb_of() a Bayer or YUV image loads OpenCV.
std::vector<std::uint8_t> grey_of(const Pixels& pixels);
std::vector<std::uint8_t> rgb_of(const Pixels& pixels);
/// The means of blocks of `factor` × `factor` grey or RGB pixels, `width` × `height` of them.
std::vector<std::uint8_t> block_means(const Pixels& pixels, std::size_t factor, std::size_t width, std::size_t height);

}  // namespace plait::sources
