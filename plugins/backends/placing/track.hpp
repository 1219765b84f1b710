#pragma once

#include <deque>
#include <vector>

#include "plait/correction.hpp"
#include "plugins/backends/placing/fit.hpp"

namespace plait::placing {

/// What the rig saw along a short leg of its way.
struct Leg {
  Stamp stamp = 0;             ///< Of its end.
  Vec3 origin = Vec3::Zero();  ///< Where the odometry was then.
  Mat6 drift = Mat6::Zero();   ///< The covariance that the leg added to the odometry's ⊞ error.
  Cloud points;                ///< From `origin`, along the odometry's axes.
};

/// Follows the odometry's drift against a map: a Kalman filter whose state is T_map_leg, and then a Rauch-Tung-Striebel
/// smoother.
class Track {
 public:
  /// Starts at a leg, with a pose that is good to a decimetre or so.
  Track(const Leg& first, const Pose& T_map_odom);

  void predict(const Leg& leg);
  void update(const Fit& fit);

  const Pose& T_map_leg() const { return knots_.back().pose; }
  Pose T_map_odom() const { return anchor_of(knots_.back(), T_map_leg()).T_map_odom; }
  /// Three σ of the position, m.
  double doubt() const;
  /// One for each leg.
  std::vector<Correction::Anchor> smoothed() const;

 private:
  struct Knot {
    Stamp stamp = 0;
    Vec3 origin;
    Pose prior;
    Mat6 prior_covariance;
    Pose pose;
    Mat6 covariance;
    bool fixed = false;
  };

  static Correction::Anchor anchor_of(const Knot& knot, const Pose& pose);
  void settle_the_oldest();

  std::vector<Correction::Anchor> settled_;
  std::deque<Knot> knots_;
};

}  // namespace plait::placing
