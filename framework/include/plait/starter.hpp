#pragma once

#include <optional>
#include <span>

#include "plait/motion_model.hpp"

namespace plait {

/// The frame loop, lent to a starter, with the first frames of a segment: those of `frames.warm_up`.
class __attribute__((visibility("default"))) Stage {
 public:
  struct Played {
    Estimate posterior;
    Status status = Status::kGood;
    Mat6 information;  ///< What the measurements said about the pose.
  };

  virtual ~Stage() = default;

  /// Restarts the nodes, and starts before the first frame with `belief`'s extra blocks.
  virtual void reset(const Belief& belief, const MotionModel::Hints& hints) = 0;
  /// Estimates the next frame since reset(). No backend or sink sees it.
  virtual Played play() = 0;

  virtual std::size_t frames() const = 0;
  /// The end of the first frame.
  virtual Stamp start() const = 0;
  /// The motion model that starts the segment.
  virtual MotionModel& motion() const = 0;
};

/// Decides how tracking starts, and how it starts again after a loss.
class __attribute__((visibility("default"))) Starter : public Node {
 public:
  Role role() const final { return Role::kStarter; }

  /// Before each segment. It may try as many starts as it likes, and ends with the reset() that the segment gets.
  /// `prior` has every block as its node declared it.
  virtual void begin(Stage& stage, const Belief& prior) = 0;
  /// After each frame that counts.
  virtual void review(const Estimate& posterior, Status status) = 0;
};

}  // namespace plait
