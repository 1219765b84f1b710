#include "mcap_file.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace plait::mcap {
namespace {

constexpr std::string_view kMagic = "\x89MCAP0\r\n";
constexpr std::size_t kChunkBytes = 1 << 20;
constexpr std::uint32_t kNoChecksum = 0;
constexpr std::string_view kNone;  ///< No compression, or an empty map.

enum Opcode : std::uint8_t {
  kHeader = 0x01,
  kFooter = 0x02,
  kSchema = 0x03,
  kChannel = 0x04,
  kMessage = 0x05,
  kChunk = 0x06,
  kMessageIndex = 0x07,
  kChunkIndex = 0x08,
  kStatistics = 0x0B,
  kSummaryOffset = 0x0E,
  kDataEnd = 0x0F,
};

/// Numbers are little-endian and unaligned. A string, an array or a map follows its length in bytes.
template <class... Values>
std::string fields(const Values&... values) {
  std::string bytes;
  const auto put = [&]<class Value>(const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      const std::string_view text = value;
      bytes.append(fields(static_cast<std::uint32_t>(text.size()))).append(text);
    } else {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  };
  (put(values), ...);
  return bytes;
}

std::string record(Opcode opcode, std::string_view content, std::string_view payload = {}) {
  return fields(opcode, std::uint64_t{content.size() + payload.size()}).append(content).append(payload);
}

}  // namespace

McapFile::McapFile(const std::filesystem::path& path) : file_(path) {
  append(kMagic);
  append(record(kHeader, fields("ros2", "plait")));
}

void McapFile::append(std::string_view bytes) {
  file_.write(bytes);
  size_ += bytes.size();
}

std::uint16_t McapFile::add_channel(std::string_view topic, std::string_view type, std::string_view definition) {
  const auto id = static_cast<std::uint16_t>(counts_.size() + 1);  // Its schema's too, for which zero means none.
  const std::string schema = record(kSchema, fields(id, type, "ros2msg", definition));
  const std::string channel = record(kChannel, fields(id, id, topic, "cdr", kNone));
  append(schema + channel);
  schemas_ += schema;
  channels_ += channel;
  counts_[id] = 0;
  return id;
}

void McapFile::write(std::uint16_t channel, Stamp stamp, std::string_view message) {
  const auto time = static_cast<std::uint64_t>(std::max<Stamp>(stamp, 0));
  for (Times* times : {&chunk_times_, &times_}) *times = {std::min(times->first, time), std::max(times->last, time)};
  places_[channel] += fields(time, std::uint64_t{chunk_.size()});
  const auto sequence = static_cast<std::uint32_t>(counts_.at(channel)++);
  chunk_ += record(kMessage, fields(channel, sequence, time, time), message);
  if (chunk_.size() >= kChunkBytes) close_chunk();
}

void McapFile::close_chunk() {
  if (chunk_.empty()) return;
  const auto [first, last] = std::exchange(chunk_times_, {});
  const std::uint64_t length = chunk_.size();
  const std::uint64_t start = size_;
  append(record(kChunk, fields(first, last, length, kNoChecksum, kNone, length), chunk_));
  const std::uint64_t end = size_;
  std::string indices;
  for (const auto& [channel, places] : std::exchange(places_, {})) {
    indices += fields(channel, size_);
    append(record(kMessageIndex, fields(channel, places)));
  }
  chunk_indices_ +=
      record(kChunkIndex, fields(first, last, start, end - start, indices, size_ - end, kNone, length, length));
  ++chunks_;
  chunk_.clear();
}

void McapFile::close() {
  close_chunk();
  append(record(kDataEnd, fields(kNoChecksum)));

  std::uint64_t messages = 0;
  std::string counts;
  for (const auto& [channel, count] : counts_) {
    messages += count;
    counts += fields(channel, count);
  }
  const auto kinds = static_cast<std::uint16_t>(counts_.size());
  const std::string statistics =
      record(kStatistics,
             fields(messages, kinds, std::uint32_t{kinds}, /*attachments*/ std::uint32_t{0},
                    /*metadata*/ std::uint32_t{0}, chunks_, std::min(times_.first, times_.last), times_.last, counts));

  const std::uint64_t summary = size_;
  std::string offsets;
  for (const std::string_view group :
       std::initializer_list<std::string_view>{schemas_, channels_, statistics, chunk_indices_}) {
    if (group.empty()) continue;
    offsets += record(kSummaryOffset, fields(/*opcode*/ group.front(), size_, std::uint64_t{group.size()}));
    append(group);
  }
  append(offsets + record(kFooter, fields(summary, size_, kNoChecksum)));
  append(kMagic);
  file_.close();
}

}  // namespace plait::mcap
