#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "plait/geometry.hpp"

namespace plait::ros_topics {

/// Serialises a ROS 2 message field by field, as little-endian CDR.
class Cdr {
 public:
  /// Each number is aligned to its own size, counted from the end of the four bytes that name the encoding.
  template <class... Numbers>
  Cdr& put(Numbers... numbers) {
    (put_aligned({reinterpret_cast<const char*>(&numbers), sizeof numbers}), ...);
    return *this;
  }
  Cdr& count(std::size_t count) { return put(static_cast<std::uint32_t>(count)); }
  Cdr& blob(std::string_view bytes) {
    count(bytes.size()).bytes_ += bytes;
    return *this;
  }
  Cdr& text(const std::string& text) { return blob({text.c_str(), text.size() + 1}); }

  Cdr& header(Stamp stamp, const std::string& frame) {
    constexpr Stamp kSecond = 1'000'000'000;
    const Stamp time = std::max<Stamp>(stamp, 0);
    return put(static_cast<std::int32_t>(time / kSecond), static_cast<std::uint32_t>(time % kSecond)).text(frame);
  }
  Cdr& vector(const Vec3& vector) { return put(vector.x(), vector.y(), vector.z()); }
  /// A geometry_msgs/Pose or Transform.
  Cdr& pose(const Pose& pose) {
    const Eigen::Quaterniond rotation = Eigen::Quaterniond(pose.R).normalized();
    return vector(pose.p).vector(rotation.vec()).put(rotation.w());
  }

  std::string take() { return std::move(bytes_); }

 private:
  void put_aligned(std::string_view number) {
    while ((bytes_.size() - 4) % number.size() != 0) bytes_ += '\0';
    bytes_ += number;
  }

  std::string bytes_{0, 1, 0, 0};
};

}  // namespace plait::ros_topics
