#pragma once

#include "plait/declaration.hpp"
#include "plait/support/vision/anchors.hpp"

namespace plait::visual_map {

inline constexpr int kMaxLevels = 4;

struct Settings {
  // What enters the map. Foliage and dust have few planes, so a point needs none.
  vision::AnchorOptions anchors{
      .cell_size = 40, .margin = 8, .max_depth_share = 0.1, .needs_plane = false, .onto_plane = true};
  double min_gradient = 1;
  double refill = 0.8;  ///< Not every image is a view, since each view in use costs a form.
  int patch_period = 20;
  double patch_shift = 40;
  int open_views = 4;  ///< A time offset's Jacobian needs the reference's pose too.

  // Its bounds.
  double voxel_size = 0.5;
  double retention = 100;
  int capacity = 10'000;
  int max_patches = 3;

  // What is taken from it.
  int depth_points = 20'000;
  double raycast_range = 10;
  double max_stretch = 2;

  // The alignment.
  int levels = 3;
  double resample_shift = 0.1;
  double grey_noise = 4;
  double pixel_noise = 0.2;
  double bearing_noise = 0.02;
  double shared_error = 5;
  double max_rms = 30;
  double min_correlation = 0.6;  ///< Noise in the dark passes a gate on differences.

  void declare(Declaration& declaration);
};

}  // namespace plait::visual_map
