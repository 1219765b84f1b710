#pragma once

#include <stdexcept>

#include "plait/frame_loop.hpp"
#include "plait/starter.hpp"

namespace plait {

/// The frame loop and the first frames of a segment, as a starter gets them.
class Opening final : public Stage {
 public:
  Opening(FrameLoop& loop, std::span<const Frame> frames) : loop_(&loop), frames_(frames) {}

  void reset(const Belief& belief, const MotionModel::Hints& hints) override {
    loop_->restart(belief, frames_, hints);
    next_ = 0;
  }
  Played play() override {
    if (next_ >= frames_.size()) throw std::logic_error("it played past the last frame, or before a reset()");
    const Status status = loop_->run(frames_[next_++]).status;
    return {loop_->estimate(), status, loop_->pose_information()};
  }
  std::size_t frames() const override { return frames_.size(); }
  Stamp start() const override { return frames_.front().end; }
  MotionModel& motion() const override { return *loop_->carrier_of(frames_.front()); }

 private:
  FrameLoop* loop_;
  std::span<const Frame> frames_;
  std::size_t next_ = frames_.size();
};

}  // namespace plait
