#pragma once

#include <string_view>

#include "plait/ros_messages.hpp"
#include "plugins/sources/decoding/bytes.hpp"

namespace plait::sources {

using ros_messages::WireFormat;

struct Header {
  Stamp stamp = 0;
  std::string_view frame;
};

/// Reads a message's fields in order, in either generation's format, so that each decoder is written once. Every method
/// throws Damage if the message ends too soon.
class Wire {
 public:
  Wire(Bytes message, WireFormat format);

  WireFormat format() const { return cdr_ ? WireFormat::kCdr : WireFormat::kRos1; }
  bool big_endian() const { return big_endian_; }
  std::size_t size() const { return size_; }

  template <class Number>
  Number read() {
    const std::uint64_t bits = read_bits(sizeof(Number));
    return load<Number>(reinterpret_cast<const std::uint8_t*>(&bits));
  }
  /// The bytes stay where they are in the message.
  Bytes bytes(std::uint64_t count) { return rest_.take(count); }
  Bytes counted_bytes() { return bytes(read<std::uint32_t>()); }
  std::string_view text();
  Stamp time();
  Header header();

 private:
  std::uint64_t read_bits(std::size_t size);

  std::size_t size_;
  Cursor rest_;
  bool cdr_;
  bool big_endian_ = false;
};

}  // namespace plait::sources
