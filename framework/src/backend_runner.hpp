#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "plait/backend.hpp"

namespace plait {

/// Runs the backends' jobs in order on one worker, and hands back each result a fixed number of frames later.
class BackendRunner {
 public:
  BackendRunner(std::vector<Backend*> backends, int lag);

  /// Collects the frame's jobs, and takes in the results that are due, waiting for them if need be.
  void submit(const Estimate& posterior);
  /// With a limit of one thread there is no worker, and this does the queued jobs.
  void work_if_alone();
  /// From now on there is a worker, and submit() leaves a result that is due until it is ready. It waits only if so
  /// many jobs have piled up that they would fill the memory.
  void stop_waiting();
  /// Takes in every result.
  void drain();
  /// Lets each backend finish, as a last job, and takes in its result.
  void finish(const State& last);

  const Correction& correction() const { return correction_; }
  /// Valid after drain().
  double busy_seconds() const { return busy_milliseconds_ / 1000; }

 private:
  using Jobs = std::vector<std::pair<Backend*, Backend::Job>>;
  using Task = std::packaged_task<std::optional<Correction>()>;
  struct Promised {
    std::size_t due = 0;
    std::future<std::optional<Correction>> result;
  };

  void start_worker();
  void enqueue(Jobs jobs);
  void work(const std::stop_token& stop);
  void take_until(std::size_t frame, bool waiting);

  std::vector<Backend*> backends_;
  std::size_t lag_;
  std::size_t frame_ = 0;
  bool patient_ = true;
  Correction correction_;
  std::deque<Promised> promised_;
  double busy_milliseconds_ = 0;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Task> tasks_;
  std::jthread worker_;
};

}  // namespace plait
