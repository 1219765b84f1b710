#include "comparison.hpp"

#include <algorithm>
#include <cmath>

namespace plait::photometric {
namespace {

using vision::Values;

/// The share of a normal distribution that lies beyond its σ.
constexpr double kShareBeyondSigma = 0.32;
constexpr double kLearningPace = 0.5;

/// A patch's taps as its residuals: all of them, or their mean.
template <int Rows>
Values<Rows> pooled(const Taps& taps) {
  if constexpr (Rows == 1) {
    return Values<1>::Constant(taps.mean());
  } else {
    return taps;
  }
}

/// The variance of residuals with these gradients, when their pixel has the covariance `spread`.
template <int Rows>
Values<Rows> variance_from(const vision::Mat2f& spread, const Values<Rows>& dx, const Values<Rows>& dy) {
  return spread(0, 0) * dx.square() + 2 * spread(0, 1) * dx * dy + spread(1, 1) * dy.square();
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  valid += other.valid;
  rejected += other.rejected;
  beyond_sigma += other.beyond_sigma;
  rms_sum += other.rms_sum;
  return *this;
}

double Tally::quality(const Settings& settings) const {
  if (valid == 0) return 0;
  const double rejection = static_cast<double>(rejected) / (valid + rejected);
  const double from_rms = std::exp(-std::max(rms() - settings.good_rms, 0.0) / settings.rms_decay);
  const double from_count = std::min(static_cast<double>(valid) / settings.good_count, 1.0);
  const double from_rejection =
      (settings.max_rejection - rejection) / (settings.max_rejection - settings.good_rejection);
  return from_rms * from_count * std::clamp(from_rejection, 0.0, 1.0);
}

Variable Relation::variable() const {
  if (brightness.value.size() == 0) return T_reference_current.variable;
  return stack({T_reference_current.variable, brightness.variable});
}

VecX Relation::minus(const Relation& origin) const {
  VecX step(6 + brightness.value.size());
  step.head<6>() = boxminus(T_reference_current.pose, origin.T_reference_current.pose);
  step.tail(brightness.value.size()) = brightness.value - origin.brightness.value;
  return step;
}

double Comparison::turn_until(const Relation& now) const {
  const Vec6 step = boxminus(now.T_reference_current.pose, relation.T_reference_current.pose);
  return step.head<3>().norm() + step.tail<3>().norm() / nearest;
}

Comparer::Comparer(const Settings& settings, PatchCutter& cutter, Brightness& brightness)
    : settings_(&settings), cutter_(&cutter), brightness_(&brightness), bearing_noise_(settings.bearing_noise) {}

void Comparer::learn(const Tally& tally) {
  if (tally.valid < settings_->good_count) return;
  const double share = static_cast<double>(tally.beyond_sigma) / (tally.valid + tally.rejected);
  const double wanted =
      std::min(bearing_noise_ * std::exp(kLearningPace * (share - kShareBeyondSigma)), settings_->max_bearing_noise);
  bearing_noise_ = std::max(wanted, settings_->bearing_noise);
}

/// SA-LIVO's Σ_w (V-E) in the image: the return's noise along and across its ray, and the doubt in the pose that placed
/// it.
vision::Mat2f Comparer::anchor_spread(const Vec3& anchor, const Mat6& doubt, const vision::Sight& sight) const {
  const double along = settings_->range_noise * settings_->range_noise;
  const double across = bearing_noise_ * bearing_noise_ * anchor.squaredNorm();
  const Vec3 direction = anchor.normalized();
  const Mat3 lever = hat(anchor);
  const Mat3 spread = across * Mat3::Identity() + (along - across) * direction * direction.transpose() +
                      lever * doubt.topLeftCorner<3, 3>() * lever.transpose() + doubt.bottomRightCorner<3, 3>();
  return (sight.to_pixel * spread * sight.to_pixel.transpose()).cast<float>();
}

/// Samples the patches that pass the three geometric gates: projection, view angle and parallax.
void Comparer::match(const Reference& reference, const Pose& T_reference_current, const Mat6& prior, int level) {
  const double min_cosine = std::cos(settings_->anchors.max_view_angle);
  const Eigen::Matrix<float, 6, 6> pose_spread = prior.cast<float>();
  matches_.clear();
  pairs_.clear();
  for (std::size_t i = 0; i < reference.observations.size(); ++i) {
    const Observation& kept = reference.observations[i];
    if (level >= kept.levels) continue;
    const std::optional<vision::Sight> sight = vision::sight_of(cutter_->camera(), T_reference_current, kept.sight.ray);
    if (!sight) continue;
    const double range = sight->ray.norm();
    if (range <= settings_->anchors.min_range || -kept.normal.dot(sight->ray) <= min_cosine * range) continue;
    const Eigen::Matrix<float, 2, 6> jacobian = sight->pose_jacobian().cast<float>();
    const vision::Mat2f prior_spread = jacobian * (pose_spread * jacobian.transpose());
    // The prior's spread counts as parallax, or the camera would stay off just when nothing else knows the motion.
    const double parallax2 = (sight->pixel - kept.sight.pixel).squaredNorm() + prior_spread.trace();
    if (parallax2 < settings_->min_parallax * settings_->min_parallax) continue;

    const Mat2 warp = settings_->warp ? vision::plane_warp(kept.sight, *sight, kept.normal) : Mat2::Identity();
    const auto patch = cutter_->cut(sight->pixel, level, warp.cast<float>());
    if (!patch) continue;
    matches_.push_back({i, range, jacobian, anchor_spread(kept.sight.ray, reference.doubt, *sight), prior_spread});
    pairs_.push_back({kept.taps[level], patch->value, patch->dx, patch->dy, kept.sight.pixel.cast<float>(),
                      sight->pixel.cast<float>(), kept.texture});
  }
}

/// Writes a pair's rows if it passes the photometric gates.
template <int Rows>
bool Comparer::add_rows(std::size_t pair, std::size_t first_row, int unknowns, float weight, Tally& tally) {
  const Match& match = matches_[pair];
  const Brightness::Difference& difference = differences_[pair];
  const Values<Rows> misfit = pooled<Rows>(difference.misfit);
  const Values<Rows> dx = pooled<Rows>(difference.dx);
  const Values<Rows> dy = pooled<Rows>(difference.dy);
  const auto floor = static_cast<float>(settings_->grey_noise * settings_->grey_noise);
  const Values<Rows> variance = floor + variance_from<Rows>(match.anchor_spread, dx, dy);

  const float rms = std::sqrt(difference.misfit.square().mean());
  const float chi2 = (misfit.square() / (variance + variance_from<Rows>(match.prior_spread, dx, dy))).mean();
  if (chi2 > 1) ++tally.beyond_sigma;
  if (rms > settings_->max_rms || chi2 > settings_->chi2_gate ||
      vision::correlation(pairs_[pair].reference, pairs_[pair].current) < settings_->min_correlation) {
    ++tally.rejected;
    return false;
  }
  ++tally.valid;
  tally.rms_sum += rms;

  const auto write = [&](std::span<double> column, const Values<Rows>& values) {
    Eigen::Map<Eigen::Array<double, Rows, 1>>(column.data() + first_row) = values.template cast<double>();
  };
  for (int k = 0; k < 6; ++k) write(batch_.jacobian(k), match.jacobian(0, k) * dx + match.jacobian(1, k) * dy);
  for (int k = 0; k < unknowns; ++k) write(batch_.jacobian(6 + k), pooled<Rows>(difference.jacobian.col(k)));
  write(batch_.residuals(), pooled<Rows>(difference.residual));
  const auto huber = static_cast<float>(settings_->max_rms / 2);
  write(batch_.weights(), weight * huber / (misfit.abs().max(huber) * variance));
  return true;
}

Comparison Comparer::compare(const Reference& reference, const Relation& relation, const Mat6& prior, int level) {
  Comparison comparison{relation, {}, {}, {}, settings_->anchors.max_range};
  match(reference, relation.T_reference_current.pose, prior, level);
  if (pairs_.empty()) return comparison;
  differences_.resize(pairs_.size());
  const double trust = brightness_->compare(relation.brightness.value, pairs_, differences_);

  const bool per_pixel = settings_->residual == "per_pixel";
  const std::size_t rows = per_pixel ? Brightness::kTaps : 1;
  const auto unknowns = static_cast<int>(relation.brightness.value.size());
  batch_.resize(rows * pairs_.size(), 6 + unknowns);
  for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
    const std::size_t observation = matches_[pair].observation;
    const int uses = settings_->decorrelate ? reference.observations[observation].uses + 1 : 1;
    const auto weight = static_cast<float>(trust / uses);
    const std::size_t first_row = rows * comparison.used.size();
    const bool passed = per_pixel ? add_rows<Brightness::kTaps>(pair, first_row, unknowns, weight, comparison.tally)
                                  : add_rows<1>(pair, first_row, unknowns, weight, comparison.tally);
    if (!passed) continue;
    comparison.used.push_back(observation);
    comparison.nearest = std::min(comparison.nearest, matches_[pair].range);
  }
  batch_.truncate(rows * comparison.used.size());
  comparison.form = batch_.sum({});
  return comparison;
}

}  // namespace plait::photometric
