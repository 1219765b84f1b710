#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "plait/time.hpp"

/// Writes small recordings for tests. It shares no code with the readers.
namespace plait::test_support {

enum class Ros { k1, k2 };

/// One serialised message of a recording.
struct Stored {
  std::string topic;
  std::string type;  ///< As in `sensor_msgs/Imu`.
  Stamp recorded = 0;
  std::string data;
  std::string definition;  ///< Needed only for Records.
};

struct Layout {
  std::string compression;  ///< "lz4", "bz2", "zstd", or empty.
  std::size_t chunk_bytes = 64 << 10;
  bool indexed = true;  ///< A bag without an index ends in an open chunk, as after a crash.
  bool chunked = true;  ///< MCAP only.
};

/// These return the bytes of a file, with the messages in the order given.
std::string ros1_bag(const std::vector<Stored>& messages, const Layout& layout = {});
std::string mcap(const std::vector<Stored>& messages, Ros profile, const Layout& layout = {});
/// It has a table of definitions only if some message has one.
void write_db3(const std::filesystem::path& file, const std::vector<Stored>& messages);

std::string compressed(std::string_view compression, std::string bytes);

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace plait::test_support
