#include "plugins/sources/decoding/bytes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace plait::sources {

void check_limit(std::uint64_t amount, std::size_t limit, std::string_view what, std::string_view unit) {
  if (amount > limit) throw Damage(fmt::format("{} has {} {}, and the limit is {}", what, amount, unit, limit));
}

std::span<std::uint8_t> Buffer::room(std::size_t size, std::size_t keep) {
  if (size > capacity_) {
    // Pages that are never touched cost nothing, and messages that grow slowly need no new block.
    const std::size_t capacity = size + size / 2;
    auto larger = std::make_unique_for_overwrite<std::uint8_t[]>(capacity);  // NOLINT(modernize-avoid-c-arrays)
    std::copy_n(data_.get(), keep, larger.get());
    data_ = std::move(larger);
    capacity_ = capacity;
  }
  return {data_.get(), size};
}

}  // namespace plait::sources
