#pragma once

#include <cstddef>
#include <cstdint>

namespace plait::vision {

/// Writes `width` pixels of `kSamples` bytes, each the mean of two by two in the two rows.
template <std::size_t kSamples>
void halve_row(const std::uint8_t* upper, const std::uint8_t* lower, std::size_t width, std::uint8_t* __restrict out) {
  for (std::size_t x = 0; x < width; ++x) {
    for (std::size_t sample = 0; sample < kSamples; ++sample) {
      const std::size_t left = 2 * kSamples * x + sample;
      const std::size_t right = left + kSamples;
      out[kSamples * x + sample] =
          static_cast<std::uint8_t>((upper[left] + upper[right] + lower[left] + lower[right] + 2) >> 2);
    }
  }
}

}  // namespace plait::vision
