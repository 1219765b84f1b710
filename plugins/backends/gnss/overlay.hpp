#pragma once

#include <span>

#include "plait/services/constraints.hpp"

namespace plait::gnss {

inline Vec3 antenna_of(const PositionConstraint& fix) { return fix.moment.pose * fix.lever_arm; }

/// The heading and shift that lay a path best over its fixes, of which there is at least one.
struct Overlay {
  explicit Overlay(std::span<const PositionConstraint> fixes);

  Pose T_survey_path;
  Vec3 centre = Vec3::Zero();       ///< In the path's frame: where the shift is known best,
  Vec3 information = Vec3::Zero();  ///< and how well, along each axis.
  double heading_information = 1;   ///< At rest the heading is unknown: a σ of one radian.
};

}  // namespace plait::gnss
