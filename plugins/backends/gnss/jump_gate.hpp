#pragma once

#include <vector>

#include "plait/services/constraints.hpp"

namespace plait::gnss {

/// Tells a fix that jumped from one that the vehicle drove to. It lays the odometry over the latest good fixes, by a
/// heading and a shift, and predicts the next fix from there.
class JumpGate {
 public:
  struct Rules {
    double sigmas = 4;
    double drift = 0.01;   ///< The odometry's error for each metre.
    double patience = 20;  ///< Seconds of nothing but outliers, after which the older fixes are doubted instead.
  };

  /// Whether `fix` agrees with the earlier ones. If so, it joins them.
  bool admit(const PositionConstraint& fix, const Rules& rules);
  void clear();

 private:
  /// How many standard deviations `fix` lies from its prediction.
  double distance_to(const PositionConstraint& fix, double drift) const;

  std::vector<PositionConstraint> good_;
  int outliers_in_a_row_ = 0;
  Stamp first_outlier_ = 0;
};

}  // namespace plait::gnss
