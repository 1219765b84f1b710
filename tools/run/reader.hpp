#pragma once

#include <atomic>
#include <exception>
#include <map>
#include <optional>
#include <random>
#include <thread>

#include "plait/message_queue.hpp"
#include "plait/source.hpp"
#include "tools/run/lookout.hpp"
#include "tools/run/run.hpp"

namespace plait::run {

/// Takes a source's messages, in their order, and drops the request's share of LiDAR points. With `ahead`, a thread
/// reads while the caller estimates. Nothing else may use the source, the lookout or its watch while a Reader lives.
class Reader {
 public:
  /// `lookout` reads from `source`.
  Reader(Source& source, Lookout& lookout, const Request& request, bool ahead);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// Nothing at the end. What the source throws comes after the messages before it.
  std::optional<Message> next();
  double progress() const { return progress_; }

 private:
  std::optional<Message> read();
  void drop_points(Message& message);
  void read_ahead();

  Source* source_;
  Lookout* lookout_;
  double dropout_;
  std::uint64_t seed_;
  std::map<int, std::mt19937_64> random_;  ///< By sensor, so that reading one more changes no other.

  std::atomic<double> progress_ = 0;
  MessageQueue queue_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace plait::run
