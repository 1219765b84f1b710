#include "tests/support/recording_writer.hpp"

#include <bzlib.h>
#include <lz4frame.h>
#include <sqlite3.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <stdexcept>

namespace plait::test_support {
namespace {

std::string u16(std::size_t value) { return bytes_of(static_cast<std::uint16_t>(value)); }
std::string u32(std::size_t value) { return bytes_of(static_cast<std::uint32_t>(value)); }
std::string u64(std::size_t value) { return bytes_of(value); }
std::string counted(const std::string& bytes) { return u32(bytes.size()) + bytes; }
std::string ros2_type(std::string type) { return type.insert(type.find('/'), "/msg"); }

/// Messages that are stored together, each with the number of its topic.
struct Batch {
  struct Item {
    const Stored* message;
    std::size_t id;
    bool opens_topic;
  };
  std::vector<Item> items;
  Stamp first = 0;
  Stamp last = 0;
};

std::vector<Batch> batches_of(const std::vector<Stored>& messages, std::size_t chunk_bytes) {
  std::vector<Batch> batches;
  std::map<std::string, std::size_t> ids;
  std::size_t filled = chunk_bytes;
  for (const Stored& message : messages) {
    if (filled >= chunk_bytes) {
      batches.push_back({{}, message.recorded, message.recorded});
      filled = 0;
    }
    const auto [id, is_new] = ids.try_emplace(message.topic, ids.size() + 1);
    Batch& batch = batches.back();
    batch.items.push_back({&message, id->second, is_new});
    batch.first = std::min(batch.first, message.recorded);
    batch.last = std::max(batch.last, message.recorded);
    filled += message.data.size();
  }
  return batches;
}

std::string bag_time(Stamp time) { return u32(time / 1'000'000'000) + u32(time % 1'000'000'000); }
std::string field(const std::string& name, const std::string& value) { return counted(name + "=" + value); }
std::string bag_record(char op, const std::string& fields, const std::string& data) {
  return counted(field("op", {op}) + fields) + counted(data);
}
std::string bag_header(std::size_t index, std::size_t connections, std::size_t chunks) {
  const std::string fields =
      field("index_pos", u64(index)) + field("conn_count", u32(connections)) + field("chunk_count", u32(chunks));
  return "#ROSBAG V2.0\n" + bag_record(3, fields, " ");
}
std::string bag_connection(const Stored& message, std::size_t id) {
  const std::string topic = field("topic", message.topic);
  return bag_record(
      7, field("conn", u32(id)) + topic,
      topic + field("type", message.type) + field("md5sum", "*") + field("message_definition", message.definition));
}

std::string mcap_record(char opcode, const std::string& content) { return opcode + u64(content.size()) + content; }
std::string mcap_declaration(const Stored& message, std::size_t id, Ros profile) {
  const bool old = profile == Ros::k1;
  const std::string schema = counted(old ? message.type : ros2_type(message.type)) +
                             counted(old ? "ros1msg" : "ros2msg") + counted(message.definition);
  return mcap_record(3, u16(id) + schema) +
         mcap_record(4, u16(id) + u16(id) + counted(message.topic) + counted(old ? "ros1" : "cdr") + u32(0));
}

void execute(sqlite3* database, const std::string& sql, const std::vector<std::string>& values = {}) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr);
  int place = 0;
  for (const std::string& value : values) {
    sqlite3_bind_text(statement, ++place, value.data(), static_cast<int>(value.size()), nullptr);
  }
  const int result = sqlite3_step(statement);
  sqlite3_finalize(statement);
  if (result != SQLITE_DONE) throw std::runtime_error(sql + ": " + sqlite3_errstr(result));
}

}  // namespace

std::string compressed(std::string_view compression, std::string bytes) {
  std::string out(2 * bytes.size() + 1024, '\0');
  if (compression == "lz4") {
    out.resize(LZ4F_compressFrame(out.data(), out.size(), bytes.data(), bytes.size(), nullptr));
  } else if (compression == "zstd") {
    out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
  } else if (compression == "bz2") {
    auto size = static_cast<unsigned>(out.size());
    BZ2_bzBuffToBuffCompress(out.data(), &size, bytes.data(), static_cast<unsigned>(bytes.size()), 1, 0, 0);
    out.resize(size);
  } else {
    return bytes;
  }
  return out;
}

