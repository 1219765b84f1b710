#include "plait/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>

namespace plait {

void parallel_chunks(std::size_t count, std::size_t grain, const std::function<void(std::size_t, std::size_t)>& work) {
  const std::size_t chunks = (count + grain - 1) / grain;
  const auto run = [&](std::size_t chunk) { work(chunk * grain, std::min(count, (chunk + 1) * grain)); };
  if (chunks > 1 && thread_limit() > 1) {
    tbb::parallel_for(std::size_t{0}, chunks, run);
  } else {
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) run(chunk);
  }
}

void parallel_in_order(std::size_t count, const std::function<std::function<void()>(std::size_t)>& make) {
  using Finish = std::function<void()>;
  std::size_t next = 0;
  const auto number = [&](tbb::flow_control& control) {
    if (next == count) control.stop();
    return next++;
  };
  tbb::parallel_pipeline(
      2 * static_cast<std::size_t>(thread_limit()),
      tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, number) &
          tbb::make_filter<std::size_t, Finish>(tbb::filter_mode::parallel, make) &
          tbb::make_filter<Finish, void>(tbb::filter_mode::serial_in_order, [](const Finish& finish) { finish(); }));
}

ThreadLimit::ThreadLimit(int threads)
    : control_(std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                                     static_cast<std::size_t>(std::max(threads, 1)))) {}

int thread_limit() {
  return static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

}  // namespace plait
