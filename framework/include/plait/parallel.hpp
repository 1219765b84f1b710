#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace plait {

/// Calls `work(begin, end)` for each run of `grain` items of [0, count), on the host's threads. The runs do not depend
/// on the number of threads, so results are reproducible when each run writes its own outputs.
void parallel_chunks(std::size_t count, std::size_t grain, const std::function<void(std::size_t, std::size_t)>& work);

/// Calls `make(i)` for each i of [0, count) on the host's threads, and the functions that it returns one at a time, in
/// the order of i. Two for each thread may be waiting.
void parallel_in_order(std::size_t count, const std::function<std::function<void()>(std::size_t)>& make);

/// The one limit on threads for the process, while it lives.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);

 private:
  std::shared_ptr<void> control_;
};

/// The limit in force. Without a ThreadLimit, the number of cores that the process may use.
int thread_limit();

}  // namespace plait
