#pragma once

#include <functional>
#include <optional>

#include "plugins/backends/place_recognition/places.hpp"

namespace plait::scan_context {

/// Whether `later` can be nowhere but where a registration has put it, `T_earlier_later` from the place at `earlier`
/// along the odometry's axes. Either the odometry says so too, or the earlier scans rule out both where the odometry
/// has it and every other place that they show.
bool is_beyond_doubt(const place_recognition::Places& places, std::size_t earlier,
                     const place_recognition::Place& later, const Pose& T_earlier_later,
                     const std::function<bool(const place_recognition::Visit&)>& eligible);

/// Where a place of a new segment lies, along the odometry's axes, from the nearest place of the segments before.
struct Sighting {
  std::size_t earlier = 0;
  Pose T_earlier_later;
};

/// Looks for `later` in the map around where the segment before ended. None unless only one pose fits.
std::optional<Sighting> find_again(const place_recognition::Places& places, const place_recognition::Place& later);

}  // namespace plait::scan_context
