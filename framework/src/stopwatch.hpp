#pragma once

#include <chrono>

namespace plait {

/// Adds the wall time of its own life to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& milliseconds) : total_(&milliseconds) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { *total_ += std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  double* total_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace plait
