#include "jump_gate.hpp"

#include <cmath>

namespace plait::gnss {
namespace {

constexpr std::size_t kKeptFixes = 10;

Vec3 antenna_in_odom(const PositionConstraint& fix) { return fix.moment.pose * fix.lever_arm; }
Vec3 weights_of(const PositionConstraint& fix) { return fix.covariance.diagonal().cwiseInverse(); }

}  // namespace

double JumpGate::distance_to(const PositionConstraint& fix, double drift) const {
  Vec3 weight = Vec3::Zero();
  Vec3 odom_centre = Vec3::Zero();
  Vec3 survey_centre = Vec3::Zero();
  for (const PositionConstraint& good : good_) {
    // One weight for east and north, because the odometry's axes are turned against them.
    Vec3 own = weights_of(good);
    own.head<2>().setConstant(own.head<2>().minCoeff());
    weight += own;
    odom_centre += own.cwiseProduct(antenna_in_odom(good));
    survey_centre += own.cwiseProduct(good.position);
  }
  odom_centre = odom_centre.cwiseQuotient(weight);
  survey_centre = survey_centre.cwiseQuotient(weight);

  double cosine = 0;
  double sine = 0;
  double heading_information = 1;  // At rest the heading is unknown: a σ of one radian.
  for (const PositionConstraint& good : good_) {
    const Vec2 from = (antenna_in_odom(good) - odom_centre).head<2>();
    const Vec2 to = (good.position - survey_centre).head<2>();
    const double own = weights_of(good).head<2>().minCoeff();
    cosine += own * from.dot(to);
    sine += own * (from.x() * to.y() - from.y() * to.x());
    heading_information += own * from.squaredNorm();
  }

  const Vec3 travel = exp_so3(std::atan2(sine, cosine) * Vec3::UnitZ()) * (antenna_in_odom(fix) - odom_centre);
  Mat3 covariance = fix.covariance;
  covariance.diagonal() += weight.cwiseInverse() + Vec3::Constant(drift * drift * travel.squaredNorm());
  covariance.diagonal().head<2>().array() += travel.head<2>().squaredNorm() / heading_information;
  const Vec3 surprise = fix.position - survey_centre - travel;
  return std::sqrt(surprise.dot(solve_positive(covariance, surprise).col(0)));
}

bool JumpGate::admit(const PositionConstraint& fix, const Rules& rules) {
  if (!good_.empty() && distance_to(fix, rules.drift) > rules.sigmas) {
    if (outliers_in_a_row_++ == 0) first_outlier_ = fix.moment.stamp;
    if (to_seconds(fix.moment.stamp - first_outlier_) < rules.patience) return false;
    good_.clear();
  }
  outliers_in_a_row_ = 0;
  good_.push_back(fix);
  if (good_.size() > kKeptFixes) good_.pop_front();
  return true;
}

void JumpGate::clear() {
  good_.clear();
  outliers_in_a_row_ = 0;
}

}  // namespace plait::gnss
