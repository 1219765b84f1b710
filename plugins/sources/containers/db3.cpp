// rosbag2's SQLite storage: the tables `topics`, `messages` and, since Iron, `message_definitions`.

#include <fmt/format.h>
#include <sqlite3.h>

#include <map>

#include "plugins/sources/containers/cut_db3.hpp"

namespace plait::sources {
namespace {

template <class Handle, int (*Close)(Handle*)>
struct Closer {
  void operator()(Handle* handle) const { Close(handle); }
};
using Database = std::unique_ptr<sqlite3, Closer<sqlite3, sqlite3_close_v2>>;
using Statement = std::unique_ptr<sqlite3_stmt, Closer<sqlite3_stmt, sqlite3_finalize>>;
using Blob = std::unique_ptr<sqlite3_blob, Closer<sqlite3_blob, sqlite3_blob_close>>;

bool has_log(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::file_size(path.string() + "-wal", error) > 0 && !error;
}

/// An immutable database needs no locks and no files beside it. One with a write-ahead log must be opened in earnest.
std::string uri_of(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const char letter : std::filesystem::absolute(path).string()) {
    uri += letter == '%' || letter == '?' || letter == '#' ? fmt::format("%{:02X}", static_cast<int>(letter))
                                                           : std::string(1, letter);
  }
  return has_log(path) ? uri : uri + "?immutable=1";
}

std::string column_text(const Statement& row, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row.get(), column));
  return text != nullptr ? text : "";
}

Stamp column_time(const Statement& row, int column) {
  return std::clamp<Stamp>(sqlite3_column_int64(row.get(), column), 0, kLatestTime);
}

class Db3 final : public Container {
 public:
  explicit Db3(const std::filesystem::path& path) : cut_short_(lacks_pages(path)) {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(uri_of(path).c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
    database_.reset(opened);
    if (result != SQLITE_OK) throw Damage(fmt::format("SQLite cannot open it: {}", sqlite3_errstr(result)));
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kMaxMessageBytes);
    // A view is a program, which need not end.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    // This is what lets SQLite read a file that lacks pages. The file is open for reading only.
    if (cut_short_) sqlite3_db_config(opened, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
    sqlite3_exec(opened, "PRAGMA cache_size = -512", nullptr, nullptr, nullptr);
    read_topics();
    read_interval();
  }

  std::map<std::int64_t, Channel> topics() const {
    std::map<std::int64_t, Channel> topics;
    for (const auto& [id, channel] : channel_of_id_) topics[id] = channels()[channel];
    return topics;
  }

  std::vector<std::string> notes() const override {
    if (!cut_short_) return {};
    return {kCutDb3Note};
  }

  void list(const Visitor& visit) override {
    for (const Statement row = prepare("SELECT topic_id, timestamp FROM messages NOT INDEXED"); step(row);) {
      const auto found = channel_of_id_.find(sqlite3_column_int64(row.get(), 0));
      if (found != channel_of_id_.end()) visit(found->second, column_time(row, 1));
    }
  }

  void select(const std::vector<bool>& wanted, const Interval& interval) override {
    std::vector<std::int64_t> ids;
    for (const auto& [id, channel] : channel_of_id_) {
      if (wanted[channel]) ids.push_back(id);
    }
    // The index of a damaged file may point anywhere, while its rows lie in the order they were written.
    rows_ = prepare(fmt::format(
        "SELECT rowid, topic_id, timestamp FROM messages {} WHERE topic_id IN ({}) AND timestamp BETWEEN {} AND {} "
        "ORDER BY {}",
        cut_short_ ? "NOT INDEXED" : "", fmt::join(ids, ","), interval.first, interval.last,
        cut_short_ ? "rowid" : "timestamp, rowid"));
  }

  std::optional<Packet> next() override {
    while (rows_ && step(rows_)) {
      const auto found = channel_of_id_.find(sqlite3_column_int64(rows_.get(), 1));
      if (found == channel_of_id_.end()) continue;
      if (const auto data = read_data(sqlite3_column_int64(rows_.get(), 0))) {
        return Packet{found->second, column_time(rows_, 2), *data};
      }
      cut_short_ = true;
    }
    rows_.reset();
    blob_.reset();
    buffer_ = {};
    sqlite3_db_release_memory(database_.get());
    return std::nullopt;
  }

 private:
  Statement try_prepare(const std::string& sql) {
    sqlite3_stmt* prepared = nullptr;
    sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr);
    return Statement(prepared);
  }

  Statement prepare(const std::string& sql) {
    Statement statement = try_prepare(sql);
    if (!statement) throw Damage(fmt::format("it is no rosbag2 database: {}", sqlite3_errmsg(database_.get())));
    return statement;
  }

  bool step(const Statement& statement) {
    const int result = sqlite3_step(statement.get());
    if (result == SQLITE_CORRUPT) {
      cut_short_ = true;
    } else if (result != SQLITE_ROW && result != SQLITE_DONE) {
      throw Damage(fmt::format("SQLite cannot read it: {}", sqlite3_errstr(result)));
    }
    return result == SQLITE_ROW;
  }

  void read_topics() {
    std::map<std::string, std::string> definitions;
    const Statement definition = try_prepare(
        "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'");
    while (definition && step(definition)) definitions[column_text(definition, 0)] = column_text(definition, 1);

    for (const Statement row = prepare("SELECT id, name, type, serialization_format FROM topics"); step(row);) {
      channel_of_id_[sqlite3_column_int64(row.get(), 0)] = channels().size();
      const std::string type = column_text(row, 2);
      add_channel({column_text(row, 1), type, column_text(row, 3), definitions[type]});
    }
  }

  void read_interval() {
    const Statement ends =
        prepare("SELECT (SELECT min(timestamp) FROM messages), (SELECT max(timestamp) FROM messages)");
    if (!cut_short_ && step(ends) && sqlite3_column_type(ends.get(), 0) != SQLITE_NULL) {
      set_interval({column_time(ends, 0), column_time(ends, 1)});
    }
    if (cut_short_) list([&](std::size_t /*channel*/, Stamp recorded) { widen_interval({recorded, recorded}); });
  }

  /// Reads straight into the buffer, which a column of the query would not.
  std::optional<Bytes> read_data(std::int64_t row) {
    if (!blob_ || sqlite3_blob_reopen(blob_.get(), row) != SQLITE_OK) {
      sqlite3_blob* opened = nullptr;
      sqlite3_blob_open(database_.get(), "main", "messages", "data", row, 0, &opened);
      blob_.reset(opened);
      if (!blob_) return std::nullopt;
    }
    const int size = sqlite3_blob_bytes(blob_.get());
    check_limit(size, kMaxMessageBytes, "a message", "bytes");
    const auto room = buffer_.room(size);
    if (size > 0 && sqlite3_blob_read(blob_.get(), room.data(), size, 0) != SQLITE_OK) return std::nullopt;
    return room;
  }

  bool cut_short_;
  Database database_;
  Statement rows_;
  Blob blob_;
  std::map<std::int64_t, std::size_t> channel_of_id_;
  Buffer buffer_;
};

}  // namespace

std::unique_ptr<Container> open_db3(const std::filesystem::path& path) {
  auto database = std::make_unique<Db3>(path);
  // A log holds the pages that a crash kept from the file.
  if (has_log(path) || !lacks_pages(path)) return database;
  return open_cut_db3(path, database->topics());
}

}  // namespace plait::sources
