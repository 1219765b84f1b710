// The ROS bag format, version 2.0: http://wiki.ros.org/Bags/Format/2.0

#include <fmt/core.h>

#include "plugins/sources/containers/chunked_file.hpp"

namespace plait::sources {
namespace {

constexpr std::uint64_t kFirstBagRecord = 13;
constexpr std::size_t kMaxBagHeaderBytes = 1 << 20;

enum class Op : std::uint8_t { kMessage = 2, kIndex = 4, kChunk = 5, kChunkInfo = 6, kConnection = 7 };

/// A list of `name=value` fields.
class Fields {
 public:
  explicit Fields(Bytes bytes) : bytes_(bytes) {}

  std::optional<Bytes> find(std::string_view name) const {
    for (Cursor cursor(bytes_); cursor.remaining() > 0;) {
      const Bytes field = cursor.counted();
      if (field.size() > name.size() && field[name.size()] == '=' && as_text(field).starts_with(name)) {
        return field.subspan(name.size() + 1);
      }
    }
    return std::nullopt;
  }
  std::string text(std::string_view name) const { return std::string(as_text(find(name).value_or(Bytes()))); }
  Cursor at(std::string_view name) const {
    if (const auto value = find(name)) return Cursor(*value);
    throw Damage(fmt::format("a record has no `{}`", name));
  }

 private:
  Bytes bytes_;
};

Stamp read_bag_time(Cursor& cursor) {
  const Stamp seconds = cursor.read<std::uint32_t>();
  return seconds * 1'000'000'000 + cursor.read<std::uint32_t>();
}

struct BagRecord {
  Fields header;  ///< Valid until its region is read again.
  Op op;
  std::uint64_t data;
  std::uint64_t size;

  std::uint64_t end() const { return data + size; }
};

/// Nothing if the region ends within the record's header, or zeros stand there, as after a power cut.
std::optional<BagRecord> bag_record_at(const Region& region, std::uint64_t offset) {
  if (!region.holds(offset, 8)) return std::nullopt;
  const std::uint64_t length = region.read<std::uint32_t>(offset);
  if (length == 0 || length > kMaxBagHeaderBytes || !region.holds(offset + 4, length + 4)) return std::nullopt;
  const Bytes bytes = region.view(offset + 4, length + 4);
  const Fields header(bytes.first(length));
  return BagRecord{header, header.at("op").read<Op>(), offset + length + 8, load<std::uint32_t>(&bytes[length])};
}

std::optional<BagRecord> whole_bag_record_at(const Region& region, std::uint64_t offset) {
  const auto record = bag_record_at(region, offset);
  return record && region.holds(record->data, record->size) ? record : std::nullopt;
}

class Ros1Bag final : public ChunkedFile {
 public:
  explicit Ros1Bag(const std::filesystem::path& path) : ChunkedFile(path), whole_(file()) {
    const auto first = whole_bag_record_at(whole_, kFirstBagRecord);
    if (!first) throw Damage("it ends within its header, and holds no messages");
    if (first->header.find("encryptor")) throw Damage("it is encrypted; run `rosbag decrypt` on it");
    const auto table = first->header.at("index_pos").read<std::uint64_t>();
    const auto chunks = first->header.at("chunk_count").read<std::uint32_t>();
    if (table == 0 || table > whole_.size() || !read_table(table, chunks)) recover(first->end());
  }

 private:
  bool read_table(std::uint64_t position, std::uint32_t expected_chunks) {
    std::uint32_t chunks = 0;
    try {
      for (auto record = whole_bag_record_at(whole_, position); record;
           record = whole_bag_record_at(whole_, position = record->end())) {
        if (record->op == Op::kConnection) add_connection(whole_, *record);
        if (record->op != Op::kChunkInfo) continue;
        add_chunk_info(*record);
        ++chunks;
      }
    } catch (const Damage&) {
      return false;
    }
    return chunks == expected_chunks;
  }

  void recover(std::uint64_t position) {
    forget_chunks();
    mark_cut_short();
    try {
      while (const auto record = bag_record_at(whole_, position)) {
        position = record->op == Op::kChunk ? recover_chunk(position, extent_at(position)) : record->end();
      }
    } catch (const Damage&) {
      if (interval().empty()) throw;
    }
  }

  void add_connection(const Region& region, const BagRecord& record) {
    const auto id = record.header.at("conn").read<std::uint32_t>();
    std::string topic = record.header.text("topic");
    const Fields fields(region.view(record.data, record.size));
    declare_channel(id, {std::move(topic), fields.text("type"), "ros1", fields.text("message_definition")});
  }

  void add_chunk_info(const BagRecord& record) {
    Chunk chunk;
    chunk.position = record.header.at("chunk_pos").read<std::uint64_t>();
    Cursor start = record.header.at("start_time");
    Cursor end = record.header.at("end_time");
    chunk.interval = {read_bag_time(start), read_bag_time(end)};
    for (Cursor counts(whole_.view(record.data, record.size)); counts.remaining() > 0; counts.take(4)) {
      chunk.ids.push_back(counts.read<std::uint32_t>());
    }
    if (!chunk.ids.empty()) add_chunk(std::move(chunk));
  }

  Extent extent_at(std::uint64_t position) override {
    const auto record = bag_record_at(whole_, position);
    if (!record || record->op != Op::kChunk) throw Damage("there is no chunk where the index says");
    // A recorder writes a chunk's sizes when it closes it. Until then they are zero.
    const std::uint64_t rest = whole_.size() - record->data;
    return {compression_named(record->header.text("compression")), record->data,
            record->size == 0 ? rest : std::min(record->size, rest), record->header.at("size").read<std::uint32_t>()};
  }

  std::vector<Entry> read_index(std::uint64_t& position) override {
    std::vector<Entry> entries;
    for (auto record = whole_bag_record_at(whole_, position); record;
         record = whole_bag_record_at(whole_, position = record->end())) {
      if (record->op != Op::kIndex) break;
      const auto id = record->header.at("conn").read<std::uint32_t>();
      for (Cursor cursor(whole_.view(record->data, record->size)); cursor.remaining() > 0;) {
        const Stamp recorded = read_bag_time(cursor);
        entries.push_back({recorded, cursor.read<std::uint32_t>(), id});
      }
    }
    return entries;
  }

  std::vector<Entry> walk(const Region& records) override {
    std::vector<Entry> entries;
    try {
      std::uint64_t offset = 0;
      for (auto record = whole_bag_record_at(records, offset); record;
           record = whole_bag_record_at(records, offset = record->end())) {
        if (record->op == Op::kConnection) add_connection(records, *record);
        if (record->op != Op::kMessage) continue;
        Cursor time = record->header.at("time");
        entries.push_back({read_bag_time(time), offset, record->header.at("conn").read<std::uint32_t>()});
      }
    } catch (const Damage&) {
      if (entries.empty()) throw;
    }
    return entries;
  }

  Bytes payload_at(const Region& records, std::uint64_t offset) override {
    const auto record = bag_record_at(records, offset);
    if (!record || record->op != Op::kMessage) throw Damage("there is no message where the index says");
    check_limit(record->size, kMaxMessageBytes, "a message", "bytes");
    return records.view(record->data, record->size);
  }

  Region whole_;
};

}  // namespace

std::unique_ptr<Container> open_ros1_bag(const std::filesystem::path& path) { return std::make_unique<Ros1Bag>(path); }

}  // namespace plait::sources
