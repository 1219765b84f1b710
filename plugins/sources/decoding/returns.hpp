#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "plait/messages.hpp"

namespace plait::sources {

/// Drivers mark a beam without a return by NaN or by zeros.
inline bool is_return(float x, float y, float z) {
  const float squared_range = x * x + y * y + z * z;
  return squared_range > 0 && squared_range < std::numeric_limits<float>::infinity();
}

/// The direction of a point about the z axis, counter-clockwise from x, in turns from −½ to ½.
inline float azimuth_in_turns(const Eigen::Vector3f& point) {
  return std::atan2(point.y(), point.x()) * (0.5F * std::numbers::inv_pi_v<float>);
}

/// The share of a turn, from 0 to 1, after which a LiDAR that spins clockwise from azimuth `start` faces `point`.
inline float clockwise_turn(float start, const Eigen::Vector3f& point) {
  const float turns = start - azimuth_in_turns(point);
  return turns - std::floor(turns);
}

}  // namespace plait::sources
