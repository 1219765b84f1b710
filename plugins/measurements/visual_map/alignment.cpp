#include "alignment.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plait/statistics.hpp"

namespace plait::visual_map {
namespace {

using Kind = Alignment::Outcome::Kind;

/// With fewer matches than this, or under this share of the patches that were compared, the rest may be lookalikes.
constexpr std::size_t kFewestMatches = 4;
constexpr double kLeastShare = 0.25;
/// The median of χ² with two degrees of freedom.
constexpr double kMedianError = 1.39;
/// The scale of the Geman–McClure kernel, in typical errors.
constexpr double kKernelScale = 6;
/// The usual error follows slowly, so that a moment in which the prior is wrong does not weaken the camera.
constexpr double kLearningPace = 0.05;

}  // namespace

Alignment::Alignment(const Settings& settings, vision::PatchCutter& cutter, Brightness& brightness,
                     const Anchor& anchor)
    : settings_(&settings), cutter_(&cutter), brightness_(&brightness), anchor_(&anchor) {}

void Alignment::compare(const Estimate& estimate, const Pose& now, std::span<const Track> tracks, int level) {
  pose_ = now;
  groups_.clear();
  outcomes_.assign(tracks.size(), {});
  for (std::size_t first = 0, end = 0; first < tracks.size(); first = end) {
    const View& view = *tracks[first].patch->view;
    while (end < tracks.size() && tracks[end].patch->view.get() == &view) ++end;
    Group group{
        &view, view.locate(estimate, *anchor_).pose, brightness_->unknowns(estimate, view.brightness).value, {}, {}};
    sample(group, tracks.first(end), first, level);
    if (!group.matches.empty()) groups_.push_back(std::move(group));
  }

  std::vector<double> errors;
  double compared = 0;
  for (const Outcome& outcome : outcomes_) {
    if (outcome.kind == Kind::kMatched) errors.push_back(outcome.error);
    if (outcome.kind != Kind::kUnseen) ++compared;
  }
  if (errors.size() < kFewestMatches || static_cast<double>(errors.size()) < kLeastShare * compared) groups_.clear();
  typical_error_ = errors.empty() ? 1 : std::max(median(std::move(errors)) / kMedianError, 1.0);
  for (Group& group : groups_) group.form = sum(group);
}

/// Matches the tracks from `first` on, which share the group's view.
void Alignment::sample(Group& group, std::span<const Track> tracks, std::size_t first, int level) {
  pairs_.clear();
  std::vector<Match> sampled;
  for (std::size_t i = first; i < tracks.size(); ++i) {
    const Point& point = *tracks[i].point;
    const Patch& patch = *tracks[i].patch;
    if (std::cmp_greater_equal(level, patch.pyramid.size())) continue;
    const std::optional<Sighting> sighting = point.sight(patch, group.pose, cutter_->camera(), pose_);
    if (!sighting) continue;
    const vision::Sight& seen = sighting->sight;
    const std::optional<Sample> current = sample_patch(*cutter_, seen.pixel, level, sighting->warp);
    if (!current) continue;
    outcomes_[i] = {Kind::kRejected, seen.pixel};
    if (vision::correlation(patch.pyramid[level], current->value) < settings_->min_correlation) continue;
    for (int k = 0; k < kQuarters; ++k) {
      pairs_.push_back({patch.pyramid[level].col(k), current->value.col(k), current->dx.col(k), current->dy.col(k),
                        patch.centres[k], current->centres[k], patch.texture});
    }

    // When the view's ray or the plane moves, the point slides along the ray to stay on the plane.
    const Vec2 per_height = seen.to_pixel * sighting->ray / point.normal.dot(sighting->ray);
    const Camera::Jacobian slid = seen.to_pixel - per_height * point.normal.transpose();
    const double pixel_noise = settings_->pixel_noise / vision::level_scale(level);
    Match& match = sampled.emplace_back();
    match.track = i;
    match.jacobian << seen.pose_jacobian(), -slid * hat(sighting->ray), slid;
    match.spread =
        point.height_variance * per_height * per_height.transpose() + pixel_noise * pixel_noise * Mat2::Identity();
  }
  if (sampled.empty()) return;

  differences_.resize(pairs_.size());
  const double trust = brightness_->compare(group.brightness, pairs_, differences_);
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    if (!weigh(sampled[i], kQuarters * i, group.brightness.size())) continue;
    sampled[i].moments *= trust;
    group.matches.push_back(std::move(sampled[i]));
  }
}

