#pragma once

#include <functional>
#include <set>
#include <vector>

#include "tools/calibrate/pass.hpp"

namespace plait::calibrate {

/// The filter treats errors as independent that are not, so its σ counts as at least this many times larger.
inline constexpr double kOptimism = 1.5;

/// A change to a pass's rig, and how well it is known.
struct Solution {
  VecX change;
  MatX covariance;
};

/// Takes the pass's own prior out of its result, and puts in another, about a rig that is `centre` away. So a pass may
/// start from the last one's result without counting the data twice, and what they do not show stays where it was.
Solution solve(const Pass& pass, const VecX& centre, const VecX& sigma, double optimism = kOptimism);

/// What is judged of each unknown, as a map of their errors. The reference LiDAR is judged against the gyroscope, which
/// tells the IMU's axes best. The other sensors are judged against that LiDAR, which they share a map with.
MatX judged_errors(const Unknowns& unknowns, const Rig& rig, int reference);

/// The turn from the accelerometer's axes to the gyroscope's, in degrees, as a map of the unknowns. It is zero if the
/// user holds a rotation exact, which fixes the frame.
MatX gyroscope_turn(const Unknowns& unknowns, const Rig& rig);

/// All the evidence on a rig.
struct Search {
  std::set<int> sensors;  ///< Those that could be played: the IMU, and all that were placed or came with a mounting.
  std::optional<int> reference;  ///< The first LiDAR among them.
  Rig placed;                    ///< After the coarse stage.
  Rig centre;                    ///< The user's values, but for those that are missing or plainly wrong.
  Rig best;
  std::vector<Pass> passes;  ///< Of the whole footage, each from the result of the one before.
  int whole_passes = 0;      ///< So many of them, at the end, had every sensor.
  std::vector<Pass> parts;   ///< Of separate stretches, each from another wrong start.
};

/// Told the share that is done.
using Progress = std::function<void(double)>;

Search search(const Player& player, const PartialRig& given, const Progress& progress);

}  // namespace plait::calibrate
