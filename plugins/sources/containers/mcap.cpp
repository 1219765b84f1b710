// The MCAP format: https://mcap.dev/spec

#include "plugins/sources/containers/chunked_file.hpp"

namespace plait::sources {
namespace {

constexpr std::string_view kMcapMagic = "\x89MCAP0\r\n";
constexpr std::uint64_t kFooterBytes = 29;
constexpr std::uint64_t kMessagePrefixBytes = 22;  ///< Channel, sequence number, and two times.
constexpr std::uint64_t kLooseRunBytes = 4 << 20;  ///< Messages outside chunks are indexed in runs of this size.

enum class Opcode : std::uint8_t {
  kNone = 0,
  kFooter = 2,
  kSchema = 3,
  kChannel = 4,
  kMessage = 5,
  kChunk = 6,
  kMessageIndex = 7,
  kChunkIndex = 8,
  kDataEnd = 15
};

struct McapRecord {
  Opcode opcode;
  std::uint64_t data;
  std::uint64_t size;  ///< As far as it is there.
  bool whole;

  std::uint64_t end() const { return data + size; }
};

std::optional<McapRecord> mcap_record_at(const Region& region, std::uint64_t offset) {
  if (!region.holds(offset, 9)) return std::nullopt;
  Cursor cursor(region.view(offset, 9));
  const auto opcode = cursor.read<Opcode>();
  const auto size = cursor.read<std::uint64_t>();
  if (opcode == Opcode::kNone) return std::nullopt;
  const std::uint64_t rest = region.size() - offset - 9;
  return McapRecord{opcode, offset + 9, std::min(size, rest), size <= rest};
}

Stamp read_mcap_time(Cursor& cursor) {
  return static_cast<Stamp>(std::min<std::uint64_t>(cursor.read<std::uint64_t>(), kLatestTime));
}

class Mcap final : public ChunkedFile {
 public:
  explicit Mcap(const std::filesystem::path& path) : ChunkedFile(path), whole_(file()) {
    if (!read_summary()) scan();
  }

 private:
  struct Schema {
    std::string name;
    std::string definition;
  };

  /// Whether the summary lists the chunks and the channels, which is up to the writer.
  bool read_summary() {
    const std::uint64_t tail = kFooterBytes + kMcapMagic.size();
    if (whole_.size() < tail || !as_text(whole_.view(whole_.size() - tail, tail)).ends_with(kMcapMagic)) return false;
    auto position = whole_.read<std::uint64_t>(whole_.size() - tail + 9);
    if (position == 0) return false;
    try {
      for (auto record = mcap_record_at(whole_, position); record;
           record = mcap_record_at(whole_, position = record->end())) {
        if (record->opcode == Opcode::kFooter) return !channels().empty() && !interval().empty();
        if (record->opcode == Opcode::kChunkIndex) add_chunk_index(Cursor(whole_.view(record->data, record->size)));
        declare(whole_, *record);
      }
    } catch (const Damage&) {
      return false;
    }
    return false;
  }

  void scan() {
    forget_chunks();
    std::uint64_t position = kMcapMagic.size();
    std::uint64_t loose = position;
    const auto close_loose_run = [&] { add_unindexed({Compression::kNone, loose, position - loose, 0}); };
    auto record = mcap_record_at(whole_, position);
    try {
      for (; record && record->opcode != Opcode::kDataEnd; record = mcap_record_at(whole_, position)) {
        if (record->opcode == Opcode::kChunk) {
          close_loose_run();
          loose = position;
          loose = position = recover_chunk(position, extent_at(position));
          continue;
        }
        position = record->end();
        if (position - loose < kLooseRunBytes) continue;
        close_loose_run();
        loose = position;
      }
    } catch (const Damage&) {
      if (interval().empty()) throw;
    }
    close_loose_run();
    if (!record || record->opcode != Opcode::kDataEnd) mark_cut_short();
  }

