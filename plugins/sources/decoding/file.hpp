#pragma once

#include <cstdint>
#include <filesystem>

#include "plugins/sources/decoding/bytes.hpp"

namespace plait::sources {

/// A file that is read piece by piece into one buffer. It is not mapped, because mapped pages count as resident.
class File {
 public:
  /// Throws an InputError that names the file.
  explicit File(const std::filesystem::path& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::uint64_t size() const { return size_; }
  /// Valid until the next call. Throws Damage if the file ends too soon.
  Bytes view(std::uint64_t offset, std::uint64_t count);
  /// Gives the buffer's memory back.
  void release();

 private:
  std::filesystem::path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
  Buffer buffer_;
  std::uint64_t buffered_from_ = 0;
  std::size_t buffered_ = 0;
};

}  // namespace plait::sources
