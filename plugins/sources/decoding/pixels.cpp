#include "plugins/sources/decoding/pixels.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <functional>
#include <optional>
#include <utility>

#include "plait/preparation.hpp"
#include "plait/support/vision/halve.hpp"
#include "plugins/sources/colour/colour.hpp"

namespace plait::sources {
namespace {

using Kind = PixelFormat::Kind;
using Sample = std::uint8_t;

/// By name without the number of bits.
constexpr std::array<std::pair<std::string_view, PixelFormat>, 9> kFormats{{
    {"mono", {Kind::kGrey, 1, 1, {}}},
    {"rgb", {Kind::kColour, 3, 1, {0, 1, 2}}},
    {"bgr", {Kind::kColour, 3, 1, {2, 1, 0}}},
    {"rgba", {Kind::kColour, 4, 1, {0, 1, 2}}},
    {"bgra", {Kind::kColour, 4, 1, {2, 1, 0}}},
    {"bayer_rggb", {Kind::kBayer, 1, 1, {0, 0}}},
    {"bayer_grbg", {Kind::kBayer, 1, 1, {1, 0}}},
    {"bayer_gbrg", {Kind::kBayer, 1, 1, {0, 1}}},
    {"bayer_bggr", {Kind::kBayer, 1, 1, {1, 1}}},
}};

/// OpenCV's names, with OpenCV's order of colours.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kAliases{
    {{"8UC1", "mono8"}, {"8UC3", "bgr8"}, {"8UC4", "bgra8"}, {"16UC1", "mono16"}, {"16UC3", "bgr16"}}};

unsigned wide_sample(const Sample* row, std::size_t index, bool big_endian) {
  const auto sample = load<std::uint16_t>(row + 2 * index);
  return big_endian ? static_cast<std::uint16_t>(sample << 8 | sample >> 8) : sample;
}

/// The neighbours of a row or column. Mirroring at the border keeps the colours of a Bayer pattern.
std::size_t before(std::size_t index) { return index == 0 ? 1 : index - 1; }
std::size_t after(std::size_t index, std::size_t count) { return index + 1 == count ? index - 1 : index + 1; }

/// ITU-R BT.601, as in JPEG.
template <std::size_t kSamples>
void luma_row(const Pixels& pixels, std::size_t y, Sample* __restrict out) {
  const Sample* row = pixels.row(y);
  const bool red_first = pixels.format.places[0] == 0;
  const std::uint16_t first = red_first ? 77 : 29;
  const std::uint16_t third = red_first ? 29 : 77;
  for (std::size_t x = 0, width = pixels.width; x < width; ++x) {
    const Sample* pixel = row + kSamples * x;
    out[x] = static_cast<Sample>((first * pixel[0] + 150 * pixel[1] + third * pixel[2] + 128) >> 8);
  }
}

template <std::size_t kSamples>
void rgb_row(const Pixels& pixels, std::size_t y, Sample* __restrict out) {
  const Sample* pixel = pixels.row(y);
  const auto [red, green, blue] = pixels.format.places;
  for (const Sample* end = out + 3 * pixels.width; out != end; pixel += kSamples) {
    *out++ = pixel[red];
    *out++ = pixel[green];
    *out++ = pixel[blue];
  }
}

/// The 3 × 3 binomial filter gives (R + 2G + B) / 4 at every pixel of any Bayer pattern, and shifts nothing.
void bayer_grey_row(const Pixels& pixels, std::size_t y, Sample* __restrict out) {
  const Sample* above = pixels.row(before(y));
  const Sample* row = pixels.row(y);
  const Sample* below = pixels.row(after(y, pixels.height));
  const auto column = [&](std::size_t x) { return above[x] + 2 * row[x] + below[x]; };
  const auto filter = [&](std::size_t left, std::size_t x, std::size_t right) {
    out[x] = static_cast<Sample>((column(left) + 2 * column(x) + column(right) + 8) >> 4);
  };
  const std::size_t last = pixels.width - 1;
  filter(1, 0, 1);
  for (std::size_t x = 1; x < last; ++x) filter(x - 1, x, x + 1);
  filter(last - 1, last, last - 1);
}

/// The module lies beside libplait, and is never unloaded.
decltype(&plait_fill_rgb) load_colour_module() {
  Dl_info host{};
  dladdr(reinterpret_cast<void*>(&Preparation::seconds), &host);
  const std::filesystem::path file = std::filesystem::path(host.dli_fname).replace_filename("libplait_colour.so");
  void* const library = dlopen(file.c_str(), RTLD_NOW);
  void* const entry = library == nullptr ? nullptr : dlsym(library, "plait_fill_rgb");
  if (entry == nullptr) {
    throw InputError(fmt::format(
        "the colours of Bayer and YUV images need OpenCV, which cannot be loaded ({}); install libopencv-imgproc-dev, "
        "and run cmake and the build again",
        dlerror()));
  }
  return reinterpret_cast<decltype(&plait_fill_rgb)>(entry);
}

}  // namespace

PixelFormat pixel_format_named(std::string_view name) {
  if (name == "yuv422" || name == "uyvy") return {Kind::kYuv422, 2, 1, {1, 0, 2}};
  if (name == "yuv422_yuy2" || name == "yuyv") return {Kind::kYuv422, 2, 1, {0, 1, 3}};
  if (name == "nv12") return {Kind::kYuv420, 1, 1, {0, 0, 1}};
  if (name == "nv21") return {Kind::kYuv420, 1, 1, {0, 1, 0}};
  for (const auto& [alias, meaning] : kAliases) {
    if (name == alias) name = meaning;
  }
  for (auto [stem, format] : kFormats) {
    if (!name.starts_with(stem)) continue;
    const std::string_view bits = name.substr(stem.size());
    format.sample_bytes = bits == "16" ? 2 : 1;
    if (bits == "8" || bits == "16") return format;
  }
  throw Damage(
      fmt::format("its encoding `{}` cannot be read; use mono, rgb, bgr, rgba, bgra or bayer in 8 or 16 bits, or "
                  "yuv422, nv12 or nv21",
                  name.substr(0, 40)));
}