std::string ros1_bag(const std::vector<Stored>& messages, const Layout& layout) {
  const std::vector<Batch> batches = batches_of(messages, layout.chunk_bytes);
  const std::string compression = field("compression", layout.compression.empty() ? "none" : layout.compression);
  std::string file = bag_header(0, 0, 0);
  std::string connections;
  std::string infos;
  std::size_t topics = 0;
  for (const Batch& batch : batches) {
    std::string records;
    std::map<std::size_t, std::string> indexes;
    for (const auto& [message, id, opens_topic] : batch.items) {
      const std::string connection = opens_topic ? bag_connection(*message, id) : "";
      topics = std::max(topics, id);
      connections += connection;
      records += connection;
      indexes[id] += bag_time(message->recorded) + u32(records.size());
      records += bag_record(2, field("conn", u32(id)) + field("time", bag_time(message->recorded)), message->data);
    }
    const std::string stored = compressed(layout.compression, records);
    if (!layout.indexed && &batch == &batches.back()) {
      file += bag_record(5, compression + field("size", u32(0)), "");
      return file + stored;
    }

    const std::string place = field("ver", u32(1)) + field("chunk_pos", u64(file.size()));
    file += bag_record(5, compression + field("size", u32(records.size())), stored);
    std::string counts;
    for (const auto& [id, index] : indexes) {
      file +=
          bag_record(4, field("ver", u32(1)) + field("conn", u32(id)) + field("count", u32(index.size() / 12)), index);
      counts += u32(id) + u32(index.size() / 12);
    }
    const std::string times = field("start_time", bag_time(batch.first)) + field("end_time", bag_time(batch.last));
    infos += bag_record(6, place + times + field("count", u32(indexes.size())), counts);
  }
  const std::string header = bag_header(file.size(), topics, batches.size());
  return file.replace(0, header.size(), header) + connections + infos;
}

std::string mcap(const std::vector<Stored>& messages, Ros profile, const Layout& layout) {
  const std::string magic = "\x89MCAP0\r\n";
  std::string file = magic + mcap_record(1, counted(profile == Ros::k1 ? "ros1" : "ros2") + counted(""));
  std::string declarations;
  std::string chunk_indexes;
  for (const Batch& batch : batches_of(messages, layout.chunk_bytes)) {
    std::string records;
    std::map<std::size_t, std::string> indexes;
    for (const auto& [message, id, opens_topic] : batch.items) {
      const std::string declaration = opens_topic ? mcap_declaration(*message, id, profile) : "";
      declarations += declaration;
      records += declaration;
      indexes[id] += u64(message->recorded) + u64(records.size());
      records += mcap_record(5, u16(id) + u32(0) + u64(message->recorded) + u64(message->recorded) + message->data);
    }
    if (!layout.chunked) {
      file += records;
      continue;
    }
    const std::string times = u64(batch.first) + u64(batch.last);
    const std::string stored = compressed(layout.compression, records);
    const std::string head = times + u64(records.size()) + u32(0) + counted(layout.compression) + u64(stored.size());
    const std::string chunk = mcap_record(6, head + stored);
    const std::string place = u64(file.size()) + u64(chunk.size());
    file += chunk;
    if (!layout.indexed) continue;
    const std::size_t chunk_end = file.size();
    std::string offsets;
    for (const auto& [id, index] : indexes) {
      offsets += u16(id) + u64(file.size());
      file += mcap_record(7, u16(id) + counted(index));
    }
    chunk_indexes += mcap_record(8, times + place + counted(offsets) + u64(file.size() - chunk_end) +
                                        counted(layout.compression) + u64(stored.size()) + u64(records.size()));
  }
  file += mcap_record(15, u32(0));
  const std::size_t summary = layout.indexed ? file.size() : 0;
  if (layout.indexed) file += declarations + chunk_indexes;
  return file + mcap_record(2, u64(summary) + u64(0) + u32(0)) + magic;
}

void write_db3(const std::filesystem::path& file, const std::vector<Stored>& messages) {
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  execute(database, "PRAGMA synchronous = OFF");
  execute(database, "BEGIN");
  execute(database, "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT)");
  execute(database, "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB)");
  execute(database, "CREATE INDEX timestamp_idx ON messages (timestamp ASC)");
  for (const Batch& batch : batches_of(messages, 1)) {
    const auto& [message, id, opens_topic] = batch.items.front();
    const std::string type = ros2_type(message->type);
    if (opens_topic)
      execute(database, "INSERT INTO topics VALUES (?, ?, ?, 'cdr')", {std::to_string(id), message->topic, type});
    if (opens_topic && !message->definition.empty()) {
      execute(database,
              "CREATE TABLE IF NOT EXISTS message_definitions(topic_type, encoding, encoded_message_definition)");
      execute(database, "INSERT INTO message_definitions VALUES (?, 'ros2msg', ?)", {type, message->definition});
    }
    execute(database, "INSERT INTO messages VALUES (NULL, ?, ?, CAST(? AS BLOB))",
            {std::to_string(id), std::to_string(message->recorded), message->data});
  }
  execute(database, "COMMIT");
  sqlite3_close(database);
}

}  // namespace plait::test_support
