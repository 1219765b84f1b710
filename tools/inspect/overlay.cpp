#include "tools/inspect/overlay.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <stdexcept>

namespace plait::inspect {
namespace {

using Colour = std::array<std::uint8_t, 3>;

struct Dot {
  Vec2 pixel;
  double range = 0;
};

/// Red through yellow, green and cyan to blue.
Colour rainbow(double fraction) {
  const auto channel = [&](double centre) {
    return static_cast<std::uint8_t>(255 * std::clamp(2 - std::abs(4 * fraction - centre), 0.0, 1.0));
  };
  return {channel(0), channel(2), channel(4)};
}

/// The farthest first, so that near ones cover them.
std::vector<Dot> dots_of(std::span<const Vec3> points, const Camera& camera) {
  std::vector<Dot> dots;
  for (const Vec3& seen : points) {
    const std::optional<Vec2> pixel = camera.project(seen);
    if (pixel && camera.sees(*pixel, 1)) dots.push_back({*pixel, seen.norm()});
  }
  std::ranges::stable_sort(dots, std::greater(), &Dot::range);
  return dots;
}

std::string encode_rgb_png(const std::vector<Colour>& pixels, int width, int height) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = width;
  png.height = height;
  png.format = PNG_FORMAT_RGB;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot encode the picture: ") + &png.message[0]);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

void Overlay::see(const Message& message) {
  if (const auto* sample = std::get_if<ImuSample>(&message.data); sample != nullptr) {
    if (sample->angular_rate.allFinite()) rate_ += 0.1 * (sample->angular_rate - rate_);
  } else if (message.sensor == camera_->index) {
    recent_images_.push_back(std::get<std::shared_ptr<const Image>>(message.data));
    if (recent_images_.size() > 12) recent_images_.pop_front();
  } else if (message.sensor == lidar_->index) {
    consider(std::get<std::shared_ptr<const Scan>>(message.data));
  }
}

void Overlay::consider(const std::shared_ptr<const Scan>& scan) {
  if (recent_images_.empty() || scan->points.empty() || (ready() && rate_.norm() > 0.5 * least_rate_ - 0.005)) return;
  const Stamp middle = scan->stamp + (scan->end() - scan->stamp) / 2;
  const auto apart = [&](const std::shared_ptr<const Image>& image) {
    return std::abs(to_seconds(image->stamp - middle) - camera_->time_offset + lidar_->time_offset);
  };
  const std::shared_ptr<const Image> image = std::ranges::min(recent_images_, {}, apart);
  if (apart(image) > 0.3) return;
  least_rate_ = rate_.norm();
  scan_ = scan;
  image_ = image;
}

std::string Overlay::png() const {
  const Pose T_camera_lidar = camera_->T_imu_sensor.inverse() * lidar_->T_imu_sensor;
  std::vector<Vec3> points;
  points.reserve(scan_->points.size());
  for (const LidarPoint& point : scan_->points) points.push_back(T_camera_lidar * Vec3(point.position.cast<double>()));
  return draw_points(*image_, points, camera_->camera.value(), 1500);
}

std::string draw_points(const Image& image, std::span<const Vec3> points, const Camera& camera, int room) {
  const int zoom = std::max(1, room / std::max(image.width, image.height));
  const int width = image.width * zoom;
  const int height = image.height * zoom;
  std::vector<Colour> pixels(static_cast<std::size_t>(width) * height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) pixels[y * width + x].fill(image.grey[y / zoom * image.width + x / zoom]);
  }

  const std::vector<Dot> dots = dots_of(points, camera);
  const int side = dots.size() * 60 < pixels.size() ? 3 : 2;
  for (const Dot& dot : dots) {
    const double far = dots[dots.size() / 50].range;
    const double near = dots[dots.size() - 1 - dots.size() / 50].range;
    const Colour colour = rainbow(std::clamp(std::log(dot.range / near) / std::log(1.01 * far / near), 0.0, 1.0));
    const Eigen::Array2i corner = ((dot.pixel.array() + 0.5) * zoom - side / 2.0).round().cast<int>();
    for (int y = corner.y(); y < corner.y() + side; ++y) std::fill_n(&pixels[y * width + corner.x()], side, colour);
  }
  return encode_rgb_png(pixels, width, height);
}

}  // namespace plait::inspect
