#include "plait/support/fusion/iterated_policy.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace plait::fusion {
namespace {

/// Inflation adds at most this variance a frame: unchecked, 2% a frame is a factor of 140,000 a minute.
constexpr double kInflationCap = 1e-6;
/// A blind stretch that has cost this much of position, as a σ in metres, spoils the run.
constexpr double kAdrift = 1;
/// So does this much more blindness than sight, s: false glimpses can keep that σ small.
constexpr double kLongBlindness = 20;
/// The motion is in doubt if a second's updates have moved the position by more than this, m, and that share of the
/// way.
constexpr double kLargestCorrection = 0.06;
constexpr double kCorrectionShare = 0.02;
constexpr double kLargestRotation = 0.02;  ///< The same for the rotation, rad.
/// A second of sight makes up for this many of blindness: one lucky frame must not wipe the slate.
constexpr double kRecovery = 20;

/// (P⁻¹ + Λ)⁻¹ of the prior's P: the pose's covariance without the drift of what the measurements hang on.
MatX local_covariance(const MatX& covariance, const MatX& information) {
  const Spectrum spectrum = spectrum_of(covariance);
  const MatX root = spectrum.vectors * spectrum.values.cwiseMax(0).cwiseSqrt().asDiagonal();
  const MatX inner = MatX::Identity(6, 6) + product(root.transpose(), product(information, root));
  return product(root, solve_positive(inner, root.transpose()));
}

}  // namespace

void Options::declare(Declaration& declaration) {
  declaration
      .parameter("noise_margin", noise_margin,
                 "Each measurement loses the directions that are within this factor of its noise floor; 0 for no gate.")
      .between(0, 1e6);
  declaration.parameter("reassociate", reassociate, "Associates again in every iteration.");
  declaration
      .parameter("reassociation_distance", reassociation_distance,
                 "Associates again anyway once the pose has moved this far, as after a gap or a poor start.")
      .in("m")
      .between(0, 1e6);
  declaration.parameter("use_quality", use_quality, "Scales each form by its quality factor q.");
  declaration.parameter("inflation", inflation, "ε_P: the share by which the pose's covariance is widened.")
      .between(0, 10);
  declaration.parameter("max_iterations", max_iterations, "K_max, for each iterated update.").between(1, 100);
  declaration.parameter("settled_steps", settled_steps, "The iteration ends after this many small steps in a row.")
      .between(1, 100);
  declaration.parameter("settled_rotation", settled_rotation, "ε_φ: a small step turns less than this.")
      .in("rad")
      .between(0, 1);
  declaration.parameter("settled_position", settled_position, "ε_p: a small step moves less than this.")
      .in("m")
      .between(0, 1);
  declaration.parameter("settled_sigmas", settled_sigmas, "A small step moves no other block by more than this.")
      .in("σ")
      .between(0, 1e9);
  declaration
      .parameter("max_blind", max_blind, "Tracking is lost once a direction has rested on the IMU alone this long.")
      .in("s")
      .between(0, 1e9);
  declaration.parameter("arbitrate", arbitrate,
                        "When the sensors disagree, finds out which is at fault, and mends or outvotes it.");
}

void IteratedPolicy::declare(Declaration& declaration) {
  FusionPolicy::declare(declaration);
  options_.declare(declaration);
}

void IteratedPolicy::fuse(Update& update) {
  const Variable pose = Variable::of_entries(0, 6);
  const MatX prior = update.estimate().covariance(pose);
  predicted_ = update.estimate().navigation().pose;
  const auto solve_afresh = [&] {
    diagnosis_ = {std::vector<Contribution>(measurements().size())};
    solve(update);
  };
  options_.arbitrate ? arbiter_.settle(update, measurements(), solve_afresh) : solve_afresh();
  if (options_.inflation == 0) return;
  const Spectrum spread = spectrum_of(local_covariance(prior, update.pose_information()));
  const VecX added = (options_.inflation * spread.values).cwiseMax(0).cwiseMin(kInflationCap);
  update.add_noise(pose, product_transposed(spread.vectors * added.asDiagonal(), spread.vectors));
}

std::vector<IteratedPolicy::Turn> IteratedPolicy::one_by_one() const {
  std::vector<Turn> turns;
  for (Measurement* const& measurement : measurements()) turns.push_back({{&measurement, 1}, {}});
  for (Measurement* const& measurement : ungated()) turns.push_back({{}, {&measurement, 1}});
  return turns;
}

Iteration IteratedPolicy::iterate(Update& update, const Turn& turn) {
  const auto first = turn.gated.empty() ? 0 : turn.gated.data() - measurements().data();
  return {update, turn.gated, turn.free, options_, std::span(diagnosis_.contributions).subspan(first), diagnosis_};
}

void IteratedPolicy::commit(const Estimate& posterior) {
  blind_ = diagnosis_.is_blind();
  const double seconds = to_seconds(posterior.frame().end - posterior.frame().begin);
  // Wheels or GNSS bound the drift, though no single frame of theirs fixes the pose.
  const bool aided = diagnosis_.ungated.trace() > 0;
  blind_seconds_ = std::max(0.0, blind_seconds_ + (blind_ && !aided ? seconds : -kRecovery * seconds));
  net_blindness_ = std::max(0.0, net_blindness_ + (blind_ && !aided ? seconds : -seconds));
  const double variance = posterior.covariance(posterior.variable(kPosition)).trace();
  const double allowed = std::max(kLargestCorrection, kCorrectionShare * posterior.navigation().velocity.norm());
  corrected_ = std::exp(-seconds) * corrected_ + boxminus(posterior.navigation().pose, predicted_);
  const double excess = std::max(corrected_.head<3>().norm() / kLargestRotation, corrected_.tail<3>().norm() / allowed);
  // However far the pose has jumped, that is over a second later.
  corrected_ /= std::max(1.0, excess / std::numbers::e);
  vague_ = posterior.trajectory().is_measured() && excess > 1;
  if (!blind_) sighted_variance_ = variance;
  adrift_ = variance - sighted_variance_ > kAdrift * kAdrift || (blind_ && net_blindness_ > kLongBlindness);
}

void IteratedPolicy::report(Report& report) const {
  diagnosis_.report(measurements(), gate_amplitude(), report);
  if (options_.arbitrate) arbiter_.report(report);
  if (adrift_) report.fault(kDeadReckoning);
  if (blind_) {
    report.doubt(blind_seconds_ > options_.max_blind ? Status::kLost : Status::kDegraded,
                 "some direction rests on the IMU alone");
  }
  if (vague_) report.doubt(Status::kDegraded, "the last second's motion is in doubt");
}

}  // namespace plait::fusion
