#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace plait::mapping {

/// A scratch file for what must wait for the final poses. It has no name, so it vanishes however the process ends.
class Spool {
 public:
  /// Where some items lie in the file.
  template <class Item>
  struct Extent {
    std::uint64_t offset = 0;
    std::size_t count = 0;
  };

  /// Throws InputError if the folder cannot be written.
  explicit Spool(const std::filesystem::path& folder);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  /// Items are plain data. Throws std::system_error if the disk is full.
  template <class Item>
  Extent<Item> append(const std::vector<Item>& items) {
    return {append_bytes(std::as_bytes(std::span(items))), items.size()};
  }
  /// Safe from several threads at once.
  template <class Item>
  std::vector<Item> read(const Extent<Item>& extent) const {
    std::vector<Item> items(extent.count);
    read_bytes(extent.offset, std::as_writable_bytes(std::span(items)));
    return items;
  }

 private:
  std::uint64_t append_bytes(std::span<const std::byte> bytes);
  void read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const;

  std::filesystem::path folder_;
  int file_ = -1;
  std::uint64_t size_ = 0;
};

}  // namespace plait::mapping
