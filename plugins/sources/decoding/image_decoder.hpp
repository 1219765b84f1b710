#pragma once

#include <memory>
#include <optional>
#include <string>

#include "plait/messages.hpp"
#include "plait/rig.hpp"
#include "plugins/sources/decoding/hints.hpp"
#include "plugins/sources/decoding/pixels.hpp"

namespace plait::sources {

/// Makes one camera's Images: grey, in colour too if that is wanted, and shrunk as the rig says. The grey values do not
/// depend on whether colour is wanted. An image of another size than the camera's is left as large as it is.
class ImageDecoder {
 public:
  ImageDecoder(const Sensor& sensor, Hints& hints, bool colour);

  /// These throw Damage.
  Image from_pixels(Pixels pixels);
  /// From a JPEG or PNG file's bytes. `mosaic` is the Bayer pattern that a file of one channel holds, if any.
  Image from_file(Bytes file, const std::optional<PixelFormat>& mosaic = std::nullopt);

  /// Throws an InputError unless the latest image was recorded at the camera's resolution.
  void check_resolution() const;
  /// How 16-bit samples were scaled, if there were any.
  std::optional<std::string> note() const;

 private:
  /// Notes an image's size, and returns the factor to shrink it by.
  std::size_t accept_size(std::size_t width, std::size_t height);
  std::vector<std::uint8_t> reduced(Pixels pixels, std::size_t factor, std::size_t already) const;
  Image from_jpeg(Bytes file, const std::optional<PixelFormat>& mosaic);
  Image from_png(Bytes file, const std::optional<PixelFormat>& mosaic);
  Pixels decompress_jpeg(Bytes file, std::size_t scale, bool in_colour);
  Image blank(std::size_t factor) const;

  const Sensor* sensor_;
  bool colour_;
  std::optional<double> given_bits_;
  int bits_seen_ = 0;
  std::size_t width_ = 0;  ///< Of the latest image, as recorded.
  std::size_t height_ = 0;
  std::shared_ptr<void> jpeg_;
  Buffer decompressed_;
  Buffer narrow_;
};

}  // namespace plait::sources
