#include "plugins/sources/ros_messages/decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <utility>

#include "plugins/sources/decoding/image_decoder.hpp"
#include "plugins/sources/decoding/raw_packets.hpp"
#include "plugins/sources/ros_messages/definition.hpp"
#include "plugins/sources/ros_messages/point_times.hpp"

namespace plait::sources {
namespace {

/// From a text such as `y -x z`, which says what the IMU reports along each of the rig's axes.
std::array<std::pair<int, double>, 3> axes_from(const std::string& text) {
  std::array<std::pair<int, double>, 3> axes{};
  std::string letters;
  double sign = 1;
  for (const char letter : text) {
    if (letter == '-') sign = -sign;
    if (std::string_view("-+, ").find(letter) != std::string_view::npos) continue;
    letters += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (letters.size() <= axes.size()) axes.at(letters.size() - 1) = {letters.back() - 'x', std::exchange(sign, 1)};
  }
  std::ranges::sort(letters);
  if (letters == "xyz") return axes;
  throw InputError(fmt::format("the hint `axes` is `{}`, but must name x, y and z once each, as in `y -x z`", text));
}

class ImuDecoder final : public Decoder {
 public:
  explicit ImuDecoder(Hints& hints) : axes_(axes_from(hints.text("axes").value_or("x y z"))) {}

  bool study(Wire& wire, std::optional<Stamp> /*age*/) override {
    decode(wire, {});
    return true;
  }

  Data decode(Wire& wire, const Arrival& arrival) override {
    const auto vector_after = [&](int skipped) {
      for (int i = 0; i < skipped; ++i) wire.read<double>();
      const Vec3 reported{wire.read<double>(), wire.read<double>(), wire.read<double>()};
      const auto along = [&](std::size_t axis) { return axes_[axis].second * reported[axes_[axis].first]; };
      return Vec3{along(0), along(1), along(2)};
    };
    // Between the vectors lie an orientation and covariances.
    return ImuSample{arrival.or_stamp(wire.header()), vector_after(4 + 9), vector_after(9)};
  }

 private:
  std::array<std::pair<int, double>, 3> axes_;
};

class CloudDecoder final : public Decoder {
 public:
  CloudDecoder(Hints& hints, Cloud (*read)(Wire&)) : read_(read), times_(hints) {}

  bool study(Wire& wire, std::optional<Stamp> age) override {
    const Cloud cloud = read_(wire);
    const std::vector<LidarPoint> returns = numbered_returns(cloud);
    for (const LidarPoint& point : returns) nearest_ = std::min(nearest_, point.position.norm());
    return times_.study(cloud, returns, age);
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

  Data decode(Wire& wire, const Arrival& arrival) override {
    auto scan = std::make_shared<Scan>(times_.scan_of(read_(wire)));
    scan->stamp += arrival.or_stamp(scan->end()) - scan->end();
    return scan;
  }

 private:
  Cloud (*read_)(Wire&);
  PointTimes times_;
  float nearest_ = std::numeric_limits<float>::max();
  std::string note_;
};

class CameraDecoder final : public Decoder {
 public:
  CameraDecoder(const Sensor& sensor, Hints& hints, bool compressed, bool colour)
      : images_(sensor, hints, colour), compressed_(compressed) {}

  bool study(Wire& wire, std::optional<Stamp> /*age*/) override {
    decode(wire, {});
    return true;
  }
  void decide() override { images_.check_resolution(); }
  std::optional<std::string> note() const override { return images_.note(); }

  Data decode(Wire& wire, const Arrival& arrival) override {
    const Stamp stamp = wire.header();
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

  /// The format is free text such as `jpg` or `bayer_rggb8; png compressed`, so the data tells the codec.
  Image read_compressed(Wire& wire) {
    const std::string_view format = wire.text();
    std::optional<PixelFormat> mosaic;
    if (format.starts_with("bayer_")) mosaic = pixel_format_named(format.substr(0, format.find_first_of("; ")));
    return images_.from_file(wire.counted_bytes(), mosaic);
  }

  ImageDecoder images_;
  bool compressed_;
};

class RecordDecoder final : public Decoder {
 public:
  explicit RecordDecoder(Definition definition) : definition_(std::move(definition)) {}

  bool study(Wire& wire, std::optional<Stamp> /*age*/) override {
    definition_.read(wire);
    return true;
  }
  Stamp stamp_of(Wire& wire) const override { return definition_.read(wire).stamp; }

  Data decode(Wire& wire, const Arrival& arrival) override {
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

std::string_view sensor_type_of(std::string_view message_type) {
  const std::string type = plain_type_name(message_type);
  if (type == "sensor_msgs/Imu") return kImu;
  if (type == "sensor_msgs/PointCloud2" || is_livox_custom(type)) return kLidar;
  if (type == "sensor_msgs/Image" || type == "sensor_msgs/CompressedImage") return kCamera;
  return {};
}

std::unique_ptr<Decoder> make_decoder(const Sensor& sensor, Hints& hints, std::string_view message_type,
                                      std::string_view definition, WireFormat format, bool colour) {
  const std::string type = plain_type_name(message_type);
  if (sensor.type == kImu || sensor.type == kLidar || sensor.type == kCamera) {
    if (sensor_type_of(type) != sensor.type) refuse_type(sensor, type);
    if (sensor.type == kImu) return std::make_unique<ImuDecoder>(hints);
    if (sensor.type == kCamera)
      return std::make_unique<CameraDecoder>(sensor, hints, type != "sensor_msgs/Image", colour);
    return std::make_unique<CloudDecoder>(hints, is_livox_custom(type) ? read_livox_custom : read_point_cloud2);
  }
  const std::string text = definition.empty() ? built_in_definition(type) : std::string(definition);
  if (text.empty()) {
    throw InputError(fmt::format(
        "the recording has no .msg definition of {}; record it as MCAP or with ROS 2 Iron or later, which store one",
        type));
  }
  return std::make_unique<RecordDecoder>(Definition(type, text, format));
}

}  // namespace plait::sources
