#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tools/evaluation/protocol.hpp"
#include "tools/evaluation/trajectory.hpp"

namespace plait::evaluation {

/// A true and an estimated pose at one moment.
struct Match {
  Stamp stamp = 0;
  Pose truth;
  Pose estimate;

  double error() const { return (truth.p - estimate.p).norm(); }
  double degrees() const;
};

/// The true and the estimated motion: in the body's frame if both have one, and otherwise in the world.
Match motion_between(const Match& from, const Match& to, bool oriented);

struct Matches {
  std::vector<Match> pairs;
  std::size_t sought = 0;   ///< The poses that looked for a partner.
  std::size_t in_gaps = 0;  ///< Those left out because the truth has a gap there.
};

/// Pairs poses by time, or row by row when a file has no times. Throws InputError if that cannot be done.
Matches match(const Trajectory& truth, const Trajectory& estimate, const Protocol& protocol);

/// The earliest of the poses that are nearest in time. `poses` is sorted, and not empty.
const StampedPose& nearest(const std::vector<StampedPose>& poses, Stamp stamp);

/// How two estimates of one motion part, once the second is shifted and turned about z to start where the first does.
struct Parting {
  Pose T_first_second;
  std::vector<Match> pairs;  ///< With the first as the truth.
};
Parting part_from(const Trajectory& first, const Trajectory& second);

/// The T_truth_estimate that minimises the squared distances between the pairs' positions.
Pose align(std::span<const Match> pairs, Alignment alignment);

/// The share of the time from `first` to `last` in which the estimate has no gap. A gap is three of its usual steps,
/// but at least half a second and at most five.
double coverage(const Trajectory& estimate, Stamp first, Stamp last);

}  // namespace plait::evaluation
