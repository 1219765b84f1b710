#pragma once

#include <map>
#include <memory>
#include <vector>

#include "plugins/sources/containers/compression.hpp"
#include "plugins/sources/decoding/file.hpp"

namespace plait::sources {

/// Where a chunk's records are.
struct Extent {
  Compression compression = Compression::kNone;
  std::uint64_t begin = 0;
  std::uint64_t stored = 0;
  std::uint64_t inflated = 0;
};

/// Decompresses one file's chunks, several at once if it is told which will come. What take() gives or throws never
/// depends on that, nor on the number of threads.
class ChunkInflater {
 public:
  struct Inflated {
    Bytes records;
    Buffer buffer;
  };

  /// `file` outlives it.
  explicit ChunkInflater(File& file) : file_(&file) {}

  /// How many chunks of this kind prepare() can make use of.
  static std::size_t batch_size(Compression compression);
  /// Decompresses as many of these as its budget allows, on the host's threads.
  void prepare(const std::vector<Extent>& extents);
  /// Throws Damage.
  std::shared_ptr<const Inflated> take(const Extent& extent);

  /// Another reading begins, most likely with the same chunks as the last.
  void restart();
  /// Gives its memory back.
  void release();

 private:
  struct Ready {
    std::shared_ptr<const Inflated> chunk;
    bool taken = false;
  };

  std::shared_ptr<Inflated> unused();
  std::uint64_t ready_bytes() const;

  File* file_;
  std::map<std::uint64_t, Ready> ready_;         ///< By Extent::begin.
  std::vector<std::shared_ptr<Inflated>> pool_;  ///< One that nobody else holds is used again.
  std::vector<Buffer> stored_;                   ///< A batch, as it is in the file.
  std::uint64_t taken_bytes_ = 0;                ///< In this reading.
};

}  // namespace plait::sources