  /// Takes in a schema or a channel, and passes over any other record.
  void declare(const Region& region, const McapRecord& record) {
    if (record.opcode != Opcode::kSchema && record.opcode != Opcode::kChannel) return;
    Cursor cursor(region.view(record.data, record.size));
    const auto id = cursor.read<std::uint16_t>();
    const auto read_text = [&] { return std::string(as_text(cursor.counted())); };
    if (record.opcode == Opcode::kSchema) {
      Schema& schema = schemas_[id];
      schema.name = read_text();
      const std::string language = read_text();
      if (language == "ros1msg" || language == "ros2msg") schema.definition = read_text();
      return;
    }
    const auto schema_id = cursor.read<std::uint16_t>();
    if (schema_id != 0 && !schemas_.contains(schema_id)) throw Damage("a channel comes before its schema");
    const Schema& schema = schemas_[schema_id];
    std::string topic = read_text();
    declare_channel(id, {std::move(topic), schema.name, read_text(), schema.definition});
  }

  void add_chunk_index(Cursor cursor) {
    Chunk chunk;
    chunk.interval = {read_mcap_time(cursor), read_mcap_time(cursor)};
    chunk.position = cursor.read<std::uint64_t>();
    cursor.take(8);
    for (Cursor indexes(cursor.counted()); indexes.remaining() > 0; indexes.take(8)) {
      chunk.ids.push_back(indexes.read<std::uint16_t>());
    }
    // A chunk without messages has zero for both times.
    if (!chunk.ids.empty() || chunk.interval.last > 0) add_chunk(std::move(chunk));
  }

  Extent extent_at(std::uint64_t position) override {
    const auto record = mcap_record_at(whole_, position);
    if (!record || record->opcode != Opcode::kChunk) throw Damage("there is no chunk where the index says");
    const std::uint64_t header_size = std::min<std::uint64_t>(record->size, 256);
    Cursor header(whole_.view(record->data, header_size));
    header.take(16);
    Extent extent;
    extent.inflated = header.read<std::uint64_t>();
    check_limit(extent.inflated, kMaxChunkBytes, "a chunk", "bytes");
    header.take(4);
    extent.compression = compression_named(as_text(header.counted()));
    const auto stored = header.read<std::uint64_t>();
    extent.begin = record->data + header_size - header.remaining();
    extent.stored = std::min(stored, record->end() - extent.begin);
    return extent;
  }

  std::vector<Entry> read_index(std::uint64_t& position) override {
    std::vector<Entry> entries;
    for (auto record = mcap_record_at(whole_, position); record;
         record = mcap_record_at(whole_, position = record->end())) {
      if (record->opcode != Opcode::kMessageIndex || !record->whole) break;
      Cursor index(whole_.view(record->data, record->size));
      const auto id = index.read<std::uint16_t>();
      for (Cursor cursor(index.counted()); cursor.remaining() > 0;) {
        const Stamp recorded = read_mcap_time(cursor);
        entries.push_back({recorded, cursor.read<std::uint64_t>(), id});
      }
    }
    return entries;
  }

  std::vector<Entry> walk(const Region& records) override {
    std::vector<Entry> entries;
    std::uint64_t offset = 0;
    for (auto record = mcap_record_at(records, offset); record;
         record = mcap_record_at(records, offset = record->end())) {
      if (!record->whole) break;
      declare(records, *record);
      if (record->opcode != Opcode::kMessage || record->size < kMessagePrefixBytes) continue;
      Cursor prefix(records.view(record->data, kMessagePrefixBytes));
      const auto id = prefix.read<std::uint16_t>();
      prefix.take(4);
      entries.push_back({read_mcap_time(prefix), offset, id});
    }
    return entries;
  }

  Bytes payload_at(const Region& records, std::uint64_t offset) override {
    const auto record = mcap_record_at(records, offset);
    if (!record || !record->whole || record->opcode != Opcode::kMessage || record->size < kMessagePrefixBytes) {
      throw Damage("there is no message where the index says");
    }
    check_limit(record->size, kMaxMessageBytes, "a message", "bytes");
    return records.view(record->data + kMessagePrefixBytes, record->size - kMessagePrefixBytes);
  }

  Region whole_;
  std::map<std::uint16_t, Schema> schemas_;
};

}  // namespace

std::unique_ptr<Container> open_mcap(const std::filesystem::path& path) { return std::make_unique<Mcap>(path); }

}  // namespace plait::sources
