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
    /// Without hindsight: which of the model's guesses() to start from.
    int guess = 0;
  };

  /// How many ways it has to guess at an unknown start, likeliest first. The host tries the first two on a few frames,
  /// and the others if those fail, and keeps the one under which the measurements give the most information.
  virtual int guesses() const { return 1; }

  /// Resets the navigation state for the start of `frames`, the first few of a segment, in a world whose z points up.
  virtual void initialise(Belief& belief, std::span<const Frame> frames, const Hints& hints) = 0;
  /// Moves the belief from the frame's beginning to its end.
  virtual void propagate(Belief& belief, const Frame& frame) = 0;
};

}  // namespace plait
