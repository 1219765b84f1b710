#pragma once

#include <chrono>

namespace plait {

/// A source holds one while it does work that is the estimator's rather than decoding, such as filtering points or
/// shrinking images. That time counts in a run's `estimator_ms_mean`. sort_by_time() holds its own, and they may nest.
class Preparation {
 public:
  Preparation();
  Preparation(const Preparation&) = delete;
  Preparation& operator=(const Preparation&) = delete;
  ~Preparation();

  /// The wall time that the calling thread has spent so, in all.
  static double seconds();

 private:
  double seconds_before_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace plait
