#pragma once

#include <functional>
#include <future>
#include <utility>
#include <vector>

#include "plait/parallel.hpp"

namespace plait::mapping {

/// Does a sink's jobs in order, beside the frame loop unless there is only one thread. What a job throws comes out of a
/// later call. Declare it after all that the jobs use, since it waits for them when it goes.
class Errand {
 public:
  void post(std::function<void()> job) {
    posted_.push_back(std::move(job));
    if (posted_.size() == kBatch) start();
  }

  /// Returns once all jobs are done.
  void finish() {
    start();
    running_.get();
  }

  /// Calls `save` even if a job has failed, so that what came before it is not lost.
  void finish_then(const std::function<void()>& save) {
    try {
      finish();
    } catch (const std::exception&) {
      save();
      throw;
    }
    save();
  }

 private:
  /// Two batches hold on to their scans and images, and the loop waits only between batches.
  static constexpr std::size_t kBatch = 6;

  void start() {
    auto work = [jobs = std::exchange(posted_, {})]() mutable {
      for (auto& job : jobs) std::exchange(job, nullptr)();
    };
    if (running_.valid()) running_.get();
    running_ = std::async(thread_limit() > 1 ? std::launch::async : std::launch::deferred, std::move(work));
  }

  std::vector<std::function<void()>> posted_;
  std::future<void> running_;
};

}  // namespace plait::mapping
