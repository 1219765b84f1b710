#include "plugins/backends/placing/track.hpp"

#include <algorithm>
#include <cmath>

#include "plait/support/chain/inbox.hpp"

namespace plait::placing {
namespace {

constexpr std::size_t kMostKnots = 2000;
/// Multiplies the drift's variance where the map does not check it, so that the doubt errs on the large side.
constexpr double kUnchecked = 25;
constexpr double kSurprise = 22.5;  ///< χ² at 99.9%, with six degrees of freedom.

}  // namespace

Track::Track(const Leg& first, const Pose& T_map_odom) {
  Vec6 sigma;
  sigma << Vec3::Constant(0.01), Vec3::Constant(0.1);
  const Mat6 covariance = sigma.cwiseAbs2().asDiagonal();
  const Pose pose{T_map_odom.R, T_map_odom * first.origin};
  knots_.push_back({first.stamp, first.origin, pose, covariance, pose, covariance});
}

void Track::predict(const Leg& leg) {
  if (knots_.size() == kMostKnots) settle_the_oldest();
  const Knot& last = knots_.back();
  const Pose pose{last.pose.R, last.pose * (leg.origin - last.origin)};
  const Mat6 F = lever_jacobian(pose.p - last.pose.p);
  const Mat6 covariance = MatX(product_transposed(product(F, last.covariance), F)) +
                          (last.fixed ? 1 : kUnchecked) * keyframe_chain::rotated(pose.R, leg.drift);
  knots_.push_back({leg.stamp, leg.origin, pose, covariance, pose, covariance});
}

void Track::update(const Fit& fit) {
  Knot& knot = knots_.back();
  const Vec6 innovation = boxminus(fit.T_map_cloud, knot.prior);
  const Vec6 pull = fit.information * innovation;
  const auto posterior = [&]() -> Mat6 {
    const Mat6 information = Mat6(solve_positive(knot.prior_covariance, Mat6::Identity())) + fit.information;
    return solve_positive(information, Mat6::Identity());
  };
  // An odometry that has slipped by more than it admits to must not hold the track back.
  if (innovation.dot(pull) - pull.dot(posterior() * pull) > kSurprise) {
    knot.prior_covariance += innovation * innovation.transpose();
  }
  knot.covariance = posterior();
  knot.pose = boxplus(knot.prior, knot.covariance * pull);
  knot.fixed = true;
}

double Track::doubt() const { return 3 * std::sqrt(knots_.back().covariance.bottomRightCorner<3, 3>().trace()); }

Correction::Anchor Track::anchor_of(const Knot& knot, const Pose& pose) {
  return {knot.stamp, {pose.R, pose.p - pose.R * knot.origin}};
}

std::vector<Correction::Anchor> Track::smoothed() const {
  std::vector<Correction::Anchor> anchors = settled_;
  anchors.resize(settled_.size() + knots_.size());
  Pose pose = T_map_leg();
  anchors.back() = anchor_of(knots_.back(), pose);
  for (std::size_t i = knots_.size() - 1; i > 0; --i) {
    const Knot& later = knots_[i];
    const Knot& knot = knots_[i - 1];
    const Vec6 pull = solve_positive(later.prior_covariance, boxminus(pose, later.prior));
    const Vec6 carried = lever_jacobian(later.prior.p - knot.pose.p).transpose() * pull;
    pose = boxplus(knot.pose, knot.covariance * carried);
    anchors[settled_.size() + i - 1] = anchor_of(knot, pose);
  }
  return anchors;
}

void Track::settle_the_oldest() {
  settled_ = smoothed();
  knots_.erase(knots_.begin(), knots_.begin() + kMostKnots / 2);
  settled_.resize(settled_.size() - knots_.size());
}

}  // namespace plait::placing
