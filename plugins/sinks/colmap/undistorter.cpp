#include "undistorter.hpp"

#include <turbojpeg.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>

#include "plait/output.hpp"

namespace plait::colmap {
namespace {

Vec2 centre_of(const Camera& camera) { return Vec2(camera.width() - 1, camera.height() - 1) / 2; }

/// The camera's pixel that shows what a centred pinhole's pixel does.
std::optional<Vec2> source_of(const Camera& camera, double focal_length, const Vec2& pixel) {
  const Vec2 offset = pixel - centre_of(camera);
  return camera.project({offset.x(), offset.y(), focal_length});
}

bool fills_border(const Camera& camera, double focal_length) {
  const Vec2 last = 2 * centre_of(camera);
  for (int step = 0; step <= 32; ++step) {
    const Vec2 along = last * step / 32;
    for (const Vec2& pixel :
         {Vec2(along.x(), 0), Vec2(along.x(), last.y()), Vec2(0, along.y()), Vec2(last.x(), along.y())}) {
      const std::optional<Vec2> source = source_of(camera, focal_length, pixel);
      if (!source || source->minCoeff() < 0.5 || (last - *source).minCoeff() < 0.5) return false;
    }
  }
  return true;
}

Camera pinhole_for(const Camera& camera, double max_view) {
  double focal = camera.width() / (2 * std::tan(max_view / 2));
  while (!fills_border(camera, focal) && focal < 4 * camera.focal_length()) focal *= 1.002;
  const Vec2 centre = centre_of(camera);
  return Camera({Camera::Model::kRadtan, camera.width(), camera.height(), {focal, focal, centre.x(), centre.y()}, {}});
}

}  // namespace

Undistorter::Undistorter(const Camera& camera, double max_view) : pinhole_(pinhole_for(camera, max_view)) {
  for (int y = 0; y < camera.height(); ++y) {
    for (int x = 0; x < camera.width(); ++x) {
      const std::optional<Vec2> source = source_of(camera, pinhole_.focal_length(), Vec2(x, y));
      Source& added = sources_.emplace_back();
      if (!source || !camera.sees(*source)) continue;
      const Eigen::Vector2i corner = source->cast<int>();
      const Vec2 part = (256 * (*source - corner.cast<double>())).array().round();
      added = {corner.y() * camera.width() + corner.x(), static_cast<std::uint16_t>(part.x()),
               static_cast<std::uint16_t>(part.y())};
    }
  }
}

template <std::size_t Channels>
std::vector<std::uint8_t> Undistorter::redraw(const std::vector<std::uint8_t>& pixels) const {
  std::vector<std::uint8_t> rgb(3 * sources_.size(), 0);
  const std::uint8_t* const upper = pixels.data();
  const std::uint8_t* const lower = upper + Channels * pinhole_.width();
  std::uint8_t* pixel = rgb.data();
  for (const Source source : sources_) {
    for (std::size_t channel = 0; channel < Channels && source.first >= 0; ++channel) {
      const std::size_t at = Channels * source.first + channel;
      const int top = 256 * upper[at] + source.across * (upper[at + Channels] - upper[at]);
      const int bottom = 256 * lower[at] + source.across * (lower[at + Channels] - lower[at]);
      std::fill_n(pixel + channel, 3 / Channels, (256 * top + source.down * (bottom - top) + 32768) >> 16);
    }
    pixel += 3;
  }
  return rgb;
}

void Undistorter::write_jpeg(const Image& image, const std::filesystem::path& path, int quality) const {
  // Grey images are written with three channels too, which is what splatting tools expect. Their chroma is flat.
  const bool is_grey = image.rgb.empty();
  const std::vector<std::uint8_t> rgb = is_grey ? redraw<1>(image.grey) : redraw<3>(image.rgb);
  const int sampling = is_grey ? TJSAMP_420 : TJSAMP_444;

  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  unsigned long size = tjBufSize(image.width, image.height, sampling);
  std::string jpeg(size, '\0');
  auto* buffer = reinterpret_cast<unsigned char*>(jpeg.data());
  if (tjCompress2(encoder.get(), rgb.data(), image.width, 0, image.height, TJPF_RGB, &buffer, &size, sampling, quality,
                  TJFLAG_NOREALLOC) != 0) {
    throw std::runtime_error(path.string() + ": " + tjGetErrorStr2(encoder.get()));
  }
  write_file(path, std::string_view(jpeg).substr(0, size));
}

}  // namespace plait::colmap
