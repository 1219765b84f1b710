#pragma once

#include <functional>

#include "plugins/backends/place_recognition/places.hpp"

namespace plait::scan_context {

/// Whether `later` can be nowhere but where a registration has put it, `T_earlier_later` from the place at `earlier`
/// along the odometry's axes. Either the odometry says so too, or the earlier scans rule out both where the odometry
/// has it and every other place that they show.
bool is_beyond_doubt(const place_recognition::Places& places, std::size_t earlier,
                     const place_recognition::Place& later, const Pose& T_earlier_later,
                     const std::function<bool(const place_recognition::Visit&)>& eligible);

}  // namespace plait::scan_context
