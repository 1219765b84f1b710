#pragma once

#include <algorithm>
#include <string>

#include "plait/declaration.hpp"
#include "plait/support/vision/anchors.hpp"

namespace plait::photometric {

inline constexpr int kMaxLevels = 4;

struct Settings {
  // Which points enter the window: SA-LIVO VI-B and VI-E.
  // A narrow LiDAR has few planes at first, so an anchor needs none.
  vision::AnchorOptions anchors{.needs_plane = false, .every_return = true};
  double min_gradient = 2;
  int max_observations = 120;
  int window = 5;
  double duplicate_angle = 0.02;
  double duplicate_distance = 0.05;
  bool decorrelate = true;

  // The residual and its noise: VI-D, and FAST-LIVO2's options.
  int patch_size = 8;
  std::string residual = "mean";
  bool warp = false;
  int levels = 1;
  double resample_shift = 0.2;
  double grey_noise = 1;  ///< Near a sensor's own, or the LiDAR's false information in a tunnel outweighs it.
  double range_noise = 0.02;
  double bearing_noise = 0.0003;
  double max_bearing_noise = 0;
  bool pose_noise = true;

  // The gates: VI-G.
  double min_parallax = 0.3;
  double max_rms = 30;
  double min_correlation = 0.3;  ///< Noise in the dark passes every other gate.
  double chi2_gate = 200;        ///< Wide, since unwarped patches have heavy tails.

  // The quality factor: VI-F.
  double good_rms = 12;
  double rms_decay = 8;
  int good_count = 30;
  double good_rejection = 0.3;
  double max_rejection = 0.7;

  void declare(Declaration& declaration);
  /// ρ: the pixels between taps.
  float tap_spacing() const { return static_cast<float>(std::max(1, patch_size / 2 - 1)); }
};

}  // namespace plait::photometric