/// Sums a match's taps, if it passes the gate.
bool Alignment::weigh(Match& match, std::size_t first_pair, Eigen::Index unknowns) {
  constexpr int kTaps = Brightness::kTaps;
  constexpr int kRows = kQuarters * kTaps;
  Eigen::Matrix<double, kRows, Eigen::Dynamic, 0, kRows, kMostColumns> rows(kRows, 3 + unknowns);
  Eigen::Matrix<double, kRows, 1> misfit;
  for (int k = 0; k < kQuarters; ++k) {
    const Brightness::Difference& difference = differences_[first_pair + k];
    const auto write = [&](Eigen::Index column, const Brightness::Taps& taps) {
      rows.col(column).segment<kTaps>(k * kTaps) = taps.cast<double>() / settings_->grey_noise;
    };
    write(0, difference.dx);
    write(1, difference.dy);
    for (Eigen::Index i = 0; i < unknowns; ++i) write(2 + i, difference.jacobian.col(i));
    write(2 + unknowns, difference.residual);
    misfit.segment<kTaps>(k * kTaps) = difference.misfit.cast<double>();
  }
  if (misfit.squaredNorm() > kRows * settings_->max_rms * settings_->max_rms) return false;

  Moments& M = match.moments;
  M.resize(rows.cols(), rows.cols());
  for (Eigen::Index a = 0; a < M.rows(); ++a) {
    for (Eigen::Index b = 0; b <= a; ++b) M(a, b) = M(b, a) = rows.col(a).dot(rows.col(b));
  }
  const Mat2 G = M.topLeftCorner<2, 2>();
  const Vec2 pull = Vec2(rows.col(0).dot(misfit), rows.col(1).dot(misfit)) / settings_->grey_noise;
  Outcome& outcome = outcomes_[match.track];
  outcome.kind = Kind::kMatched;
  outcome.error = pull.dot((G + G * match.spread * G + 1e-9 * Mat2::Identity()).inverse() * pull);

  // An error in the point moves all its taps together, so it is marginalised once, not added to each tap's variance.
  // It is real: a camera that is aimed 1° off takes its depths from beside the point.
  const Eigen::Matrix<double, 2, Eigen::Dynamic, 0, 2, kMostColumns> shift = M.topRows<2>();
  const Mat2 gain = match.spread * (Mat2::Identity() + G * match.spread).inverse();
  for (Eigen::Index b = 0; b < M.cols(); ++b) M.col(b) -= shift.transpose().lazyProduct(Vec2(gain * shift.col(b)));
  return true;
}

Form Alignment::sum(const Group& group) const {
  const Eigen::Index unknowns = group.brightness.size();
  const double variance_factor = 1 + settings_->shared_error * (usual_error_ - 1);
  // The last row and column are the residual's.
  MatX whole = MatX::Zero(kPoses + unknowns + 1, kPoses + unknowns + 1);
  for (const Match& match : group.matches) {
    const double damping = 1 + outcomes_[match.track].error / (kKernelScale * typical_error_);
    const double weight = 1 / (damping * damping * variance_factor);
    const Moments& M = match.moments;
    const Eigen::Matrix<double, kPoses, 2> JtW = weight * match.jacobian.transpose();
    whole.topLeftCorner<kPoses, kPoses>() += (JtW * M.topLeftCorner<2, 2>()).eval().lazyProduct(match.jacobian);
    for (Eigen::Index k = 0; k <= unknowns; ++k) whole.col(kPoses + k).head<kPoses>() += JtW * M.col(2 + k).head<2>();
    whole.bottomRightCorner(unknowns + 1, unknowns + 1) += weight * M.bottomRightCorner(unknowns + 1, unknowns + 1);
  }
  const Eigen::Index size = kPoses + unknowns;
  return {{}, whole.topLeftCorner(size, size).selfadjointView<Eigen::Upper>(), -whole.col(size).head(size), 1, {}};
}

void Alignment::learn() {
  if (!groups_.empty()) usual_error_ *= std::pow(typical_error_ / usual_error_, kLearningPace);
}

Alignment::PoseStep Alignment::step_to(const Pose& now, const Pose& own, const Group& group) const {
  return (PoseStep() << boxminus(now, pose_), boxminus(own, group.pose)).finished();
}

void Alignment::linearize(const Estimate& estimate, const UncertainPose& now, std::vector<Form>& forms) const {
  for (const Group& group : groups_) {
    const UncertainPose own = group.view->locate(estimate, *anchor_);
    const Brightness::Unknowns brightness = brightness_->unknowns(estimate, group.view->brightness);
    VecX step(kPoses + group.brightness.size());
    step.head<kPoses>() = step_to(now.pose, own.pose, group);
    step.tail(group.brightness.size()) = brightness.value - group.brightness;
    forms.push_back(moved(group.form, stack({now.variable, own.variable, brightness.variable}), step));
  }
}

double Alignment::shift(const Estimate& estimate, const Pose& now) const {
  double squares = 0;
  double count = 0;
  for (const Group& group : groups_) {
    const PoseStep step = step_to(now, group.view->locate(estimate, *anchor_).pose, group);
    for (const Match& match : group.matches) squares += (match.jacobian * step).squaredNorm();
    count += static_cast<double>(group.matches.size());
  }
  return count > 0 ? std::sqrt(squares / count) : 0;
}

}  // namespace plait::visual_map
