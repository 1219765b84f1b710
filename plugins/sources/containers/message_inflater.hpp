#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <vector>

#include "plugins/sources/containers/container.hpp"

namespace plait::sources {

/// rosbag2 can compress each message by itself. This reads ahead to decompress several at once, and what it gives or
/// throws does not depend on the number of threads.
class MessageInflater {
 public:
  /// `channels` are those of the packets, and outlive it.
  MessageInflater(std::function<std::optional<Packet>()> read, const std::vector<Channel>& channels)
      : read_(std::move(read)), channels_(&channels) {}

  /// As Container::next(). It skips a message that is damaged.
  std::optional<Packet> next();
  std::size_t skipped() const { return skipped_; }
  /// `read` has begun afresh.
  void restart();

 private:
  struct Waiting {
    Packet packet;
    Buffer stored;
    Buffer inflated;
    bool compressed = false;
    std::future<Bytes> ahead;  ///< Of a large one, which a thread of its own decompresses.

    /// Nothing if it is damaged. Unless a thread has done the work, the result lies in `otherwise`.
    std::optional<Bytes> inflate(Buffer& otherwise);
  };

  bool is_compressed(const Packet& packet) const;
  void add(const Packet& packet);
  void read_ahead();
  void drop_first();

  std::function<std::optional<Packet>()> read_;
  const std::vector<Channel>* channels_;
  std::deque<Waiting> waiting_;  ///< The first is the one that next() gave last.
  std::size_t large_ = 0;        ///< How many of them are large.
  std::vector<Waiting> spare_;   ///< Large ones that are done with, for their memory.
  Buffer buffer_;
  std::size_t given_ = 0;
  std::exception_ptr failure_;  ///< What `read` threw after them.
  std::size_t skipped_ = 0;
};

}  // namespace plait::sources
