#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "plait/camera.hpp"
#include "plait/messages.hpp"

namespace plait::colmap {

/// Redraws a camera's images as an ideal pinhole camera of the same size, at the same place, would have taken them.
class Undistorter {
 public:
  /// The pinhole's view is the widest that leaves no border empty, and at most `max_view` radians across.
  Undistorter(const Camera& camera, double max_view);

  /// Its principal point is the image's centre, as tools for Gaussian splatting assume.
  const Camera& pinhole() const { return pinhole_; }
  /// Masked pixels come out black.
  void write_jpeg(const Image& image, const std::filesystem::path& path, int quality) const;

 private:
  /// Where to look a pixel up.
  struct Source {
    std::int32_t first = -1;   ///< The upper left of four pixels; negative if it is masked.
    std::uint16_t across = 0;  ///< In 256ths of a pixel.
    std::uint16_t down = 0;
  };

  /// Three bytes a pixel, from `Channels` bytes a pixel.
  template <std::size_t Channels>
  std::vector<std::uint8_t> redraw(const std::vector<std::uint8_t>& pixels) const;

  Camera pinhole_;
  std::vector<Source> sources_;
};

}  // namespace plait::colmap
