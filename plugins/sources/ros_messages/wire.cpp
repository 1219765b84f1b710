#include "plugins/sources/ros_messages/wire.hpp"

#include <algorithm>
#include <array>

// Fast CDR is not used: its versions 1 and 2 share symbols but not layouts, and a ROS process may hold either.

namespace plait::sources {
namespace {

/// CDR starts with its kind and byte order. Each number after that is aligned to its own size.
constexpr std::size_t kEncapsulation = 4;

}  // namespace

Wire::Wire(Bytes message, WireFormat format) : size_(message.size()), rest_(message), cdr_(format == WireFormat::kCdr) {
  if (!cdr_) return;
  if (size_ < kEncapsulation || message[0] != 0 || message[1] > 1)
    throw Damage("it is not encoded in plain CDR, as ROS 2 messages are");
  big_endian_ = rest_.take(kEncapsulation)[1] == 0;
}

std::uint64_t Wire::read_bits(std::size_t size) {
  if (cdr_) rest_.take((size - (size_ - kEncapsulation - rest_.remaining()) % size) % size);
  std::array<std::uint8_t, sizeof(std::uint64_t)> bits{};
  const Bytes number = rest_.take(size);
  std::ranges::copy(number, bits.begin());
  if (big_endian_) std::ranges::reverse_copy(number, bits.begin());
  return load<std::uint64_t>(bits.data());
}

std::string_view Wire::text() {
  std::string_view text = as_text(counted_bytes());
  if (cdr_ && text.ends_with('\0')) text.remove_suffix(1);
  return text;
}

Stamp Wire::time() {
  const auto bits = read<std::uint32_t>();
  const Stamp seconds = cdr_ ? Stamp{static_cast<std::int32_t>(bits)} : Stamp{bits};
  return seconds * 1'000'000'000 + read<std::uint32_t>();
}

Header Wire::header() {
  if (!cdr_) read<std::uint32_t>();
  return {time(), text()};
}

}  // namespace plait::sources
