#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>

#include "plait/output.hpp"

namespace plait::mcap {

/// Writes an MCAP file of the profile `ros2`, in chunks and with the indices that let a viewer seek.
class McapFile {
 public:
  explicit McapFile(const std::filesystem::path& path);

  /// Returns the channel's number. `definition` is the text of the type's .msg files.
  std::uint16_t add_channel(std::string_view topic, std::string_view type, std::string_view definition);
  void write(std::uint16_t channel, Stamp stamp, std::string_view message);
  void close();

 private:
  struct Times {
    std::uint64_t first = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t last = 0;
  };

  void append(std::string_view bytes);
  void close_chunk();

  OutputFile file_;
  std::uint64_t size_ = 0;
  std::string chunk_;
  Times chunk_times_;
  std::map<std::uint16_t, std::string> places_;  ///< By channel: the times and offsets of its messages in the chunk.

  // For the summary at the file's end.
  std::string schemas_;
  std::string channels_;
  std::string chunk_indices_;
  std::uint32_t chunks_ = 0;
  Times times_;
  std::map<std::uint16_t, std::uint64_t> counts_;  ///< Of each channel's messages.
};

}  // namespace plait::mcap
