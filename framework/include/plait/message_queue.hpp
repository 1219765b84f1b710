#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "plait/messages.hpp"

namespace plait {

/// What a full queue does.
enum class Overflow {
  kWait,        ///< push() waits until half of the queue is free. Nothing is lost.
  kDropOldest,  ///< push() never waits. The oldest scans and images go first, and other messages only after them.
};

/// Keeps a slow reader near the present. Once messages have been late for `grace`, in which a reader that was only held
/// up can catch up, it sheds each late scan and image until the queue has been empty.
struct Shedding {
  std::chrono::milliseconds late_after{250};
  std::chrono::milliseconds grace{2000};
};

/// Carries messages from any threads to one, in the order of pushing. It is bounded in bytes, but takes a message of
/// any size.
class MessageQueue {
 public:
  MessageQueue(std::size_t max_bytes, Overflow overflow, std::optional<Shedding> shedding = {})
      : max_bytes_(max_bytes), overflow_(overflow), shedding_(shedding) {}

  /// Returns false, and takes nothing, once the queue is closed.
  bool push(Message message);
  /// Waits for a message. Returns nothing once the queue is closed and empty.
  std::optional<Message> pop();
  void close();

  /// How many messages were dropped, by Sensor::index.
  std::map<int, std::size_t> dropped() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    Message message;
    Clock::time_point pushed;
  };

  Message remove(const std::deque<Entry>::iterator& entry);
  void drop_oldest();
  bool must_shed(const Entry& entry);

  std::size_t max_bytes_;
  Overflow overflow_;
  std::optional<Shedding> shedding_;
  mutable std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_messages_;
  std::deque<Entry> messages_;
  std::optional<Clock::time_point> late_since_;
  std::size_t bytes_ = 0;
  std::size_t bulky_ = 0;  ///< How many of the messages are scans or images.
  bool closed_ = false;
  std::map<int, std::size_t> dropped_;
};

}  // namespace plait
