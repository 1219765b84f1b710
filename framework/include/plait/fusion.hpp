#pragma once

#include <map>
#include <vector>

#include "plait/measurement.hpp"

namespace plait {

/// One frame's way from prior to posterior, as a policy drives it. It holds the only Kalman step in Plait. It also
/// times each measurement, checks its forms, and names it if it fails.
class Update {
 public:
  /// Moves `estimate` in place. The `held` blocks keep their values.
  explicit Update(Estimate& estimate, std::vector<BlockId> held = {});

  /// The current iterate, with the covariance of the last conclude().
  const Estimate& estimate() const { return *estimate_; }
  /// No information, in the state's size.
  Information nothing() const { return Information(estimate_->state().layout().size()); }

  Association associate(Measurement& measurement);
  std::vector<Form> linearize(Measurement& measurement);

  /// Moves the iterate to the optimum of the prior and `information`, which was linearised at the iterate. Returns how
  /// the IMU's pose moved.
  Vec6 step(const Information& information);
  /// Updates the covariance with the last step's information. The result is the prior of any later steps.
  void conclude();
  /// Widens the pose's covariance by the factor 1 + `fraction`, adding at most `max_variance` in any direction.
  void inflate_pose(double fraction, double max_variance);

  /// The iterate itself, for the host to let nodes project their blocks.
  State& state() { return estimate_->belief_.mean(); }
  /// What the concluded steps were told about the IMU's pose.
  const Mat6& pose_information() const { return pose_information_; }
  int steps() const { return steps_; }
  double milliseconds_in(const Node& measurement) const;

 private:
  Estimate* estimate_;
  std::vector<BlockId> held_;
  State prior_;
  MatX posterior_covariance_;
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

 protected:
  const std::vector<Measurement*>& measurements() const { return measurements_; }
  const std::vector<Measurement*>& ungated() const { return ungated_; }

 private:
  std::vector<Measurement*> measurements_;
  std::vector<Measurement*> ungated_;
};

}  // namespace plait
