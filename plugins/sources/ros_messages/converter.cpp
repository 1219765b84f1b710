#include "plugins/sources/ros_messages/converter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "plait/preparation.hpp"
#include "plugins/sources/decoding/axes.hpp"
#include "plugins/sources/decoding/image_decoder.hpp"
#include "plugins/sources/decoding/raw_packets.hpp"
#include "plugins/sources/ros_messages/definition.hpp"
#include "plugins/sources/ros_messages/point_times.hpp"

namespace plait::sources {
namespace {

/// Studies messages by converting a number of them.
class PlainConverter : public Converter {
 public:
  explicit PlainConverter(int to_study) : to_study_(to_study) {}

  Wish study(Wire& wire, std::optional<Stamp> /*age*/) final {
    convert(wire, {});
    return --to_study_ > 0 ? Wish::kNext : Wish::kNone;
  }

 private:
  int to_study_;
};

class ImuConverter final : public PlainConverter {
 public:
  explicit ImuConverter(Hints& hints) : PlainConverter(5) {
    const std::string axes = hints.text("axes").value_or("x y z");
    rate_axes_ = axes_named(axes);
    force_axes_ = axes_named(hints.text("accelerometer_axes").value_or(axes));
    add_gravity_ = hints.choice("gravity", {"included", "removed"}) == 1;
  }

  Data convert(Wire& wire, const Arrival& arrival) override {
    const auto vector = [&] { return Vec3{wire.read<double>(), wire.read<double>(), wire.read<double>()}; };
    const auto skip_covariance = [&] { wire.bytes(9 * sizeof(double)); };
    const Stamp stamp = wire.header().stamp;
    Eigen::Quaterniond orientation;
    orientation.vec() = vector();
    orientation.w() = wire.read<double>();
    const bool has_orientation = wire.read<double>() != -1 && std::abs(orientation.norm() - 1) < 0.01;
    wire.bytes(8 * sizeof(double));
    const Vec3 rate = vector();
    skip_covariance();
    Vec3 force = vector();
    if (add_gravity_ && !has_orientation)
      throw Damage("it has no orientation, which the hint `gravity: removed` needs");
    if (add_gravity_) force += orientation.normalized().conjugate() * Vec3(0, 0, kStandardGravity);
    return ImuSample{arrival.or_stamp(stamp), rate_axes_ * rate, force_axes_ * force};
  }

 private:
  Mat3 rate_axes_;
  Mat3 force_axes_;
  bool add_gravity_;
};

class CloudConverter final : public Converter {
 public:
  CloudConverter(Hints& hints, Cloud (*read)(Wire&))
      : read_(read),
        times_(hints),
        axes_(axes_named(hints.text("axes").value_or("x y z")).cast<float>()),
        min_range_(static_cast<float>(hints.number("min_range", 0, 1000).value_or(0))) {}

  Wish study(Wire& wire, std::optional<Stamp> age) override {
    const Cloud cloud = read_(wire);
    std::vector<LidarPoint> returns = numbered_returns(cloud);
    for (const LidarPoint& point : returns) nearest_ = std::min(nearest_, point.position.norm());
    return times_.study(cloud, std::move(returns), age);
  }

  void decide() override {
    constexpr float kBeyondReach = 200;
    note_ = times_.decide();
    if (nearest_ < kBeyondReach) return;
    note_ += fmt::format(
        ". Its nearest point is {:.0f} m away: the points must be in metres and in the LiDAR's own frame, not in a "
        "map's",
        nearest_);
  }
  std::optional<std::string> note() const override { return note_; }
  Stamp lag() const override { return times_.lag(); }

  Data convert(Wire& wire, const Arrival& arrival) override {
    auto scan = std::make_shared<Scan>(times_.scan_of(read_(wire)));
    scan->stamp += arrival.or_stamp(scan->end()) - scan->end();
    if (!axes_.isIdentity(0)) {
      for (LidarPoint& point : scan->points) point.position = axes_ * point.position;
    }
    const Preparation preparation;
    const auto is_near = [&](const LidarPoint& point) { return point.position.norm() < min_range_; };
    if (min_range_ > 0 && std::erase_if(scan->points, is_near) > 0) sort_by_time(*scan);
    return scan;
  }

 private:
  Cloud (*read_)(Wire&);
  PointTimes times_;
  Eigen::Matrix3f axes_;
  float min_range_;
  float nearest_ = std::numeric_limits<float>::max();
  std::string note_;
};

class CameraConverter final : public PlainConverter {
 public:
  CameraConverter(const Sensor& sensor, Hints& hints, bool compressed, bool colour)
      : PlainConverter(2), images_(sensor, hints, colour), compressed_(compressed) {}

