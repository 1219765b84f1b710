#include "plugins/sources/decoding/image_decoder.hpp"

#include <fmt/core.h>
#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <numeric>

namespace plait::sources {
namespace {

const std::optional<Camera>& camera_as_recorded(const Sensor& sensor) {
  return sensor.recorded_camera ? sensor.recorded_camera : sensor.camera;
}

bool has_size(const Camera& camera, std::size_t width, std::size_t height) {
  return static_cast<std::size_t>(camera.width()) == width && static_cast<std::size_t>(camera.height()) == height;
}

Pixels packed(std::string_view format, std::size_t width, std::size_t height) {
  Pixels pixels{pixel_format_named(format), width, height, 0, {}, false};
  pixels.stride = pixels.row_samples() * pixels.format.sample_bytes;
  return pixels;
}

Damage bad_jpeg(void* decoder) { return Damage{fmt::format("its JPEG data is damaged ({})", tjGetErrorStr2(decoder))}; }

}  // namespace

ImageDecoder::ImageDecoder(const Sensor& sensor, Hints& hints, bool colour)
    : sensor_(&sensor), colour_(colour), given_bits_(hints.number("bits", 8, 16)) {}

std::size_t ImageDecoder::accept_size(std::size_t width, std::size_t height) {
  check_limit(width * height, kMaxPixels, "the image", "pixels");
  width_ = width;
  height_ = height;
  const auto& camera = camera_as_recorded(*sensor_);
  return camera && has_size(*camera, width, height) ? static_cast<std::size_t>(sensor_->shrink) : 1;
}

void ImageDecoder::check_resolution() const {
  const auto& camera = camera_as_recorded(*sensor_);
  if (!camera || has_size(*camera, width_, height_)) return;
  throw InputError(
      fmt::format("the images of sensor `{}` are {}x{}, but its `resolution` in the rig is {}x{}; give the calibration "
                  "of the images "
                  "as they were recorded, and use `shrink` to work on smaller ones",
                  sensor_->name, width_, height_, camera->width(), camera->height()));
}

std::optional<std::string> ImageDecoder::note() const {
  if (bits_seen_ == 0) return std::nullopt;
  return fmt::format("its 16-bit images use {} bits, which are scaled to 8 (hint `bits`)", bits_seen_);
}

Image ImageDecoder::blank(std::size_t factor) const {
  Image image;
  image.width = static_cast<int>(width_ / factor);
  image.height = static_cast<int>(height_ / factor);
  return image;
}

/// Grey or RGB pixels, which are `already` times smaller than recorded, at `factor` times smaller.
std::vector<std::uint8_t> ImageDecoder::reduced(Pixels pixels, std::size_t factor, std::size_t already) const {
  if (factor != already) return block_means(pixels, factor / already, width_ / factor, height_ / factor);
  pixels.width = width_ / factor * pixels.format.samples;
  pixels.height = height_ / factor;
  pixels.format = {};
  return grey_of(pixels);
}

Image ImageDecoder::from_pixels(Pixels pixels) {
  check_size(pixels);
  const std::size_t factor = accept_size(pixels.width, pixels.height);
  if (pixels.format.sample_bytes == 2) {
    if (!given_bits_ && bits_seen_ < 16) bits_seen_ = std::max(bits_seen_, bits_in_use(pixels));
    pixels = narrowed(pixels, static_cast<int>(given_bits_.value_or(bits_seen_)), narrow_);
  }
  const auto shrunk = [&](std::vector<std::uint8_t> samples, std::string_view format) {
    if (factor == 1) return samples;
    Pixels full = packed(format, width_, height_);
    full.data = samples;
    return reduced(full, factor, 1);
  };
  Image image = blank(factor);
  const bool is_grey = pixels.format.kind == PixelFormat::Kind::kGrey;
  image.grey = is_grey ? reduced(pixels, factor, 1) : shrunk(grey_of(pixels), "mono8");
  if (colour_ && !is_grey) image.rgb = shrunk(rgb_of(pixels), "rgb8");
  return image;
}

Image ImageDecoder::from_file(Bytes file, const std::optional<PixelFormat>& mosaic) {
  if (as_text(file).starts_with("\xFF\xD8")) return from_jpeg(file, mosaic);
  if (as_text(file).starts_with("\x89PNG")) return from_png(file, mosaic);
  throw Damage("it is neither JPEG nor PNG; video and depth codecs are not read, so republish the images raw");
}

Pixels ImageDecoder::decompress_jpeg(Bytes file, std::size_t scale, bool in_colour) {
  Pixels pixels = packed(in_colour ? "rgb8" : "mono8", (width_ + scale - 1) / scale, (height_ + scale - 1) / scale);
  const auto room = decompressed_.room(pixels.stride * pixels.height);
  const int result =
      tjDecompress2(jpeg_.get(), file.data(), file.size(), room.data(), static_cast<int>(pixels.width), 0,
                    static_cast<int>(pixels.height), in_colour ? TJPF_RGB : TJPF_GRAY, TJFLAG_LIMITSCANS);
  // Many USB cameras pad their frames, which earns a warning and harms no pixel.
  const bool only_padding = result != 0 && tjGetErrorCode(jpeg_.get()) == TJERR_WARNING &&
                            std::string_view(tjGetErrorStr2(jpeg_.get())).find("extraneous") != std::string_view::npos;
  if (result != 0 && !only_padding) throw bad_jpeg(jpeg_.get());
  pixels.data = room;
  return pixels;
}

Image ImageDecoder::from_jpeg(Bytes file, const std::optional<PixelFormat>& mosaic) {
  if (!jpeg_) jpeg_.reset(tjInitDecompress(), tjDestroy);
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int space = 0;
  tjDecompressHeader3(jpeg_.get(), file.data(), file.size(), &width, &height, &subsampling, &space);
  if (width < 2 || height < 2) throw bad_jpeg(jpeg_.get());
  const std::size_t factor = accept_size(width, height);
  if (mosaic && space == TJCS_GRAY) {
    Pixels pixels = decompress_jpeg(file, 1, false);
    pixels.format = *mosaic;
    pixels.format.sample_bytes = 1;
    return from_pixels(pixels);
  }
  // The decoder itself shrinks by 2, 4 or 8, for less than the cost of the full size. It picks that factor from the
  // size asked for, which is unambiguous from 8 pixels up.
  const std::size_t scale = std::max(width, height) >= 8 ? std::gcd<std::size_t>(factor, 8) : 1;
  Image image = blank(factor);
  image.grey = reduced(decompress_jpeg(file, scale, false), factor, scale);
  if (colour_ && space != TJCS_GRAY) image.rgb = reduced(decompress_jpeg(file, scale, true), factor, scale);
  return image;
}

Image ImageDecoder::from_png(Bytes file, const std::optional<PixelFormat>& mosaic) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_imagep)> cleanup(&png, png_image_free);
  const auto check = [&](int succeeded) {
    if (succeeded == 0) throw Damage(fmt::format("its PNG data is damaged ({})", png.message));
  };
  check(png_image_begin_read_from_memory(&png, file.data(), file.size()));
  accept_size(png.width, png.height);
  // Keeping the file's own depth and colours spares the samples any conversion.
  png.format &= PNG_FORMAT_FLAG_COLOR | PNG_FORMAT_FLAG_LINEAR;
  const bool in_colour = (png.format & PNG_FORMAT_FLAG_COLOR) != 0;
  const int bits = (png.format & PNG_FORMAT_FLAG_LINEAR) != 0 ? 16 : 8;
  Pixels pixels = packed(fmt::format("{}{}", in_colour ? "rgb" : "mono", bits), png.width, png.height);
  const auto room = decompressed_.room(pixels.stride * pixels.height);
  const png_color black{};
  check(png_image_finish_read(&png, &black, room.data(), 0, nullptr));
  pixels.data = room;
  if (mosaic && !in_colour) pixels.format = {mosaic->kind, 1, bits / 8, mosaic->places};
  return from_pixels(pixels);
}

}  // namespace plait::sources
