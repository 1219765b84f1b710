#include "stretches.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "plait/support/keyframe_rule.hpp"
#include "plugins/backends/adjustment/tune.hpp"

namespace plait::refine {
namespace {

using adjustment::Link;
using adjustment::Problem;
using Frames = std::span<const Journal::Entry* const>;

/// At rest, the odometry may drift as it does at this speed, m/s.
constexpr double kLeastSpeed = 0.1;
/// Beyond this speed, a camera's errors last for ever more of the way, and the odometry drifts the faster, m/s.
constexpr double kWalkingSpeed = 1.4;
constexpr double kHold = 0.1;  ///< Of each tied frame, m.
/// A tied run keeps its mean position over this many frames on each side.
constexpr std::size_t kTiedFrames = 30;

/// A link whose error is a random walk along the way.
Link link_of(std::size_t to, const StampedPose& a, const StampedPose& b, double rotation_drift, double position_drift) {
  const double way = std::max((b.pose.p - a.pose.p).norm(), kLeastSpeed * to_seconds(b.stamp - a.stamp));
  Vec6 drift;
  drift << Vec3::Constant(rotation_drift), Vec3::Constant(position_drift);
  return {to - 1, to, a.pose.inverse() * b.pose, way * Mat6(drift.cwiseAbs2().asDiagonal())};
}

/// The odometry's own steps are links too. They are weak beside the returns, and so count only where those are blind:
/// there they bring in what the cameras and the other measurements knew.
Problem problem_of(const Journal& journal, Frames frames, const Correction& correction, Problem problem,
                   const Settings& settings) {
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Journal::Entry& entry = *frames[i];
    adjustment::Node& node = problem.nodes.emplace_back(entry.odometry);
    node.pose = correction.apply(node.stamp, node.pose);
    node.velocity = node.pose.R * (entry.odometry.pose.R.transpose() * node.velocity);
    node.hold = settings.tied ? kHold : adjustment::kFree;
    const bool follows = i > 0 && frames[i - 1]->segment == entry.segment;
    journal.read(entry, follows, problem);
    if (!follows) continue;
    const adjustment::Node& before = problem.nodes[i - 1];
    const double haste = std::max(1.0, node.velocity.norm() / kWalkingSpeed);
    problem.links.push_back(link_of(i, {before.stamp, before.pose}, {node.stamp, node.pose}, settings.rotation_drift,
                                    haste * settings.position_drift));
    problem.links.back().covariance += TUNE("GROW", 1) * entry.growth;
  }
  return problem;
}

/// Takes back the slow part of what the adjustment changed.
void tie_down(Frames frames, const Correction& correction, std::vector<Adjusted>& adjusted) {
  std::vector<Vec3> changes;
  changes.reserve(frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    changes.emplace_back(adjusted[i].pose.p - correction.apply(frames[i]->odometry.stamp, frames[i]->odometry.pose).p);
  }
  for (std::size_t i = 0; i < frames.size(); ++i) {
    Vec3 sum = Vec3::Zero();
    double weights = 0;
    for (std::size_t k = i - std::min(i, kTiedFrames); k < std::min(i + kTiedFrames, frames.size()); ++k) {
      if (frames[k]->segment != frames[i]->segment) continue;
      const auto weight = static_cast<double>(kTiedFrames - (std::max(i, k) - std::min(i, k)));
      sum += weight * changes[k];
      weights += weight;
    }
    adjusted[i].pose.p -= sum / weights;
  }
}

/// The upper level: adjusted stretches as rigid keyframes.
class Summary {
 public:
  /// Keeps one return in `stride`.
  Summary(const Correction& correction, std::size_t stride) : correction_(&correction), stride_(stride) {}

  void add(const Problem& stretch, Frames frames) {
    constexpr KeyframeRule kRule{.distance = 3};
    auto sweep = stretch.sweeps.begin();
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const adjustment::Node& node = stretch.nodes[i];
      const auto is_cut = [&](std::size_t at) {
        return at == 0 || at == frames.size() || frames[at - 1]->segment != frames[at]->segment;
      };
      if (is_cut(i) || is_cut(i + 1) || kRule.has_moved(adjusted_.back().pose, node.pose)) {
        add_keyframe(*frames[i], node, is_cut(i));
      }
      const Pose T_keyframe_map = adjusted_.back().pose.inverse();
      for (; sweep != stretch.sweeps.end() && sweep->to == i; ++sweep) {
        for (const Vec3& position : returns_in_map(stretch, *sweep)) {
          if (++returns_ % stride_ == 0) keyframes_.back().points.emplace_back((T_keyframe_map * position).cast<float>());
        }
      }
    }
  }

