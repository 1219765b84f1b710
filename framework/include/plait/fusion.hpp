#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "plait/measurement.hpp"

namespace plait {

/// Ends the fault that a policy counts when it overrules a sensor. The next frames then get IMU samples far beyond
/// their end, for the policy to try other clocks with.
inline constexpr std::string_view kOutvoted = "was outvoted";

/// One frame's way from prior to posterior, as a policy drives it. It holds the only Kalman step in Plait. It also
/// times each measurement, checks its forms, and names it if it fails.
class Update {
 public:
  /// Moves `estimate` in place. The `held` blocks keep their values.
  explicit Update(Estimate& estimate, const std::vector<BlockId>& held = {});

  /// The current iterate, with the covariance of the last conclude().
  const Estimate& estimate() const { return *estimate_; }
  /// No information, in the state's size.
  Information nothing() const { return Information(estimate_->state().size()); }

  Association associate(Measurement& measurement);
  std::vector<Form> linearize(Measurement& measurement);

  /// Moves the iterate to the optimum of the prior and `information`, which was linearised at the iterate. Returns how
  /// the IMU's pose moved.
  Vec6 step(const Information& information);
  /// How far the last step moved any other block, clones apart, in units of its posterior σ.
  double sigmas_moved() const { return sigmas_moved_; }
  /// Updates the covariance with the last step's information. The result is the prior of any later steps.
  void conclude();
  /// After conclude(): widens the covariance of some blocks, which are named as Estimate::variable() gives them.
  void add_noise(const Variable& blocks, const MatX& covariance);
  /// Takes back all steps, and begins again from another prior, in which the `released` block is not held.
  void start_over(const Belief& prior, std::optional<BlockId> released = std::nullopt);

  /// The normalised innovation squared of the concluded steps: how far the measurements were from the prior.
  double surprise() const { return surprise_; }
  /// What the concluded steps were told about the IMU's pose.
  const Mat6& pose_information() const { return pose_information_; }
  int steps() const { return steps_; }
  double milliseconds_in(const Node& measurement) const;

 private:
  void hold_all_but(std::optional<BlockId> released);
  void undo_held(VecX& error);

  Estimate* estimate_;
  std::vector<BlockId> held_blocks_;
  std::vector<int> held_;  ///< Entries of the state.
  State prior_;
  MatX gained_;   ///< The last step takes this times its transpose from the covariance,
  MatX forgone_;  ///< and holding blocks gives back this times its own.
  double sigmas_moved_ = 0;
  double last_surprise_ = 0;
  double surprise_ = 0;
  Mat6 last_information_ = Mat6::Zero();
  Mat6 pose_information_ = Mat6::Zero();
  int steps_ = 0;
  std::map<const Node*, double> milliseconds_;
};

/// Decides how measurements meet the prior. Every policy takes the same two inputs, so one word swaps it for another.
class __attribute__((visibility("default"))) FusionPolicy : public Node {
 public:
  Role role() const final { return Role::kFusion; }

  /// Declares the inputs `measurements` and `ungated`. An override calls this first.
  void declare(Declaration& declaration) override;
  /// Each frame: steps `update` to the posterior, and concludes it.
  virtual void fuse(Update& update) = 0;
  /// Each frame, after remember(): the frames whose poses it goes on refining, oldest first, each by its end with
  /// T_world_imu as it is known now. A filter has none.
  virtual std::vector<StampedPose> window(const Estimate& /*posterior*/) const { return {}; }

 protected:
  const std::vector<Measurement*>& measurements() const { return measurements_; }
  const std::vector<Measurement*>& ungated() const { return ungated_; }

 private:
  std::vector<Measurement*> measurements_;
  std::vector<Measurement*> ungated_;
};

}  // namespace plait
