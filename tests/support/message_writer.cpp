#include "tests/support/message_writer.hpp"

#include <algorithm>

namespace plait::test_support {
namespace {

std::string bytes_as(CloudMessage::Type type, double value) {
  if (type == CloudMessage::kU8) return bytes_of(static_cast<std::uint8_t>(value));
  if (type == CloudMessage::kU16) return bytes_of(static_cast<std::uint16_t>(value));
  if (type == CloudMessage::kU32) return bytes_of(static_cast<std::uint32_t>(value));
  return type == CloudMessage::kF32 ? bytes_of(static_cast<float>(value)) : bytes_of(value);
}

std::string cloud_message(Ros ros, const Scan& scan) {
  using enum CloudMessage::Type;
  CloudMessage cloud{
      {{"x", 0, kF32}, {"y", 4, kF32}, {"z", 8, kF32}, {"intensity", 12, kF32}, {"t", 16, kU32}}, 20, 1, {}};
  for (const LidarPoint& point : scan.points) cloud.data += bytes_of(point);
  return cloud.bytes(ros, scan.stamp);
}

}  // namespace

void Fields::aligned(const std::string& number) {
  while (ros_ == Ros::k2 && body_.size() % number.size() != 0) body_ += '\0';
  body_ += number;
}

Fields& Fields::zeros(std::size_t doubles) {
  for (std::size_t i = 0; i < doubles; ++i) put(0.0);
  return *this;
}

Fields& Fields::blob(std::string_view bytes) {
  count(bytes.size());
  body_ += bytes;
  return *this;
}

Fields& Fields::text(std::string_view text) { return ros_ == Ros::k1 ? blob(text) : blob(std::string(text) + '\0'); }

Fields& Fields::header(Stamp stamp, std::string_view frame) {
  if (ros_ == Ros::k1) count(7);
  return count(stamp / 1'000'000'000).count(stamp % 1'000'000'000).text(frame);
}

std::string Fields::bytes() const { return ros_ == Ros::k1 ? body_ : std::string({0, 1, 0, 0}) + body_; }

void CloudMessage::add(const std::vector<double>& values) {
  std::string point(point_step, '\0');
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string value = bytes_as(fields[i].type, values.at(i));
    point.replace(fields[i].offset, value.size(), value);
  }
  data += point;
}

std::string CloudMessage::bytes(Ros ros, Stamp stamp, std::string_view frame) const {
  const std::size_t columns = data.size() / point_step / rows;
  Fields message(ros);
  message.header(stamp, frame).count(rows).count(columns).count(fields.size());
  for (const Field& field : fields) message.text(field.name).put(field.offset, field.type).count(1);
  return message.put(false, point_step).count(columns * point_step).blob(data).put(false).bytes();
}

std::string imu_message(Ros ros, const ImuSample& sample, std::string_view frame) {
  Fields message(ros);
  message.header(sample.stamp, frame).zeros(13).vector(sample.angular_rate).zeros(9);
  return message.vector(sample.specific_force).zeros(9).bytes();
}

std::string livox_message(Ros ros, const Scan& scan) {
  Fields message(ros);
  message.header(scan.stamp, "lidar").put(scan.stamp).count(scan.points.size()).count(0).count(scan.points.size());
  for (const auto& [position, intensity, offset] : scan.points) {
    message.put(offset, position.x(), position.y(), position.z(), static_cast<std::uint8_t>(intensity), false, false);
  }
  return message.bytes();
}

std::string image_message(Ros ros, Stamp stamp, std::size_t width, std::size_t height, std::string_view encoding,
                          std::string_view pixels, std::string_view frame) {
  Fields message(ros);
  message.header(stamp, frame).count(height).count(width).text(encoding).put(false);
  return message.count(pixels.size() / height).blob(pixels).bytes();
}

std::vector<Stored> stored(Ros ros, const Rig& rig, std::span<const Message> messages) {
  std::vector<Stored> all;
  for (const Message& message : messages) {
    const auto add = [&](const char* type, Stamp end, std::string data) {
      all.push_back({rig.sensors.at(message.sensor).topic, type, end + 1'000'000, std::move(data), ""});
    };
    if (const auto* sample = std::get_if<ImuSample>(&message.data)) {
      add("sensor_msgs/Imu", sample->stamp, imu_message(ros, *sample));
    } else if (const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data)) {
      add("sensor_msgs/PointCloud2", (*scan)->end(), cloud_message(ros, **scan));
    } else if (const auto* held = std::get_if<std::shared_ptr<const Image>>(&message.data)) {
      const Image& image = **held;
      const std::string pixels(image.grey.begin(), image.grey.end());
      add("sensor_msgs/Image", image.stamp,
          image_message(ros, image.stamp, image.width, image.height, "mono8", pixels));
    }
  }
  std::ranges::stable_sort(all, {}, &Stored::recorded);
  return all;
}

}  // namespace plait::test_support
