#include <utility>

#include "hindsight.hpp"
#include "plait/backend.hpp"
#include "plait/plugin.hpp"
#include "plait/support/chain/inbox.hpp"
#include "plait/support/chain/sole_corrector.hpp"
#include "recalibration.hpp"
#include "trajectory_graph.hpp"

namespace plait::pose_graph {

/// Spreads loops, absolute positions and the direction of gravity over the whole trajectory.
class PoseGraph final : public Backend {
 public:
  void declare(Declaration& declaration) override {
    inbox_.declare(declaration);
    chain_.declare(declaration);
    declaration.parameter("level", level_, "Also straighten the trajectory by where the accelerometer finds gravity.");
    declaration
        .parameter("imu_noise_scale", imu_noise_scale_, "Multiplies the rig's accelerometer noise, for levelling.")
        .between(0.1, 1000);
    declaration
        .parameter("min_correction", min_correction_,
                   "The odometry stands as it is unless the solution moves some keyframe further than this.")
        .in("m")
        .between(0, 100);
  }

  void start(Setup& setup) override {
    sole_.claim(setup, identity().node);
    if (!level_ || !setup.rig().has_imu()) return;
    ImuNoise noise = setup.rig().imu().noise;
    noise.accelerometer_noise_density *= imu_noise_scale_;
    graph_ = TrajectoryGraph(noise);
  }

  void revise(const Estimate& posterior, std::span<const StampedPose> window) override {
    open_since_ = window.empty() ? posterior.frame().end : window.front().stamp;
  }

  Job collect(const Estimate& posterior) override {
    const auto keyframe = chain_.add(posterior);
    const Vec3 recalibrated = recalibration_.add(posterior, open_since_);
    std::vector<Hindsight::Shift> shifts = hindsight_.add(posterior, open_since_, recalibrated);
    if (!keyframe && shifts.empty()) return {};
    return [this, keyframe, shifts = std::move(shifts)] {
      accumulate(shifts_, shifts);
      changed_ = changed_ || !shifts.empty();
      if (!keyframe) return;
      graph_.add(*keyframe);
      take_constraints();
      // A solve costs in proportion to the graph, so waiting for it to grow by a share keeps the cost per frame flat.
      if (unsettled_ && graph_.size() > solved_size_ + solved_size_ / 4) optimise();
    };
  }

  std::optional<Correction> correction() override {
    if (!std::exchange(changed_, false)) return std::nullopt;
    Correction whole = whole_correction();
    whole.surveyed = surveyed_;
    return whole;
  }

  void restart() override {
    end_segment();
    hindsight_.restart();
    segment_positions_ = 0;
    recalibration_.restart();
  }

  void finish(const State& /*last*/) override {
    end_segment();
    if (graph_.size() == 0) return;
    accumulate(shifts_, recalibration_.shifts());
    take_constraints();
    optimise();
    for (std::size_t source = 0; source < inbox_.sources().size(); ++source) {
      if (const auto T_survey_map = graph_.survey(source)) {
        inbox_.sources()[source]->surveyed(whole_correction(), *T_survey_map);
      }
    }
  }

 private:
  static constexpr int kPositionsThatTie = 10;

  Correction whole_correction() const { return after(shifts_, graph_.correction(min_correction_)); }

  void end_segment() {
    if (const auto keyframe = chain_.end_segment()) graph_.add(*keyframe);
  }

  void take_constraints() {
    for (std::size_t source = 0; source < inbox_.sources().size(); ++source) {
      const Constraints fresh = inbox_.take(source);
      for (const LoopConstraint& loop : fresh.loops) {
        if (!graph_.add(loop)) unsettled_ = true;
        changed_ = true;
      }
      for (const PositionConstraint& position : fresh.positions) {
        graph_.add(position, source);
        if (++segment_positions_ == kPositionsThatTie) surveyed_.push_back(position.moment.stamp);
        unsettled_ = true;
      }
    }
  }

  void optimise() {
    graph_.optimise();
    solved_size_ = graph_.size();
    unsettled_ = false;
    changed_ = true;
  }

  bool level_ = true;
  double imu_noise_scale_ = 2;
  double min_correction_ = 0.03;
  keyframe_chain::SoleCorrector sole_;
  keyframe_chain::KeyframeChain chain_;
  Stamp open_since_ = 0;  ///< A smoother corrects the frames from here on by itself.
  Hindsight hindsight_;
  Recalibration recalibration_;

  // The worker's.
  keyframe_chain::Inbox inbox_;
  TrajectoryGraph graph_;
  std::vector<Hindsight::Shift> shifts_;
  std::vector<Stamp> surveyed_;
  int segment_positions_ = 0;
  std::size_t solved_size_ = 0;
  bool unsettled_ = false;  ///< There are constraints that the solution does not satisfy yet.
  bool changed_ = false;
};

}  // namespace plait::pose_graph

PLAIT_PLUGIN(plait::pose_graph::PoseGraph, "pose_graph",
             "Spreads loops, absolute positions and gravity over the whole trajectory, with Ceres.")
