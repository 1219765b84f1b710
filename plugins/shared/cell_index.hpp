#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plugins/shared/cell_key.hpp"

namespace plait {

/// Numbers the cells of a grid in the order that they are first met, so that their contents can lie in a plain vector.
/// Cells that are 2²¹ apart along an axis count as one.
class CellIndex {
 public:
  /// Has room for `expected` cells before it must grow.
  explicit CellIndex(std::size_t expected = 0) {
    while ((std::size_t{1} << bits_) < 2 * expected) ++bits_;
    slots_.resize(std::size_t{1} << bits_);
  }

  /// The cell's number; size() - 1 if it is new.
  std::size_t insert(const Eigen::Vector3i& cell) {
    if (2 * size_ >= slots_.size()) grow();
    const std::uint64_t key = key_of(cell);
    Slot& slot = slots_[place_of(key)];
    if (slot.key == kEmpty) slot = {key, size_++};
    return slot.number;
  }

  std::optional<std::size_t> find(const Eigen::Vector3i& cell) const {
    const Slot& slot = slots_[place_of(key_of(cell))];
    return slot.key == kEmpty ? std::nullopt : std::optional(slot.number);
  }

  std::size_t size() const { return size_; }

 private:
  static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};

  struct Slot {
    std::uint64_t key = kEmpty;
    std::size_t number = 0;
  };

  std::size_t place_of(std::uint64_t key) const {
    std::size_t place = CellHash{bits_}(key);
    while (slots_[place].key != key && slots_[place].key != kEmpty) place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  void grow() {
    std::vector<Slot> old(std::size_t{1} << ++bits_);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.key != kEmpty) slots_[place_of(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  int bits_ = 4;
  std::size_t size_ = 0;
};

}  // namespace plait
