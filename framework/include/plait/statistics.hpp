#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace plait {

/// The value below which `share` of the values lie. There is at least one.
template <class T>
T quantile(std::vector<T> values, double share) {
  const auto rank = std::min(static_cast<std::size_t>(share * static_cast<double>(values.size())), values.size() - 1);
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

/// Of an even number of values, the higher of the middle two.
template <class T>
T median(std::vector<T> values) {
  return quantile(std::move(values), 0.5);
}

}  // namespace plait
