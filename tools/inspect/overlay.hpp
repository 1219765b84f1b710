#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>

#include "plait/messages.hpp"
#include "plait/rig.hpp"

namespace plait::inspect {

/// A PNG file's bytes, with points in the camera's frame from red when near to blue when far. The image is enlarged by
/// a whole factor if `room` pixels allow it.
std::string draw_points(const Image& image, std::span<const Vec3> points, const Camera& camera, int room);

/// Draws a LiDAR's points over a camera's image. It makes up for no motion, so it picks the stillest moment it sees.
class Overlay {
 public:
  /// The sensors outlive it.
  Overlay(const Sensor& lidar, const Sensor& camera) : lidar_(&lidar), camera_(&camera) {}

  void see(const Message& message);

  /// Whether it has seen a scan and an image of the same time.
  bool ready() const { return scan_ != nullptr; }
  std::string png() const;

 private:
  void consider(const std::shared_ptr<const Scan>& scan);

  const Sensor* lidar_;
  const Sensor* camera_;
  std::deque<std::shared_ptr<const Image>> recent_images_;
  Vec3 rate_ = Vec3::Zero();  ///< The gyroscope's, smoothed.
  double least_rate_ = 0;
  std::shared_ptr<const Scan> scan_;
  std::shared_ptr<const Image> image_;
};

}  // namespace plait::inspect
