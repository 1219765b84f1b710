#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plait/messages.hpp"
#include "plait/rig.hpp"
#include "tests/support/recording_writer.hpp"

namespace plait::test_support {

/// Serialises a message field by field, as in `Fields(ros).header(stamp).put(1.5).bytes()`.
class Fields {
 public:
  explicit Fields(Ros ros) : ros_(ros) {}

  template <class... Numbers>
  Fields& put(Numbers... numbers) {
    (aligned(bytes_of(numbers)), ...);
    return *this;
  }
  Fields& count(std::size_t count) { return put(static_cast<std::uint32_t>(count)); }
  Fields& zeros(std::size_t doubles);
  Fields& vector(const Vec3& vector) { return put(vector.x(), vector.y(), vector.z()); }
  Fields& text(std::string_view text);
  Fields& blob(std::string_view bytes);
  Fields& header(Stamp stamp, std::string_view frame = "frame");

  std::string bytes() const;

 private:
  void aligned(const std::string& number);

  Ros ros_;
  std::string body_;
};

/// A sensor_msgs/PointCloud2 before it is serialised.
struct CloudMessage {
  enum Type : std::uint8_t { kU8 = 2, kU16 = 4, kU32 = 6, kF32 = 7, kF64 = 8 };
  struct Field {
    std::string name;
    std::uint32_t offset;
    Type type;
  };

  std::vector<Field> fields;
  std::uint32_t point_step = 0;
  std::uint32_t rows = 1;
  std::string data;

  /// Appends a point, with a value for each field.
  void add(const std::vector<double>& values);
  std::string bytes(Ros ros, Stamp stamp, std::string_view frame = "lidar") const;
};

std::string imu_message(Ros ros, const ImuSample& sample, std::string_view frame = "imu");
std::string livox_message(Ros ros, const Scan& scan);
std::string image_message(Ros ros, Stamp stamp, std::size_t width, std::size_t height, std::string_view encoding,
                          std::string_view pixels, std::string_view frame = "camera");

/// Samples, scans and grey images on their sensors' topics, each recorded a millisecond after its end. Records are left
/// out. `scratch.write("a.bag", ros1_bag(stored(Ros::k1, simulation.rig(), record(simulation))))` records a simulation.
std::vector<Stored> stored(Ros ros, const Rig& rig, std::span<const Message> messages);

}  // namespace plait::test_support
