#include "plait/support/vision/depth_image.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace plait::vision {

DepthImage::DepthImage(const Camera& camera, int cell_size)
    : camera_(&camera),
      cell_size_(cell_size),
      columns_((camera.width() + cell_size - 1) / cell_size),
      rows_((camera.height() + cell_size - 1) / cell_size),
      first_(static_cast<std::size_t>(cells()), kNone) {
  // The slack is for the turn during a scan, and for parallax.
  constexpr double kSlack = 0.2;
  double angle = 0;
  while (angle < 3 && camera.faces({std::sin(angle), 0, std::cos(angle)})) angle += 0.02;
  min_cosine_ = std::cos(std::min(angle + kSlack, std::numbers::pi));
}

void DepthImage::project(const Estimate& estimate, const Pose& T_world_camera, std::size_t max_points) {
  returns_.clear();
  next_.clear();
  std::ranges::fill(first_, kNone);
  const std::vector<const Sensor*> lidars = estimate.rig().of_type(kLidar);
  for (const Sensor* lidar : lidars) {
    const std::size_t share = std::max<std::size_t>(1, max_points / lidars.size());
    const Mat3 R_world_lidar = estimate.navigation().pose.R * estimate.mounting(*lidar).R;
    deskew(
        estimate, *lidar,
        {.max_points = share, .axis = R_world_lidar.transpose() * T_world_camera.R.col(2), .min_cosine = min_cosine_},
        scan_);
    add_scan(T_world_camera);
  }
}

void DepthImage::add_scan(const Pose& T_world_camera) {
  const Eigen::Vector3f to_lidar = (scan_.origin - T_world_camera.p).cast<float>();
  const Mat3 R_camera_world = T_world_camera.R.transpose();
  for (const DeskewedScan::Point& point : scan_.points) {
    const Eigen::Vector3f ray = point.position + to_lidar;
    const Vec3 in_camera = R_camera_world * ray.cast<double>();
    if (!camera_->faces(in_camera)) continue;
    const std::optional<Vec2> pixel = camera_->project(in_camera);
    if (!pixel || !camera_->sees(*pixel)) continue;

    const Vec2f place = pixel->cast<float>();
    next_.push_back(std::exchange(first_[cell_of(place)], static_cast<int>(returns_.size())));
    returns_.push_back({ray, place, ray.norm()});
  }
}

float DepthImage::step(const Vec2f& pixel, float range, double radius) const {
  float largest = 0;
  const auto index = [&](double coordinate, int count) {
    return std::clamp(static_cast<int>(coordinate) / cell_size_, 0, count - 1);
  };
  for (int row = index(pixel.y() - radius, rows_); row <= index(pixel.y() + radius, rows_); ++row) {
    for (int column = index(pixel.x() - radius, columns_); column <= index(pixel.x() + radius, columns_); ++column) {
      for (int i = first_[row * columns_ + column]; i != kNone; i = next_[i]) {
        if ((returns_[i].pixel - pixel).cwiseAbs().maxCoeff() > radius) continue;
        largest = std::max(largest, std::abs(returns_[i].range - range));
      }
    }
  }
  return largest;
}

Vec2 DepthImage::centre_of(int cell) const {
  const Eigen::Vector2i place(cell % columns_, cell / columns_);
  return cell_size_ * (place.cast<double>().array() + 0.5);
}

}  // namespace plait::vision