void check_size(const Pixels& pixels) {
  check_limit(pixels.width * pixels.height, kMaxPixels, "the image", "pixels");
  const std::size_t row_bytes = pixels.row_samples() * pixels.format.sample_bytes;
  const bool planar = pixels.format.kind == Kind::kYuv420;
  const bool splits_a_pair =
      (planar && pixels.height % 2 != 0) || ((planar || pixels.format.kind == Kind::kYuv422) && pixels.width % 2 != 0);
  const std::size_t rows = planar ? pixels.height / 2 * 3 : pixels.height;
  if (pixels.width < 2 || pixels.height < 2 || splits_a_pair || pixels.stride < row_bytes ||
      pixels.data.size() < (rows - 1) * pixels.stride + row_bytes) {
    throw Damage(fmt::format("{} bytes in rows of {} make no image of {}x{} pixels", pixels.data.size(), pixels.stride,
                             pixels.width, pixels.height));
  }
}

int bits_in_use(const Pixels& wide) {
  unsigned used = 0xFF;
  for (std::size_t y = 0; y < wide.height; ++y) {
    for (std::size_t i = 0; i < wide.row_samples(); ++i) used |= wide_sample(wide.row(y), i, wide.big_endian);
  }
  return static_cast<int>(std::bit_width(used) + 1) / 2 * 2;
}

Pixels narrowed(const Pixels& wide, int bits, Buffer& buffer) {
  Pixels narrow = wide;
  narrow.format.sample_bytes = 1;
  narrow.stride = wide.row_samples();
  const auto room = buffer.room(narrow.stride * wide.height);
  narrow.data = room;
  const bool big_endian = wide.big_endian;
  for (std::size_t y = 0; y < wide.height; ++y) {
    const Sample* row = wide.row(y);
    Sample* out = &room[y * narrow.stride];
    for (std::size_t i = 0, count = narrow.stride; i < count; ++i) {
      out[i] = static_cast<Sample>(std::min(wide_sample(row, i, big_endian) >> (bits - 8), 255U));
    }
  }
  return narrow;
}

std::vector<Sample> grey_of(const Pixels& pixels) {
  const Kind kind = pixels.format.kind;
  const std::size_t width = pixels.width;
  if (kind == Kind::kGrey && pixels.stride == width) return {pixels.row(0), pixels.row(pixels.height)};
  std::optional<Preparation> preparation;
  if (kind != Kind::kGrey) preparation.emplace();  // Copying grey rows is only decoding.
  std::vector<Sample> grey(width * pixels.height);
  for (std::size_t y = 0; y < pixels.height; ++y) {
    Sample* out = &grey[y * width];
    if (kind == Kind::kColour) {
      (pixels.format.samples == 3 ? luma_row<3> : luma_row<4>)(pixels, y, out);
    } else if (kind == Kind::kBayer) {
      bayer_grey_row(pixels, y, out);
    } else if (kind == Kind::kYuv422) {
      const Sample* luma = pixels.row(y) + pixels.format.places[0];
      for (std::size_t x = 0; x < width; ++x) out[x] = luma[2 * x];
    } else {
      std::copy_n(pixels.row(y), width, out);
    }
  }
  return grey;
}

std::vector<Sample> rgb_of(const Pixels& pixels) {
  std::vector<Sample> rgb(3 * pixels.width * pixels.height);
  if (pixels.format.kind != Kind::kColour) {
    static const auto fill_rgb = load_colour_module();
    fill_rgb(pixels, rgb.data());
    return rgb;
  }
  for (std::size_t y = 0; y < pixels.height; ++y) {
    (pixels.format.samples == 3 ? rgb_row<3> : rgb_row<4>)(pixels, y, &rgb[3 * y * pixels.width]);
  }
  return rgb;
}

std::vector<Sample> block_means(const Pixels& pixels, std::size_t factor, std::size_t width, std::size_t height) {
  const Preparation preparation;
  const auto samples = static_cast<std::size_t>(pixels.format.samples);
  std::vector<Sample> means(width * height * samples);
  std::vector<std::uint32_t> columns(width * factor * samples);
  const auto area = static_cast<std::uint32_t>(factor * factor);
  for (std::size_t y = 0; y < height; ++y) {
    Sample* out = &means[y * width * samples];
    if (factor == 2) {
      (samples == 1 ? vision::halve_row<1> : vision::halve_row<3>)(pixels.row(2 * y), pixels.row(2 * y + 1), width,
                                                                   out);
      continue;
    }
    std::ranges::fill(columns, 0);
    for (std::size_t down = 0; down < factor; ++down) {
      std::transform(columns.begin(), columns.end(), pixels.row(y * factor + down), columns.begin(), std::plus());
    }
    for (std::size_t x = 0; x < width; ++x) {
      for (std::size_t sample = 0; sample < samples; ++sample) {
        std::uint32_t sum = area / 2;
        for (std::size_t across = 0; across < factor; ++across)
          sum += columns[(x * factor + across) * samples + sample];
        *out++ = static_cast<Sample>(sum / area);
      }
    }
  }
  return means;
}

}  // namespace plait::sources
