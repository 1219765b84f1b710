#include "undistorter.hpp"

#include <turbojpeg.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>

#include "plait/output.hpp"
#include "plugins/sinks/mapping/photographer.hpp"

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
      sources_.emplace_back((source && camera.sees(*source) ? *source : Vec2(-1, -1)).cast<float>());
    }
  }
}

void Undistorter::write_jpeg(const Image& image, const std::filesystem::path& path, int quality) const {
  // Grey images are written with three channels too, which is what splatting tools expect.
  std::vector<unsigned char> rgb(3 * sources_.size(), 0);
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].x() < 0) continue;
    const Eigen::Array3f colour = mapping::colour_at(image, sources_[i].cast<double>()) + 0.5F;
    for (int channel = 0; channel < 3; ++channel) rgb[3 * i + channel] = static_cast<unsigned char>(colour[channel]);
  }

  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  unsigned long size = tjBufSize(image.width, image.height, TJSAMP_444);
  std::string jpeg(size, '\0');
  auto* buffer = reinterpret_cast<unsigned char*>(jpeg.data());
  if (tjCompress2(encoder.get(), rgb.data(), image.width, 0, image.height, TJPF_RGB, &buffer, &size, TJSAMP_444,
                  quality, TJFLAG_NOREALLOC) != 0) {
    throw std::runtime_error(path.string() + ": " + tjGetErrorStr2(encoder.get()));
  }
  write_file(path, std::string_view(jpeg).substr(0, size));
}

}  // namespace plait::colmap
