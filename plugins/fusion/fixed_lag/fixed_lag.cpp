#include <deque>

#include "plait/plugin.hpp"
#include "plait/support/fusion/iterated_policy.hpp"

namespace plait::fixed_lag {

/// A smoother over the last second. Each frame's pose stays in the state as a clone, so that every later update solves
/// for all the window's poses together. The oldest is then marginalised, and only that settles its frame.
class FixedLag final : public fusion::IteratedPolicy {
 public:
  FixedLag() : IteratedPolicy(fusion::kNoiseFloorOptions) {}

  void declare(Declaration& declaration) override {
    IteratedPolicy::declare(declaration);
    declaration.parameter("lag", lag_, "A frame's pose is refined for this long.").in("s").between(0, 5);
  }

  void remember(Memory& memory) override {
    const Estimate& posterior = memory.estimate();
    const Stamp now = posterior.frame().end;
    for (Kept& frame : frames_) frame.known.pose = boxplus(frame.known.pose, frame.moved);
    for (; !frames_.empty() && to_seconds(now - frames_.front().known.stamp) > lag_; frames_.pop_front()) {
      memory.belief().marginalise(frames_.front().clone);
    }
    const Pose pose = posterior.navigation().pose;
    frames_.push_back({{now, pose}, memory.belief().clone({pose, Variable::of_entries(0, 6)})});
  }

  std::vector<StampedPose> window(const Estimate& /*posterior*/) const override {
    std::vector<StampedPose> poses;
    poses.reserve(frames_.size());
    for (const Kept& frame : frames_) poses.push_back(frame.known);
    return poses;
  }

  void restart() override {
    IteratedPolicy::restart();
    frames_.clear();
  }

 private:
  struct Kept {
    StampedPose known;  ///< Only updates move it. In a lift, the clone is carried along with the cabin too.
    BlockId clone;
    Vec6 moved = Vec6::Zero();  ///< By this frame's update.
  };

  void solve(Update& update) override {
    const State prior = update.estimate().state();
    iterate(update, together()).run();
    for (Kept& frame : frames_) {
      frame.moved = boxminus(update.estimate().state().clone(frame.clone), prior.clone(frame.clone));
    }
  }

  double lag_ = 1;
  std::deque<Kept> frames_;
};

}  // namespace plait::fixed_lag

PLAIT_PLUGIN(plait::fixed_lag::FixedLag, "fixed_lag",
             "A smoother that refines the last second's poses together, with noise_floor's gate.")
