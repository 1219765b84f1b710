#pragma once

#include <optional>
#include <vector>

#include "plait/declaration.hpp"
#include "plait/deskew.hpp"
#include "plait/support/keyframe_rule.hpp"
#include "plugins/backends/place_recognition/places.hpp"

namespace plait::scan_context {

struct Keyframe {
  place_recognition::Visit visit;
  std::vector<place_recognition::Cloud> scans;
};

/// Picks keyframes by the paper's equation 26, and gathers a few scans for each: one scan of a Livox sensor leaves
/// most of its view empty. Frames between those cost nothing. Any rotation counts: pitching changes a narrow view as
/// much as turning does.
class Keyframer {
 public:
  void declare(Declaration& declaration);

  /// Takes each frame, and returns a keyframe once it has its scans.
  std::optional<Keyframe> add(const Estimate& posterior);
  void restart();

 private:
  void gather(const Estimate& posterior);

  const Sensor* lidar_ = nullptr;
  KeyframeRule rule_{.distance = 2, .angle = 20};
  int scans_ = 4;
  int points_per_scan_ = 2000;

  place_recognition::Visit now_;
  bool in_segment_ = false;
  bool gathering_ = false;
  Keyframe latest_;
  DeskewedScan deskewed_;
};

}  // namespace plait::scan_context
