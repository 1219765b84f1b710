#include "undistorter.hpp"

#include <turbojpeg.h>
#include <opencv2/imgproc.hpp>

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
  cv::Mat2f sources(camera.height(), camera.width(), cv::Vec2f(-10, -10));
  for (int y = 0; y < camera.height(); ++y) {
    for (int x = 0; x < camera.width(); ++x) {
      const std::optional<Vec2> source = source_of(camera, pinhole_.focal_length(), Vec2(x, y));
      if (source && camera.sees(*source)) sources(y, x) = cv::Vec2d(source->x(), source->y());
    }
  }
  cv::convertMaps(sources, cv::noArray(), whole_, parts_, CV_16SC2);
}

void Undistorter::write_jpeg(const Image& image, const std::filesystem::path& path, int quality) const {
  // Grey images are written with three channels too, which is what splatting tools expect. Their chroma is flat.
  const bool is_grey = image.rgb.empty();
  const cv::Mat recorded = cv::Mat(is_grey ? image.grey : image.rgb).reshape(is_grey ? 1 : 3, image.height);
  cv::Mat rgb;
  cv::remap(recorded, rgb, whole_, parts_, cv::INTER_LINEAR);
  if (is_grey) cv::cvtColor(rgb, rgb, cv::COLOR_GRAY2RGB);
  const int sampling = is_grey ? TJSAMP_420 : TJSAMP_444;

  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  unsigned long size = tjBufSize(image.width, image.height, sampling);
  std::string jpeg(size, '\0');
  auto* buffer = reinterpret_cast<unsigned char*>(jpeg.data());
  if (tjCompress2(encoder.get(), rgb.data, image.width, 0, image.height, TJPF_RGB, &buffer, &size, sampling, quality,
                  TJFLAG_NOREALLOC) != 0) {
    throw std::runtime_error(path.string() + ": " + tjGetErrorStr2(encoder.get()));
  }
  write_file(path, std::string_view(jpeg).substr(0, size));
}

}  // namespace plait::colmap
