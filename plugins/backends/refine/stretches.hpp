#pragma once

#include <span>
#include <vector>

#include "journal.hpp"
#include "plait/correction.hpp"

namespace plait::refine {

struct Settings {
  adjustment::Options options;
  int stretch = 2000;  ///< Frames.
  double position_drift = 3e-3;
  double rotation_drift = 1e-3;
  double hold = adjustment::kFree;
};

/// What came of some frames.
struct Adjusted {
  std::vector<Pose> poses;
  std::vector<adjustment::Lidar> lidars;
  adjustment::Thickness thickness;
};

/// The journal's frames, in groups that share a frame of reference: a segment, and those that loops tie to it.
std::vector<std::vector<const Journal::Entry*>> groups_of(const Journal& journal, const Correction& correction);

/// Adjusts one group, from where `correction` puts it. `calibration` is a problem with no nodes.
///
/// Memory is bounded by adjusting a long run stretch by stretch. The results are then cut into rigid keyframes, and
/// those are adjusted all together.
Adjusted adjust_group(const Journal& journal, std::span<const Journal::Entry* const> frames,
                      const Correction& correction, const adjustment::Problem& calibration, const Settings& settings);

}  // namespace plait::refine
