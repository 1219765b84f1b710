#pragma once

#include <span>
#include <vector>

#include "plait/fusion.hpp"
#include "plait/support/fusion/arbiter.hpp"
#include "plait/support/fusion/diagnosis.hpp"

namespace plait::fusion {

/// The settings that iterated policies have in common.
struct Options {
  double noise_margin = 0;
  bool reassociate = false;
  bool use_quality = true;
  double inflation = 0;
  int max_iterations = 5;
  int settled_steps = 2;
  double settled_rotation = 1.75e-4;
  double settled_position = 1.5e-4;
  double settled_sigmas = 3;
  double reassociation_distance = 0.05;
  double max_blind = 90;
  bool arbitrate = false;

  void declare(Declaration& declaration);
};

using Group = std::span<Measurement* const>;

/// One iterated update of some measurements together. It knows when to associate again and when to stop:
///
///     for (Iteration iteration = iterate(update, together()); iteration.goes_on();) {
///       Information sum = iteration.gather();
///       // Gate or weigh the sum here.
///       iteration.step(sum);
///     }
class Iteration {
 public:
  /// `contributions` has a place for each of `gated`.
  Iteration(Update& update, Group gated, Group free, const Options& options, std::span<Contribution> contributions,
            Diagnosis& diagnosis);

  /// Associates the measurements that are due, or else concludes the update and returns false.
  bool goes_on();
  /// The sum of the gated measurements' forms at the iterate, each without what is within its noise floor.
  Information gather();
  /// Adds the free measurements to the sum, and takes the Kalman step.
  void step(Information& sum);
  /// The whole loop, with no gate on the sum.
  void run();

 private:
  void add(Form& form, Contribution& contribution, Information& sum) const;

  Update* update_;
  Group gated_;
  Group free_;
  const Options* options_;
  std::span<Contribution> contributions_;
  Diagnosis* diagnosis_;

  std::vector<Measurement*> all_;
  std::vector<Measurement*> to_associate_;
  Vec6 since_association_ = Vec6::Zero();
  Mat6 passed_ = Mat6::Zero();   ///< What the last step knew about the pose from the gated measurements,
  Mat6 ungated_ = Mat6::Zero();  ///< and from the free ones.
  bool observed_ = false;
  int steps_ = 0;
  int extra_steps_ = 0;
  int settled_ = 0;
};

/// A base for policies that are made of iterated updates. It gives them the same parameters, the same columns in
/// frames.csv, and the same judgement of blindness.
class __attribute__((visibility("default"))) IteratedPolicy : public FusionPolicy {
 public:
  explicit IteratedPolicy(const Options& defaults) : options_(defaults) {}

  /// An override of any of these calls it too.
  void declare(Declaration& declaration) override;
  void commit(const Estimate& posterior) override;
  void report(Report& report) const override;
  void restart() override {
    blind_seconds_ = net_blindness_ = sighted_variance_ = 0;
    corrected_.setZero();
    arbiter_.restart();
  }

  void fuse(Update& update) final;

 protected:
  /// Each frame: uses each measurement in one Iteration. With `arbitrate` it may run several times, and the last
  /// counts.
  virtual void solve(Update& update) = 0;
  /// The amplitude below which the policy's own gate acts, for the diagnosis.
  virtual double gate_amplitude() const { return 0; }

  struct Turn {
    Group gated;  ///< A part of measurements().
    Group free;   ///< A part of ungated().
  };
  Turn together() const { return {measurements(), ungated()}; }
  std::vector<Turn> one_by_one() const;
  Iteration iterate(Update& update, const Turn& turn);

 private:
  Options options_;
  Diagnosis diagnosis_;
  Arbiter arbiter_;
  bool blind_ = false;
  double blind_seconds_ = 0;
  double net_blindness_ = 0;
  double sighted_variance_ = 0;  ///< The position's, in the last frame that was not blind.
  bool adrift_ = false;
  bool vague_ = false;
  Pose predicted_;
  Vec6 corrected_ = Vec6::Zero();  ///< How far the updates have moved the pose, fading over a second.
};

/// What `noise_floor` ships with, for the policies that build on it.
inline constexpr Options kNoiseFloorOptions{
    .noise_margin = 15, .settled_steps = 1, .settled_rotation = 4e-4, .settled_position = 4e-3, .arbitrate = true};

}  // namespace plait::fusion