  void decide() override { images_.check_resolution(); }
  std::optional<std::string> note() const override { return images_.note(); }

  Data convert(Wire& wire, const Arrival& arrival) override {
    const Stamp stamp = wire.header().stamp;
    auto image = std::make_shared<Image>(compressed_ ? read_compressed(wire) : read_raw(wire));
    image->stamp = arrival.or_stamp(stamp);
    return image;
  }

 private:
  Image read_raw(Wire& wire) {
    Pixels pixels;
    pixels.height = wire.read<std::uint32_t>();
    pixels.width = wire.read<std::uint32_t>();
    pixels.format = pixel_format_named(wire.text());
    pixels.big_endian = wire.read<std::uint8_t>() != 0;
    pixels.stride = wire.read<std::uint32_t>();
    pixels.data = wire.counted_bytes();
    return images_.from_pixels(pixels);
  }

  /// The format is free text such as `jpg` or `bayer_rggb8; png compressed`, so the data tells the codec. A last word
  /// such as `mono8` is what the image was converted to before it was compressed.
  Image read_compressed(Wire& wire) {
    const std::string_view format = wire.text();
    std::optional<PixelFormat> mosaic;
    if (format.starts_with("bayer_") && format.find("compressed mono") == std::string_view::npos)
      mosaic = pixel_format_named(format.substr(0, format.find_first_of("; ")));
    return images_.from_file(wire.counted_bytes(), mosaic);
  }

  ImageDecoder images_;
  bool compressed_;
};

class RecordConverter final : public PlainConverter {
 public:
  explicit RecordConverter(Definition definition) : PlainConverter(5), definition_(std::move(definition)) {}

  Header header_of(Wire& wire) const override { return {definition_.read(wire).stamp, {}}; }

  Data convert(Wire& wire, const Arrival& arrival) override {
    auto record = std::make_shared<Record>(definition_.read(wire));
    record->stamp = record->stamp == 0 ? arrival.time : arrival.or_stamp(record->stamp);
    return record;
  }

 private:
  Definition definition_;
};

bool is_livox_custom(std::string_view type) { return type.starts_with("livox") && type.ends_with("/CustomMsg"); }

[[noreturn]] void refuse_type(const Sensor& sensor, const std::string& type) {
  if (sensor.type != kCamera && holds_raw_packets(type)) {
    throw InputError(fmt::format("it holds raw packets ({}), not point clouds: {}", type, kPacketAdvice));
  }
  const char* wanted = "sensor_msgs/Imu";
  if (sensor.type == kLidar) wanted = "sensor_msgs/PointCloud2 or Livox's CustomMsg";
  if (sensor.type == kCamera) wanted = "sensor_msgs/Image or sensor_msgs/CompressedImage";
  throw InputError(fmt::format("it holds {}, but a sensor of type `{}` needs {}", type, sensor.type, wanted));
}

}  // namespace

std::unique_ptr<Converter> make_converter(const Sensor& sensor, Hints& hints, const ros_messages::MessageType& held,
                                          bool colour) {
  const std::string type = plain_type_name(held.name);
  if (sensor.type == kImu || sensor.type == kLidar || sensor.type == kCamera) {
    if (ros_messages::sensor_type_of(type) != sensor.type) refuse_type(sensor, type);
    if (sensor.type == kImu) return std::make_unique<ImuConverter>(hints);
    if (sensor.type == kCamera)
      return std::make_unique<CameraConverter>(sensor, hints, type != "sensor_msgs/Image", colour);
    return std::make_unique<CloudConverter>(hints, is_livox_custom(type) ? read_livox_custom : read_point_cloud2);
  }
  const std::string text = held.definition.empty() ? built_in_definition(type) : std::string(held.definition);
  if (text.empty()) {
    throw InputError(fmt::format(
        "the recording has no .msg definition of {}; record it as MCAP or with ROS 2 Iron or later, which store one",
        type));
  }
  return std::make_unique<RecordConverter>(Definition(type, text, held.format));
}

}  // namespace plait::sources

std::string_view plait::ros_messages::sensor_type_of(std::string_view message_type) {
  const std::string type = plain_type_name(message_type);
  if (type == "sensor_msgs/Imu") return kImu;
  if (type == "sensor_msgs/PointCloud2" || sources::is_livox_custom(type)) return kLidar;
  if (type == "sensor_msgs/Image" || type == "sensor_msgs/CompressedImage") return kCamera;
  return {};
}
