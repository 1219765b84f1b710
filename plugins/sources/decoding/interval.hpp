#pragma once

#include <algorithm>
#include <limits>

#include "plait/time.hpp"

namespace plait::sources {

/// Recorded times are kept below this, so that sums and differences of them cannot overflow.
inline constexpr Stamp kLatestTime = std::numeric_limits<Stamp>::max() / 2;

/// From `first` to `last` inclusive. It starts empty.
struct Interval {
  Stamp first = kLatestTime;
  Stamp last = 0;

  static Interval always() { return {0, kLatestTime}; }
  bool empty() const { return first > last; }
  bool holds(Stamp time) const { return first <= time && time <= last; }
  bool meets(const Interval& other) const { return first <= other.last && other.first <= last; }
  void include(const Interval& other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

}  // namespace plait::sources
