#pragma once

#include <array>
#include <deque>
#include <vector>

#include "plait/services/brightness.hpp"
#include "plait/support/vision/patch_cutter.hpp"
#include "plait/support/vision/sight.hpp"
#include "settings.hpp"

namespace plait::photometric {

using Taps = Brightness::Taps;
using vision::PatchCutter;

/// A patch on a LiDAR anchor, in the frame of the camera that took it.
struct Observation {
  vision::Sight sight;  ///< Its ray is the anchor's position.
  Vec3 normal;          ///< Towards the camera.
  std::array<Taps, kMaxLevels> taps;
  int levels = 0;  ///< How many of `taps` are filled.
  float texture = 0;
  int uses = 0;
};

/// What is kept of an earlier image.
struct Reference {
  BlockId pose{};   ///< A clone of T_world_camera.
  VecX brightness;  ///< The brightness model's memo.
  Mat6 doubt;       ///< The covariance that its pose had against the map, along its own axes.
  std::vector<Observation> observations;
};

/// The patches of the current image at `anchors`, thinned evenly down to the cap.
std::vector<Observation> observe(std::span<const vision::Anchor> anchors, const Pose& T_world_camera,
                                 const Settings& settings, PatchCutter& cutter);

/// Makes room among the references, oldest first, by dropping a duplicate or the oldest: SA-LIVO VI-E.
void make_room(std::deque<Reference>& window, const Settings& settings, Belief& belief);

}  // namespace plait::photometric
