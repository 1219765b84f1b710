#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "plait/geometry.hpp"

namespace plait {

inline constexpr double kStandardGravity = 9.80665;

struct ImuSample {
  Stamp stamp = 0;
  Vec3 angular_rate = Vec3::Zero();    ///< rad/s, once it is in a frame.
  Vec3 specific_force = Vec3::Zero();  ///< m/s², once it is in a frame.
};

struct LidarPoint {
  Eigen::Vector3f position;  ///< In the sensor's frame at the point's own time.
  float intensity = 0;
  std::int32_t offset = 0;  ///< Nanoseconds after the scan's stamp.
};

/// One sweep. Its points are finite and in time order: sort_by_time() sees to the order.
struct Scan {
  Stamp stamp = 0;  ///< The time of the first point.
  std::vector<LidarPoint> points;

  Stamp end() const { return points.empty() ? stamp : stamp + points.back().offset; }
};

/// Puts the points in time order, keeping the order of equals, and moves the stamp to the first of them.
void sort_by_time(Scan& scan);

struct Image {
  Stamp stamp = 0;
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> grey;  ///< Row by row, with no padding.
  std::vector<std::uint8_t> rgb;   ///< Three bytes a pixel; empty unless a node asked for colour and there is some.
};

/// A message of a type that the host does not know. A field's name is its path: `twist.linear.x`, `ranges[2].id`.
struct Record {
  Stamp stamp = 0;
  std::string type;  ///< As in `nav_msgs/Odometry`.
  std::map<std::string, std::variant<double, std::string>, std::less<>> fields;

  bool has(std::string_view field) const { return fields.contains(field); }
  /// These throw an InputError that lists the fields there are.
  double number(std::string_view field) const;
  const std::string& text(std::string_view field) const;
  /// The numbers `field.x`, `field.y` and `field.z`.
  Vec3 vector(std::string_view field) const;
};

/// What a source yields. Stamps are on the sensor's own clock.
struct Message {
  int sensor = 0;  ///< Sensor::index.
  std::variant<ImuSample, std::shared_ptr<const Scan>, std::shared_ptr<const Image>, std::shared_ptr<const Record>>
      data;

  Stamp stamp() const;
};

}  // namespace plait
