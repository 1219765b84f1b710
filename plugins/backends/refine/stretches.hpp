#pragma once

#include <memory>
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
  /// Whether the poses are tied to something outside the run, such as a stored map. Only their detail may change then.
  bool tied = false;
};

/// What came of one frame.
struct Adjusted {
  Pose pose;
  std::shared_ptr<const adjustment::Problem> calibration;  ///< It has no nodes.
};

struct Group {
  std::vector<Adjusted> frames;
  adjustment::Thickness thickness;
};

/// The journal's frames, in groups that share a frame of reference: a segment, and those that loops tie to it.
std::vector<std::vector<const Journal::Entry*>> groups_of(const Journal& journal, const Correction& correction);

/// Adjusts one group, from where `correction` puts it. `calibration` is a problem with no nodes.
///
/// Memory is bounded by adjusting a long run stretch by stretch. The results are then cut into rigid keyframes, and
/// those are adjusted all together.
Group adjust_group(const Journal& journal, std::span<const Journal::Entry* const> frames, const Correction& correction,
                   const adjustment::Problem& calibration, const Settings& settings);

}  // namespace plait::refine