  /// What leads from the stretches' poses to the whole's.
  Correction adjust(const adjustment::Options& options) {
    const std::vector<Pose> poses = adjustment::adjust(std::move(keyframes_), std::move(links_), options);
    Correction result;
    for (std::size_t i = 0; i < poses.size(); ++i) {
      result.anchors.push_back({adjusted_[i].stamp, poses[i] * adjusted_[i].pose.inverse()});
    }
    return result;
  }

 private:
  /// It starts where the loops put it, so that places that were seen twice overlap.
  void add_keyframe(const Journal::Entry& entry, const adjustment::Node& node, bool at_seam) {
    const StampedPose start{node.stamp, correction_->apply(node.stamp, entry.odometry.pose)};
    const StampedPose now{node.stamp, node.pose};
    if (!at_seam) {
      links_.push_back(link_of(keyframes_.size(), adjusted_.back(), now, TUNE("TOPR", 1e-5), TUNE("TOPP", 3e-4)));
    } else if (!keyframes_.empty() && entry.segment == segment_) {
      links_.push_back(link_of(keyframes_.size(), {adjusted_.back().stamp, keyframes_.back().pose}, start, 3e-3, 0.02));
    }
    segment_ = entry.segment;
    keyframes_.push_back({start.pose, {}, node.hold / 4});
    adjusted_.push_back(now);
  }

  const Correction* correction_;
  std::size_t stride_;
  std::size_t returns_ = 0;
  int segment_ = 0;
  std::vector<adjustment::Keyframe> keyframes_;
  std::vector<StampedPose> adjusted_;  ///< Each keyframe's pose in its stretch.
  std::vector<Link> links_;
};

}  // namespace

std::vector<std::vector<const Journal::Entry*>> groups_of(const Journal& journal, const Correction& correction) {
  const std::vector<Journal::Entry>& entries = journal.entries();
  if (entries.empty()) return {};
  std::vector<int> labels(static_cast<std::size_t>(entries.back().segment) + 1);
  std::iota(labels.begin(), labels.end(), 0);
  const auto label_at = [&](Stamp stamp) {
    const auto is_before = [&](const Journal::Entry& entry) { return entry.odometry.stamp < stamp; };
    return labels[std::partition_point(entries.begin(), entries.end() - 1, is_before)->segment];
  };
  for (const auto& [earlier, later] : correction.loops) std::ranges::replace(labels, label_at(later), label_at(earlier));

  std::map<int, std::vector<const Journal::Entry*>> by_label;
  for (const Journal::Entry& entry : entries) by_label[labels[entry.segment]].push_back(&entry);
  std::vector<std::vector<const Journal::Entry*>> groups;
  groups.reserve(by_label.size());
  for (auto& [label, frames] : by_label) groups.push_back(std::move(frames));
  return groups;
}

Group adjust_group(const Journal& journal, Frames frames, const Correction& correction, const Problem& calibration,
                      const Settings& settings) {
  const std::size_t count = 1 + (frames.size() - 1) / static_cast<std::size_t>(settings.stretch);
  Summary summary(correction, count);
  Group result;
  for (std::size_t k = 0; k < count; ++k) {
    const Frames stretch(frames.begin() + k * frames.size() / count, frames.begin() + (k + 1) * frames.size() / count);
    Problem problem = problem_of(journal, stretch, correction, calibration, settings);
    const adjustment::Thickness thickness = solve(problem, settings.options);
    result.thickness.before += thickness.before / static_cast<double>(count);
    result.thickness.after += thickness.after / static_cast<double>(count);
    const auto found = std::make_shared<const Problem>(calibration_of(problem));
    for (const adjustment::Node& node : problem.nodes) result.frames.push_back({node.pose, found});
    if (count > 1) summary.add(problem, stretch);
  }
  if (count > 1) {
    const Correction whole = summary.adjust(settings.options);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      result.frames[i].pose = whole.apply(frames[i]->odometry.stamp, result.frames[i].pose);
    }
  }
  if (settings.tied) tie_down(frames, correction, result.frames);
  return result;
}

}  // namespace plait::refine
