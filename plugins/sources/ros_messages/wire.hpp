#pragma once

#include <memory>
#include <string_view>

#include "plait/time.hpp"
#include "plugins/sources/decoding/bytes.hpp"

namespace plait::sources {

enum class WireFormat { kRos1, kCdr };

/// Reads a message's fields in order, in either generation's format, so that each decoder is written once. Every method
/// throws Damage if the message ends too soon.
class Wire {
 public:
  Wire(Bytes message, WireFormat format);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  WireFormat format() const { return cdr_ ? WireFormat::kCdr : WireFormat::kRos1; }
  bool big_endian() const;
  std::size_t size() const { return size_; }

  template <class Number>
  Number read() {
    const std::uint64_t bits = read_bits(sizeof(Number));
    return load<Number>(reinterpret_cast<const std::uint8_t*>(&bits));
  }
  /// The bytes stay where they are in the message.
  Bytes bytes(std::uint64_t count);
  Bytes counted_bytes() { return bytes(read<std::uint32_t>()); }
  std::string_view text();
  Stamp time();
  /// Reads a std_msgs/Header, and returns its stamp.
  Stamp header();

 private:
  struct Cdr;

  std::uint64_t read_bits(std::size_t size);

  std::size_t size_;
  Cursor ros1_;
  std::unique_ptr<Cdr> cdr_;
};

}  // namespace plait::sources
