#include "window.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace plait::photometric {
namespace {

std::optional<Observation> observe_one(const vision::Anchor& anchor, const Pose& T_camera_world, int levels,
                                       PatchCutter& cutter) {
  const std::optional<vision::Sight> sight = vision::sight_of(cutter.camera(), {}, T_camera_world * anchor.position);
  if (!sight) return std::nullopt;
  Observation observation;
  observation.sight = *sight;
  observation.normal = T_camera_world.R * anchor.plane.normal.cast<double>();
  if (observation.normal.dot(sight->ray) > 0) observation.normal *= -1;
  observation.taps.fill(Taps::Zero());
  for (int level = 0; level < levels; ++level) {
    const auto patch = cutter.cut(sight->pixel, level);
    if (!patch) break;
    if (level == 0) observation.texture = vision::texture_of(*patch);
    observation.taps[observation.levels++] = patch->value;
  }
  if (observation.levels == 0) return std::nullopt;
  return observation;
}

bool is_duplicate(const Pose& a, const Pose& b, const Settings& settings) {
  const Vec6 motion = boxminus(a, b);
  return motion.head<3>().norm() < settings.duplicate_angle && motion.tail<3>().norm() < settings.duplicate_distance;
}

}  // namespace

std::vector<Observation> observe(std::span<const vision::Anchor> anchors, const Pose& T_world_camera,
                                 const Settings& settings, PatchCutter& cutter) {
  const Pose T_camera_world = T_world_camera.inverse();
  const std::size_t count = std::min(anchors.size(), static_cast<std::size_t>(settings.max_observations));
  std::vector<Observation> observations;
  observations.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto observation = observe_one(anchors[i * anchors.size() / count], T_camera_world, settings.levels, cutter);
    if (observation) observations.push_back(*observation);
  }
  return observations;
}

void make_room(std::deque<Reference>& window, const Settings& settings, Belief& belief) {
  const auto pose_of = [&](std::ptrdiff_t from_end) { return belief.mean().clone(window.end()[-from_end].pose); };
  const auto drop = [&](auto reference) {
    belief.marginalise(reference->pose);
    window.erase(reference);
  };
  // The last entry is measured against the one before it, not against the newest image: else a slow drift would replace
  // it for ever, and no parallax would build up.
  if (window.size() >= 2 && is_duplicate(pose_of(1), pose_of(2), settings)) drop(window.end() - 1);
  if (std::cmp_greater_equal(window.size(), settings.window)) drop(window.begin());
}

}  // namespace plait::photometric
