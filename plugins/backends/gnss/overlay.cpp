#include "overlay.hpp"

#include <cmath>

namespace plait::gnss {
namespace {

/// One weight for east and north, because the path's axes are turned against them.
Vec3 weights_of(const PositionConstraint& fix) {
  Vec3 weights = fix.covariance.diagonal().cwiseInverse();
  weights.head<2>().setConstant(weights.head<2>().minCoeff());
  return weights;
}

}  // namespace

Overlay::Overlay(std::span<const PositionConstraint> fixes) {
  Vec3 survey_centre = Vec3::Zero();
  for (const PositionConstraint& fix : fixes) {
    information += weights_of(fix);
    centre += weights_of(fix).cwiseProduct(antenna_of(fix));
    survey_centre += weights_of(fix).cwiseProduct(fix.position);
  }
  centre = centre.cwiseQuotient(information);
  survey_centre = survey_centre.cwiseQuotient(information);

  double cosine = 0;
  double sine = 0;
  for (const PositionConstraint& fix : fixes) {
    const Vec2 from = (antenna_of(fix) - centre).head<2>();
    const Vec2 to = (fix.position - survey_centre).head<2>();
    const double weight = weights_of(fix).x();
    cosine += weight * from.dot(to);
    sine += weight * (from.x() * to.y() - from.y() * to.x());
    heading_information += weight * from.squaredNorm();
  }
  T_survey_path.R = exp_so3(std::atan2(sine, cosine) * Vec3::UnitZ());
  T_survey_path.p = survey_centre - T_survey_path.R * centre;
}

}  // namespace plait::gnss
