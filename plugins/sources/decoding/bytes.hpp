#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "plait/error.hpp"

namespace plait::sources {

static_assert(std::endian::native == std::endian::little, "recordings are little-endian, and are read in place");

using Bytes = std::span<const std::uint8_t>;

/// What a recording may hold at most. Each is far above what a sensor produces.
inline constexpr std::size_t kMaxMessageBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMaxChunkBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxPoints = std::size_t{1} << 23;
inline constexpr std::size_t kMaxPixels = std::size_t{1} << 26;
inline constexpr std::size_t kMaxChannels = std::size_t{1} << 16;

/// Bytes that break their format. Whoever catches it knows the file, and either names it or skips the bytes.
class Damage : public InputError {
 public:
  using InputError::InputError;
};

/// Throws Damage if `amount`, in the `unit` of `what`, is above `limit`.
void check_limit(std::uint64_t amount, std::size_t limit, std::string_view what, std::string_view unit);

template <class Value>
Value load(const std::uint8_t* unaligned) {
  Value value;
  std::memcpy(&value, unaligned, sizeof value);
  return value;
}

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// Reads little-endian values one after another, and throws Damage rather than pass the end.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : rest_(bytes) {}

  std::size_t remaining() const { return rest_.size(); }

  Bytes take(std::uint64_t count) {
    if (count > rest_.size()) throw Damage("it ends before its last field");
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  template <class Value>
  Value read() {
    return load<Value>(take(sizeof(Value)).data());
  }
  /// As many bytes as the 32-bit count before them says.
  Bytes counted() { return take(read<std::uint32_t>()); }

 private:
  Bytes rest_;
};

/// Memory that is used again and again, and never cleared.
class Buffer {
 public:
  /// Room for `size` bytes, of which the first `keep` stay as they were.
  std::span<std::uint8_t> room(std::size_t size, std::size_t keep = 0);
  Bytes first(std::size_t size) const { return {data_.get(), size}; }

 private:
  std::unique_ptr<std::uint8_t[]> data_;  // NOLINT(modernize-avoid-c-arrays): a vector would clear it.
  std::size_t capacity_ = 0;
};

}  // namespace plait::sources
