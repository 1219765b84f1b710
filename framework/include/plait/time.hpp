#pragma once

#include <cmath>
#include <cstdint>

namespace plait {

/// A moment or a duration, in nanoseconds.
using Stamp = std::int64_t;

/// For durations: a double cannot hold the nanoseconds of a Unix time.
constexpr double to_seconds(Stamp duration) { return static_cast<double>(duration) * 1e-9; }
inline Stamp from_seconds(double seconds) { return std::llround(seconds * 1e9); }

}  // namespace plait
