#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "plait/time.hpp"

/// A ROS 1 bag of one chunk, for a test to make its own recording. It needs a little-endian processor.
class TinyBag {
 public:
  // ROS 1's encodings.
  template <class Number>
  static std::string raw(Number value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
  static std::string u32(std::size_t value) { return raw(static_cast<std::uint32_t>(value)); }
  static std::string sized(const std::string& bytes) { return u32(bytes.size()) + bytes; }
  static std::string time(plait::Stamp stamp) { return u32(stamp / 1'000'000'000) + u32(stamp % 1'000'000'000); }

  /// Returns the topic's number, for write(). Add all topics first.
  std::size_t add_topic(const std::string& topic, const std::string& type, const std::string& definition) {
    const std::size_t id = connections_.size();
    const std::string description =
        join({"topic=" + topic, "type=" + type, "md5sum=*", "message_definition=" + definition});
    connections_.push_back({record(kConnection, {"conn=" + u32(id), "topic=" + topic}, description), {}, 0});
    chunk_ += connections_.back().record;
    return id;
  }

  /// A message that begins with a std_msgs/Header. Write them in time order.
  void write(std::size_t topic, plait::Stamp stamp, const std::string& after_header) {
    connections_[topic].index += time(stamp) + u32(chunk_.size());
    const std::string header = u32(connections_[topic].count++) + time(stamp) + sized("");
    chunk_ += record(kMessage, {"conn=" + u32(topic), "time=" + time(stamp)}, header + after_header);
    first_ = std::min(first_, stamp);
    last_ = stamp;
  }

  std::string bytes() const {
    std::string body = record(kChunk, {"compression=none", "size=" + u32(chunk_.size())}, chunk_);
    std::string index;
    std::string counts;
    for (std::size_t id = 0; id < connections_.size(); ++id) {
      const Connection& each = connections_[id];
      body += record(kIndex, {"ver=" + u32(1), "conn=" + u32(id), "count=" + u32(each.count)}, each.index);
      index += each.record;
      counts += u32(id) + u32(each.count);
    }
    const std::uint64_t chunk_at = head(0).size();
    index += record(kChunkInfo,
                    {"ver=" + u32(1), "chunk_pos=" + raw(chunk_at), "start_time=" + time(first_),
                     "end_time=" + time(last_), "count=" + u32(connections_.size())},
                    counts);
    return head(chunk_at + body.size()) + body + index;
  }

 private:
  enum Op : char { kMessage = 2, kBagHeader, kIndex, kChunk, kChunkInfo, kConnection };
  struct Connection {
    std::string record;
    std::string index;
    std::size_t count;
  };

  static std::string join(const std::vector<std::string>& fields) {
    std::string bytes;
    for (const std::string& field : fields) bytes += sized(field);
    return bytes;
  }
  static std::string record(Op op, const std::vector<std::string>& fields, const std::string& data) {
    return sized(sized("op=" + raw(op)) + join(fields)) + sized(data);
  }
  std::string head(std::uint64_t index_at) const {
    const std::vector<std::string> fields{"index_pos=" + raw(index_at), "conn_count=" + u32(connections_.size()),
                                          "chunk_count=" + u32(1)};
    return "#ROSBAG V2.0\n" +
           record(kBagHeader, fields, std::string(4096 - record(kBagHeader, fields, "").size(), ' '));
  }

  std::vector<Connection> connections_;
  std::string chunk_;
  plait::Stamp first_ = INT64_MAX;
  plait::Stamp last_ = 0;
};
