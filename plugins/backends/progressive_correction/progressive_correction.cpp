#include <utility>

#include "plait/backend.hpp"
#include "plait/error.hpp"
#include "plait/plugin.hpp"
#include "plait/support/chain/inbox.hpp"
#include "plait/support/chain/keyframe_chain.hpp"
#include "plait/support/chain/sole_corrector.hpp"

namespace plait::progressive_correction {

using keyframe_chain::Keyframe;

/// Section 5.4 of the spatiotemporal paper: a loop corrects the present pose and leaves the past as it was. Moving the
/// state and the active map by one rigid increment is the same as moving T_map_odom, so that is all it moves.
class ProgressiveCorrection final : public Backend {
 public:
  void declare(Declaration& declaration) override {
    inbox_.declare(declaration);
    chain_.declare(declaration);
    declaration.parameter("steps", steps_, "K: a large correction is spread over this many frames.").between(1, 1000);
    declaration.parameter("small_step", small_step_, "A correction is large if it moves the pose further than this.")
        .in("m")
        .between(0, 100);
    declaration.parameter("small_turn", small_turn_, "A correction is large if it turns the pose further than this.")
        .in("rad")
        .between(0, 4);
  }

  void start(Setup& setup) override { sole_.claim(setup, identity().node); }

  Job collect(const Estimate& posterior) override {
    const StampedPose now{posterior.frame().end, posterior.navigation().pose};
    return [this, now, keyframe = chain_.add(posterior)] {
      if (keyframe) add_drift(*keyframe);
      take_loops();
      if (steps_left_ > 0) step(now);
      last_frame_ = now.stamp;
    };
  }

  std::optional<Correction> correction() override {
    return std::exchange(changed_, false) ? std::optional(correction_) : std::nullopt;
  }

  void restart() override {
    if (const auto keyframe = chain_.end_segment()) add_drift(*keyframe);
  }

 private:
  void add_drift(const Keyframe& keyframe) {
    const Vec3 position = T_goal_odom_ * keyframe.odometry.pose.p;
    if (drift_) {
      const Mat6 F = lever_jacobian(position - drift_at_);
      drift_ = F * *drift_ * F.transpose() + keyframe_chain::rotated(T_goal_odom_.R, keyframe.drift);
    } else {
      drift_ = Mat6::Zero();
    }
    drift_at_ = position;
  }

  void take_loops() {
    for (std::size_t source = 0; source < inbox_.sources().size(); ++source) {
      const Constraints fresh = inbox_.take(source);
      if (!fresh.positions.empty()) {
        throw InputError("progressive_correction takes only loops, but was given positions; use pose_graph instead");
      }
      for (const LoopConstraint& loop : fresh.loops) close(loop);
    }
  }

  /// Equations 34 to 38, as a Kalman update of the drift.
  void close(const LoopConstraint& loop) {
    correction_.loops.push_back({loop.earlier.stamp, loop.later.stamp});
    changed_ = true;
    const Pose earlier = correction_.apply(loop.earlier.stamp, loop.earlier.pose);
    const Pose later = T_goal_odom_ * loop.later.pose;
    // The loop sees the drift since the last one, which has the allowance that the filter lacks.
    const Mat6 P = drift_.value_or(Mat6::Zero());
    const Mat6 gain = solve_positive(P + keyframe_chain::rotated(earlier.R, loop.covariance), P).transpose();
    drift_ = P - gain * P;
    if (keyframe_chain::agrees(loop, earlier.inverse() * later)) return;

    // Equation 34 lacks an inverse, and with one it would depend on the origin.
    const Pose goal = boxplus(later, gain * boxminus(earlier * loop.T_earlier_later, later));
    T_goal_odom_ = goal * loop.later.pose.inverse();
    drift_at_ += goal.p - later.p;
    const Vec6 to_go = boxminus(goal, T_map_odom_ * loop.later.pose);
    steps_left_ = to_go.head<3>().norm() <= small_turn_ && to_go.tail<3>().norm() <= small_step_ ? 1 : steps_;
  }

  void step(const StampedPose& now) {
    std::vector<Correction::Anchor>& anchors = correction_.anchors;
    if (anchors.empty() || anchors.back().stamp < last_frame_) anchors.push_back({last_frame_, T_map_odom_});
    T_map_odom_ =
        interpolate(T_map_odom_ * now.pose, T_goal_odom_ * now.pose, 1.0 / steps_left_--) * now.pose.inverse();
    anchors.push_back({now.stamp, T_map_odom_});
    changed_ = true;
  }

  // The paper gives neither K nor what is small. Ten steps take a second, and these limits are within a frame's motion.
  int steps_ = 10;
  double small_step_ = 0.05;
  double small_turn_ = 0.01;
  keyframe_chain::SoleCorrector sole_;
  keyframe_chain::KeyframeChain chain_;

  // The worker's.
  keyframe_chain::Inbox inbox_;
  Correction correction_;
  bool changed_ = false;
  Pose T_map_odom_;
  Pose T_goal_odom_;  ///< What T_map_odom_ is on its way to.
  int steps_left_ = 0;
  Stamp last_frame_ = 0;
  std::optional<Mat6> drift_;  ///< The covariance of the corrected pose at `drift_at_`, from the first keyframe on.
  Vec3 drift_at_ = Vec3::Zero();
};

}  // namespace plait::progressive_correction

PLAIT_PLUGIN(plait::progressive_correction::ProgressiveCorrection, "progressive_correction",
             "Corrects the present pose by each loop, in several steps if the correction is large.")
