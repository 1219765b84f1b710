#include "plugins/fusion/common/iterated_policy.hpp"

#include <algorithm>

#include "plugins/fusion/common/gates.hpp"

namespace plait::fusion {
namespace {

/// Inflation adds at most this variance a frame: unchecked, 2% a frame is a factor of 140,000 a minute.
constexpr double kInflationCap = 1e-6;
/// A rotation is weighed as the motion that it causes at this range, m.
constexpr double kTypicalRange = 10;
/// Steps that follow a coarse association, or that call for a new one, do not count as iterations up to this many.
constexpr int kMostExtraSteps = 10;
/// A second of sight makes up for this many of blindness: one lucky frame must not wipe the slate.
constexpr double kRecovery = 20;

}  // namespace

void IteratedPolicy::declare(Declaration& declaration) {
  FusionPolicy::declare(declaration);
  declaration
      .parameter("sigma_min", options_.sigma_min,
                 "SAIF's gate: a direction whose amplitude √λ is below this is weakened in proportion; 0 for no gate.")
      .in("1/m, 1/rad")
      .between(0, 1e9);
  declaration
      .parameter("noise_margin", options_.noise_margin,
                 "Each measurement loses the directions that are within this factor of its noise floor; 0 for no gate.")
      .between(0, 1e6);
  declaration.parameter("reassociate", options_.reassociate, "Associates again in every iteration.");
  declaration
      .parameter("reassociation_distance", options_.reassociation_distance,
                 "Associates again anyway once the pose has moved this far, as after a gap or a poor start.")
      .in("m")
      .between(0, 1e6);
  declaration.parameter("use_quality", options_.use_quality, "Scales each form by its quality factor q.");
  declaration.parameter("inflation", options_.inflation, "ε_P: the share by which the pose's covariance is widened.")
      .between(0, 10);
  declaration.parameter("max_iterations", options_.max_iterations, "K_max, for each iterated update.").between(1, 100);
  declaration
      .parameter("settled_steps", options_.settled_steps, "The iteration ends after this many small steps in a row.")
      .between(1, 100);
  declaration.parameter("settled_rotation", options_.settled_rotation, "ε_φ: a small step turns less than this.")
      .in("rad")
      .between(0, 1);
  declaration.parameter("settled_position", options_.settled_position, "ε_p: a small step moves less than this.")
      .in("m")
      .between(0, 1);
  declaration
      .parameter("max_blind", options_.max_blind,
                 "Tracking is lost once a direction has rested on the IMU alone this long.")
      .in("s")
      .between(0, 1e9);
}

void IteratedPolicy::fuse(Update& update) {
  diagnosis_ = {std::vector<Contribution>(measurements().size())};
  schedule(update);
  if (options_.inflation > 0) update.inflate_pose(options_.inflation, kInflationCap);
}

void IteratedPolicy::iterate(Update& update, Group gated, Group free) {
  std::vector<Measurement*> all(gated.begin(), gated.end());
  all.insert(all.end(), free.begin(), free.end());
  std::vector<Measurement*> to_associate = all;
  Vec6 since_association = Vec6::Zero();
  int extra_steps = 0;

  for (int steps = 0, settled = 0; steps < options_.max_iterations + extra_steps && settled < options_.settled_steps;
       ++steps) {
    std::erase_if(to_associate, [&](Measurement* one) { return update.associate(*one) == Association::kFinal; });
    Information sum = update.nothing();
    const bool observed = gather(update, gated, free, sum);
    if (!observed && steps == 0 && to_associate.empty()) break;
    const Vec6 step = update.step(sum);

    since_association += step;
    const bool far = since_association.head<3>().norm() * kTypicalRange + since_association.tail<3>().norm() >
                     options_.reassociation_distance;
    const bool provisional = far || !to_associate.empty();
    if (far || options_.reassociate) {
      to_associate = all;
      since_association.setZero();
    }
    if (provisional) extra_steps = std::min(extra_steps + 1, kMostExtraSteps);
    const bool small =
        step.head<3>().norm() < options_.settled_rotation && step.tail<3>().norm() < options_.settled_position;
    settled = small && !provisional ? settled + 1 : 0;
  }
  update.conclude();
  diagnosis_.passed += passed_;
  diagnosis_.ungated += free_;
}

/// Linearises, gates and sums. Returns whether there was any form.
bool IteratedPolicy::gather(Update& update, Group gated, Group free, Information& sum) {
  bool observed = false;
  for (Measurement* const& measurement : gated) {
    Contribution& contribution = diagnosis_.contributions[&measurement - measurements().data()];
    contribution = {};
    const Mat6 before = sum.pose_block();
    for (Form& form : update.linearize(*measurement)) {
      const double weight = options_.use_quality ? form.quality : 1;
      if (form.noise_floor.size() > 0) {
        contribution.noise_floor += weight * Contribution::about_pose(form, form.noise_floor);
        const MatX whole = form.information;
        if (options_.noise_margin > 0) {
          gate_by_noise_floor(form, options_.noise_margin, [&] { return update.estimate().covariance(form.variable); });
        }
        contribution.offered += weight * Contribution::about_pose(form, whole - form.information);
      }
      sum.add(form, weight);
      observed = true;
    }
    contribution.above_floor = sum.pose_block() - before;
    contribution.offered += contribution.above_floor;
  }
  if (options_.sigma_min > 0) gate_by_amplitude(sum, options_.sigma_min);
  passed_ = sum.pose_block();

  for (Measurement* measurement : free) {
    for (const Form& form : update.linearize(*measurement)) {
      sum.add(form, options_.use_quality ? form.quality : 1);
      observed = true;
    }
  }
  free_ = sum.pose_block() - passed_;
  return observed;
}

void IteratedPolicy::commit(const Estimate& posterior) {
  blind_ = diagnosis_.is_blind();
  const double seconds = to_seconds(posterior.frame().end - posterior.frame().begin);
  // Wheels or GNSS bound the drift, though no single frame of theirs fixes the pose.
  const bool aided = diagnosis_.ungated.trace() > 0;
  blind_seconds_ = std::max(0.0, blind_seconds_ + (blind_ && !aided ? seconds : -kRecovery * seconds));
}

void IteratedPolicy::report(Report& report) const {
  diagnosis_.report(measurements(), options_.sigma_min, report);
  if (blind_) {
    report.doubt(blind_seconds_ > options_.max_blind ? Status::kLost : Status::kDegraded,
                 "some direction rests on the IMU alone");
  }
}

}  // namespace plait::fusion
