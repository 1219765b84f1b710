#pragma once

#include <memory>
#include <optional>
#include <span>

#include "plait/node.hpp"

namespace plait {

/// Carries the belief from one frame to the next, and gives the trajectory in between. A pipeline may have several:
/// each frame goes to the first that covers it, and a frame that none covers ends the segment.
class __attribute__((visibility("default"))) MotionModel : public Node {
 public:
  Role role() const final { return Role::kMotion; }

  /// What the starter knows.
  struct Hints {
    /// The state at the start, as a rehearsal found it afterwards, in a world of the rehearsal's own.
    std::optional<Navigation> hindsight{};
    /// Where the last segment ended. The new one continues from its position and heading.
    std::optional<Pose> last_pose{};
    /// Without hindsight: a guess at the velocity along the body's levelled axes. With none, it is at rest or slow.
    std::optional<Vec3> velocity{};
  };

  virtual bool covers(const Frame& /*frame*/) const { return true; }
  /// Resets the navigation state for the end of the first of `frames`, the first few of a segment.
  virtual void initialise(Belief& belief, std::span<const Frame> frames, const Hints& hints) = 0;
  /// Moves the belief from the frame's beginning to its end.
  virtual void propagate(Belief& belief, const Frame& frame) = 0;
  /// After either of those, with the state that they gave.
  virtual std::shared_ptr<const Trajectory> trajectory(const State& state, const Frame& frame) const = 0;

  /// The state at the end of the first of a segment's frames, from the posteriors of them all.
  virtual Navigation hindsight(std::span<const Estimate> posteriors) { return posteriors.front().navigation(); }
  /// Carries a frame's result on, from `from` to the later of two IMU samples. Returns whether the model can.
  /// It may run on another thread, so it reads only what start() fixed.
  virtual bool forecast(const State& /*posterior*/, std::span<const ImuSample, 2> /*samples*/, Stamp /*from*/,
                        FrameResult& /*result*/) const {
    return false;
  }
};

}  // namespace plait
