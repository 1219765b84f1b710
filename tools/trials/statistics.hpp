#pragma once

#include <span>

namespace plait::trials {

/// These give NaN for too few values, and when one of them is NaN.
double mean(std::span<const double> values);
double geometric_mean(std::span<const double> values);
double standard_deviation(std::span<const double> values);

/// A mean with Student's confidence interval.
struct Interval {
  double mean = 0;
  double low = 0;
  double high = 0;

  bool excludes_zero() const { return low > 0 || high < 0; }
};

/// Of second − first, pair by pair. One pair gives no bounds.
Interval paired_difference(std::span<const double> first, std::span<const double> second, double confidence);

}  // namespace plait::trials
