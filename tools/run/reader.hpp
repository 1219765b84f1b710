#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <random>
#include <thread>

#include "plait/source.hpp"
#include "tools/run/run.hpp"

namespace plait::run {

/// Takes a source's messages, in their order, and drops the request's share of LiDAR points. With `ahead`, a thread
/// reads while the caller estimates. Nothing else may use the source while a Reader lives.
class Reader {
 public:
  struct Item {
    Message message;
    double progress = 0;
  };

  Reader(Source& source, const Request& request, bool ahead);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// Nothing at the end. What the source throws comes after the messages before it.
  std::optional<Item> next();

 private:
  std::optional<Item> read();
  void drop_points(Message& message);
  void read_ahead();

  Source* source_;
  double dropout_;
  std::mt19937_64 random_;

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_items_;
  std::deque<Item> queue_;
  std::size_t queued_bytes_ = 0;
  bool ended_ = false;
  bool abandoned_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace plait::run
