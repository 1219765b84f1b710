#pragma once

#include <algorithm>
#include <cmath>

#include "plait/report.hpp"
#include "senses.hpp"

namespace plait::rehearsal {

/// Watches a segment's first seconds, until the sensors have borne its start out or the run must say that they have
/// not.
class Probation {
 public:
  /// After each frame.
  void review(const Estimate& posterior, Status status, const Senses& senses) {
    if (proven_ && seconds_ > kLongestShaky) return;
    const double seconds = to_seconds(posterior.frame().end - posterior.frame().begin);
    seconds_ += seconds;
    way_ += seconds * posterior.navigation().velocity;
    good_seconds_ += status == Status::kGood ? seconds : 0;
    // A wrong speed keeps the sensors quarrelling.
    const bool shaky = seconds_ > kLongestShaky && seconds_ - seconds <= kLongestShaky && way_.norm() > kMoved &&
                       good_seconds_ < seconds_ / 3;
    if (shaky) {
      spoilt_ = true;
      proven_ = false;
    }
    if (proven_ || seconds_ < kFirstScans) return;

    view_.follow(senses.view(), std::max(1.0 / ++views_, 0.1));
    if (views_ < kFewestViews || shaky) return;
    const bool moved = std::abs(way_.dot(view_.weakest)) > kMoved && !view_.is_baffled() && !spoilt_;
    proven_ = !view_.may_slide() || moved;
    spoilt_ = spoilt_ || seconds_ > (view_.camera_fit ? kLongestContradicted : kLongestUnproven);
  }

  void report(Report& report) const {
    if (proven_ || views_ < kFewestViews) return;
    report.doubt(Status::kDegraded, "the speed at the start is unproven");
    if (!spoilt_) return;
    report.fault(kDeadReckoning);
    report.note(
        "The start may be wrong: its scene does not show the rig's speed. Start at rest, where the LiDAR sees "
        "something ahead or behind.");
  }

 private:
  /// The first scans match too few planes to tell, s; and after them it takes this many frames.
  static constexpr double kFirstScans = 0.25;
  static constexpr int kFewestViews = 4;
  /// A start at rest is in doubt until the rig has moved this far, m.
  static constexpr double kMoved = 1;
  /// It spoils the run after so many seconds in doubt; fewer if a camera objects; or if in motion few frames are good.
  static constexpr double kLongestUnproven = 5;
  static constexpr double kLongestContradicted = 2;
  static constexpr double kLongestShaky = 3;

  Vec3 way_ = Vec3::Zero();
  double seconds_ = 0;
  double good_seconds_ = 0;
  Senses::View view_;
  int views_ = 0;
  bool proven_ = false;
  bool spoilt_ = false;
};

}  // namespace plait::rehearsal
