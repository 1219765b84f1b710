#pragma once

#include <opencv2/core/mat.hpp>

#include <filesystem>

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
  Camera pinhole_;
  /// Where to look each pixel up, in cv::remap's fixed point.
  cv::Mat whole_;
  cv::Mat parts_;
};

}  // namespace plait::colmap
