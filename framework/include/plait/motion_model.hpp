#pragma once

#include <optional>
#include <span>

#include "plait/node.hpp"

namespace plait {

/// Carries the belief from one frame to the next.
class __attribute__((visibility("default"))) MotionModel : public Node {
 public:
  Role role() const final { return Role::kMotion; }

  /// What is known when tracking starts.
  struct Hints {
    /// The state at the start, as the warm-up found it afterwards, in a world of the warm-up's own.
    std::optional<Navigation> hindsight;
    /// Where the last segment ended. The new one continues from its position and heading.
    std::optional<Pose> last_pose;
  };

  /// Resets the navigation state for the start of `frames`, the first few of a segment, in a world whose z points up.
  virtual void initialise(Belief& belief, std::span<const Frame> frames, const Hints& hints) = 0;
  /// Moves the belief from the frame's beginning to its end.
  virtual void propagate(Belief& belief, const Frame& frame) = 0;
};

}  // namespace plait
