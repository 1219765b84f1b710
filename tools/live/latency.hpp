#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>

namespace plait::live {

/// A histogram of short times, which one thread fills while another reads it.
class Latency {
 public:
  void add(std::chrono::duration<double, std::milli> time) {
    ++bins_.at(static_cast<std::size_t>(std::min(time.count() / kBinMilliseconds, kBins - 1.0)));
    ++count_;
  }
  std::size_t count() const { return count_; }

  /// The milliseconds that this share of the times stayed under. Any over 100 ms count as that.
  double quantile_ms(double share) const {
    const double wanted = share * static_cast<double>(count_);
    std::size_t bin = 0;
    for (std::size_t seen = 0; bin < kBins && static_cast<double>(seen) < wanted;) seen += bins_.at(bin++);
    return static_cast<double>(bin) * kBinMilliseconds;
  }

 private:
  static constexpr double kBinMilliseconds = 0.01;
  static constexpr std::size_t kBins = 10'000;

  std::array<std::atomic<std::size_t>, kBins> bins_{};
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace plait::live
