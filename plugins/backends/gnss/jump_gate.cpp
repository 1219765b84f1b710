#include "jump_gate.hpp"

#include <cmath>

#include "overlay.hpp"

namespace plait::gnss {
namespace {

constexpr std::size_t kKeptFixes = 10;

}  // namespace

double JumpGate::distance_to(const PositionConstraint& fix, double drift) const {
  const Overlay overlay(good_);
  const Vec3 travel = antenna_of(fix) - overlay.centre;
  Mat3 covariance = fix.covariance;
  covariance.diagonal() += overlay.information.cwiseInverse() + Vec3::Constant(drift * drift * travel.squaredNorm());
  covariance.diagonal().head<2>().array() += travel.head<2>().squaredNorm() / overlay.heading_information;
  const Vec3 surprise = fix.position - overlay.T_survey_path * antenna_of(fix);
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
  if (good_.size() > kKeptFixes) good_.erase(good_.begin());
  return true;
}

void JumpGate::clear() {
  good_.clear();
  outliers_in_a_row_ = 0;
}

}  // namespace plait::gnss
