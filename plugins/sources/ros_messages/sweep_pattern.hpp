#pragma once

#include <optional>
#include <vector>

#include "plugins/sources/ros_messages/cloud.hpp"

namespace plait::sources {

/// How the time of a point follows from its place, in a cloud that has no times.
struct SweepPattern {
  enum class Kind {
    kSpin,     ///< The points are in firing order, and the azimuth tells the time.
    kColumns,  ///< An organised cloud, a column for each firing.
    kOrder,    ///< The points are in firing order, at a steady rate.
    kAzimuth,  ///< The points are in any order, and a clockwise sweep begins at `start`.
    kInstant   ///< All were measured at once, or have been deskewed.
  };

  Kind kind = Kind::kInstant;
  bool clockwise = true;
  float start = 0;  ///< In turns.
};

/// The pattern that a cloud shows, if any. `returns` are its numbered_returns().
std::optional<SweepPattern> find_pattern(const Cloud& cloud, const std::vector<LidarPoint>& returns);

/// Turns the `offset` of numbered_returns() into nanoseconds after the start of a sweep that takes `period`.
void derive_times(const SweepPattern& pattern, Stamp period, const Cloud& cloud, std::vector<LidarPoint>& returns);

}  // namespace plait::sources
