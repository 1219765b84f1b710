#include "tools/merge/joining.hpp"

#include <algorithm>

#include "plugins/backends/adjustment/adjustment.hpp"
#include "plugins/backends/placing/localiser.hpp"

namespace plait::merge {
namespace {

using atlas::View;
using atlas::Visit;
using placing::Localiser;

/// How far a stored trajectory may drift from one view to the next.
Mat6 drift_between(const View& from, const View& to) {
  constexpr double kTurn = 1e-4;  // rad/√m.
  constexpr double kStep = 2e-3;  // m/√m.
  Vec6 sigma;
  sigma << Vec3::Constant(kTurn), Vec3::Constant(kStep);
  return std::max((to.T_map_view.p - from.T_map_view.p).norm(), 0.5) * Mat6(sigma.cwiseAbs2().asDiagonal());
}

void apply(const Correction& correction, Visit& visit) {
  for (auto& [stamp, pose] : visit.trajectory) pose = correction.apply(stamp, pose);
  for (View& view : visit.views) view.T_map_view = correction.apply(view.stamp, view.T_map_view);
}

/// Plays the views from `first` to `last`, which may lie before it, as if they were a run within the map.
void play(const std::vector<View>& views, std::ptrdiff_t first, std::ptrdiff_t last, Localiser& localiser) {
  const std::ptrdiff_t way = last < first ? -1 : 1;
  for (std::ptrdiff_t i = first; i != last + way; i += way) {
    const View& view = views[i];
    placing::Leg leg{way * view.stamp, view.T_map_view.p, drift_between(views[i == first ? i : i - way], view),
                     view.points.unpack()};
    for (Eigen::Vector3f& point : leg.points) point = view.T_map_view.R.cast<float>() * point;
    localiser.add(std::move(leg));
  }
  localiser.restart();
}

/// A part that was never placed, or not again once the map had contradicted it. It would erase the other visits' walls.
const Localiser::Stretch* first_stray(const std::vector<Localiser::Stretch>& stretches) {
  const auto found = std::ranges::find_if(stretches, [](const auto& stretch) { return !stretch.placed_at; });
  return found == stretches.end() ? nullptr : &*found;
}

}  // namespace

placing::Placement::Verdict place(Visit& visit, placing::Map& map) {
  using Verdict = placing::Placement::Verdict;
  Localiser forwards(map);
  play(visit.views, 0, std::ssize(visit.views) - 1, forwards);
  const std::vector<Localiser::Stretch>& stretches = forwards.stretches();
  const auto why_not = [](const auto& stretch) {
    return stretch.looked_alike ? Verdict::kLookAlike : Verdict::kNoMatch;
  };
  if (const auto* stray = first_stray(stretches)) return why_not(*stray);

  // What came before the first unique place is followed backwards from there.
  Correction correction;
  for (const auto& stretch : stretches) std::ranges::copy(stretch.anchors, std::back_inserter(correction.anchors));
  const auto found = std::ranges::find(visit.views, stretches.front().placed_at, &View::stamp);
  Localiser backwards(map);
  const Pose T_map_visit = correction.apply(found->stamp, found->T_map_view) * found->T_map_view.inverse();
  backwards.assume(T_map_visit);
  play(visit.views, found - visit.views.begin(), 0, backwards);
  if (const auto* stray = first_stray(backwards.stretches())) return why_not(*stray);
  std::erase_if(correction.anchors, [&](const Correction::Anchor& anchor) { return anchor.stamp <= found->stamp; });
  correction.anchors.push_back({found->stamp, T_map_visit});
  for (const Localiser::Stretch& stretch : backwards.stretches()) {
    for (const auto& [stamp, T_map_odom] : stretch.anchors) {
      if (-stamp < found->stamp) correction.anchors.push_back({-stamp, T_map_odom});
    }
  }
  std::ranges::sort(correction.anchors, {}, &Correction::Anchor::stamp);
  apply(correction, visit);
  return Verdict::kUnique;
}

void adjust(std::vector<Visit>& visits) {
  constexpr double kHold = 0.3;  // m. It keeps the frame, and lets the shape change.
  std::vector<adjustment::Keyframe> keyframes;
  std::vector<adjustment::Link> links;
  for (const Visit& visit : visits) {
    for (std::size_t i = 0; i < visit.views.size(); ++i) {
      const View& view = visit.views[i];
      keyframes.push_back(
          {view.T_map_view, view.points.unpack(), &visit == &visits.front() ? kHold : adjustment::kFree});
      if (i == 0) continue;
      const View& before = visit.views[i - 1];
      links.push_back({keyframes.size() - 2, keyframes.size() - 1, before.T_map_view.inverse() * view.T_map_view,
                       drift_between(before, view)});
    }
  }
  const std::vector<Pose> poses = adjustment::adjust(std::move(keyframes), std::move(links));
  auto pose = poses.begin();
  for (Visit& visit : visits) {
    Correction correction;
    for (const View& view : visit.views)
      correction.anchors.push_back({view.stamp, *pose++ * view.T_map_view.inverse()});
    apply(correction, visit);
  }
}

}  // namespace plait::merge
