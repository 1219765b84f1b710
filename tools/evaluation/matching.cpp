#include "tools/evaluation/matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "plait/alignment.hpp"
#include "plait/error.hpp"

namespace plait::evaluation {
namespace {

using Poses = std::vector<StampedPose>;

Poses::const_iterator first_from(const Poses& poses, Stamp stamp) {
  return std::ranges::lower_bound(poses, stamp, {}, &StampedPose::stamp);
}

Matches match_rows(const Trajectory& truth, const Trajectory& estimate) {
  if (truth.poses.size() != estimate.poses.size()) {
    throw InputError(
        fmt::format("{} has no times, so poses are paired row by row, but {} has {} rows and {} has {}. "
                    "Give one pose for each row, or put times in a first column.",
                    truth.has_times ? estimate.name : truth.name, truth.name, truth.poses.size(), estimate.name,
                    estimate.poses.size()));
  }
  Matches result{{}, truth.poses.size()};
  for (std::size_t i = 0; i < result.sought; ++i) {
    result.pairs.push_back({estimate.poses[i].stamp, truth.poses[i].pose, estimate.poses[i].pose});
  }
  return result;
}

Matches match_interpolated(const Poses& truth, const Poses& estimate, double max_gap) {
  Matches result{{}, estimate.size()};
  for (const auto& [stamp, pose] : estimate) {
    const auto after = first_from(truth, stamp);
    if (after == truth.end()) break;
    if (after->stamp == stamp) {
      result.pairs.push_back({stamp, after->pose, pose});
    } else if (after != truth.begin()) {
      const auto before = std::prev(after);
      const double gap = to_seconds(after->stamp - before->stamp);
      if (gap > max_gap + 1e-6) {  // Files keep times to a microsecond.
        ++result.in_gaps;
        continue;
      }
      result.pairs.push_back(
          {stamp, interpolate(before->pose, after->pose, to_seconds(stamp - before->stamp) / gap), pose});
    }
  }
  return result;
}

Matches match_nearest(const Poses& truth, const Poses& estimate, double max_gap) {
  const bool truth_seeks = truth.size() < estimate.size();
  const Poses& seekers = truth_seeks ? truth : estimate;
  Matches result{{}, seekers.size()};
  for (const auto& seeker : seekers) {
    const StampedPose& partner = nearest(truth_seeks ? estimate : truth, seeker.stamp);
    if (std::abs(to_seconds(partner.stamp - seeker.stamp)) > max_gap) continue;
    result.pairs.push_back(truth_seeks ? Match{partner.stamp, seeker.pose, partner.pose}
                                       : Match{seeker.stamp, partner.pose, seeker.pose});
  }
  return result;
}

}  // namespace

double Match::degrees() const { return boxminus(truth, estimate).head<3>().norm() * 180 / std::numbers::pi; }

Match motion_between(const Match& from, const Match& to, bool oriented) {
  const auto motion = [oriented](const Pose& start, const Pose& end) {
    return oriented ? start.inverse() * end : Pose{Mat3::Identity(), end.p - start.p};
  };
  return {to.stamp, motion(from.truth, to.truth), motion(from.estimate, to.estimate)};
}

Matches match(const Trajectory& truth, const Trajectory& estimate, const Protocol& protocol) {
  if (!truth.has_times || !estimate.has_times) return match_rows(truth, estimate);
  return protocol.matching == Matching::kNearest ? match_nearest(truth.poses, estimate.poses, protocol.max_gap)
                                                 : match_interpolated(truth.poses, estimate.poses, protocol.max_gap);
}

const StampedPose& nearest(const Poses& poses, Stamp stamp) {
  const auto after = first_from(poses, stamp);
  if (after == poses.begin()) return *after;
  const Stamp before = std::prev(after)->stamp;
  return after != poses.end() && after->stamp - stamp < stamp - before ? *after : *first_from(poses, before);
}

Parting part_from(const Trajectory& first, const Trajectory& second) {
  Parting result{{}, match(first, second, {}).pairs};
  if (result.pairs.empty()) return result;
  const Match start = result.pairs.front();
  const Mat3 R = best_yaw(start.estimate.R * start.truth.R.transpose());
  result.T_first_second = {R, start.truth.p - R * start.estimate.p};
  for (auto& pair : result.pairs) pair.estimate = result.T_first_second * pair.estimate;
  return result;
}

Pose align(std::span<const Match> pairs, Alignment alignment) {
  if (alignment == Alignment::kNone || pairs.empty()) return {};
  RigidFit fit;
  for (const auto& pair : pairs) fit.add(pair.estimate.p, pair.truth.p);
  return fit.T_to_from(alignment == Alignment::kRigid ? best_rotation : best_yaw);
}

double coverage(const Trajectory& estimate, Stamp first, Stamp last) {
  if (estimate.poses.empty()) return 0;
  const double step = usual_step(estimate, 0.9);  // Keyframes come at uneven times.
  const Stamp longest = from_seconds(std::clamp(3 * step, 0.5, 5.0));
  Stamp covered = 0;
  const auto cover = [&](Stamp from, Stamp to) {
    if (to - from < longest) covered += std::max<Stamp>(0, std::min(to, last) - std::max(from, first));
  };
  for (std::size_t i = 1; i < estimate.poses.size(); ++i) cover(estimate.poses[i - 1].stamp, estimate.poses[i].stamp);
  if (step >= 0.5) {  // Keyframes cannot be expected to fall on the very ends.
    cover(estimate.poses.front().stamp - from_seconds(step), estimate.poses.front().stamp);
    cover(estimate.poses.back().stamp, estimate.poses.back().stamp + from_seconds(step));
  }
  return last > first ? to_seconds(covered) / to_seconds(last - first) : 0;
}

}  // namespace plait::evaluation
