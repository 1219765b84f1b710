#include "settings.hpp"

namespace plait::visual_map {
namespace {

void declare_growth(Declaration& d, Settings& s) {
  d.parameter("min_gradient", s.min_gradient, "The weakest gradient at a new point.")
      .in("grey levels/px")
      .between(0, 255);
  d.parameter("refill", s.refill,
              "An image becomes a view once only this share of the points in use after the last one is left.")
      .between(0, 1);
  d.parameter("patch_period", s.patch_period,
              "A view comes at least this often, and gives a patch to each point whose newest is this old.")
      .in("images")
      .between(1, 10'000);
  d.parameter("patch_shift", s.patch_shift, "A view also gives a patch to each point that has moved this far since.")
      .in("px")
      .between(0, 10'000);
  d.parameter("open_views", s.open_views, "The poses of this many of the newest views are still refined.")
      .between(0, 30);
}

void declare_bounds(Declaration& d, Settings& s) {
  d.parameter("voxel_size", s.voxel_size, "The edge of a voxel.").in("m").between(0.05, 20);
  d.parameter("retention", s.retention, "A point is dropped after this much travel without use.")
      .in("m")
      .between(1, 1e6);
  d.parameter("capacity", s.capacity, "Past this many points, the longest unused are dropped.")
      .between(100, 10'000'000);
  d.parameter("max_patches", s.max_patches, "A point keeps this many, and drops the one with the lowest score.")
      .between(1, 30);
}

void declare_retrieval(Declaration& d, Settings& s) {
  d.parameter("depth_points", s.depth_points,
              "LiDAR returns that say which voxels are in view, and what hides a point.")
      .between(100, 1e8);
  d.parameter("raycast_range", s.raycast_range,
              "How far a cell with no return is searched along its ray; 0 for not at all.")
      .in("m")
      .between(0, 200);
  d.parameter("max_stretch", s.max_stretch, "A patch that would be warped by more than this factor is no reference.")
      .between(1.01, 10);
}

void declare_alignment(Declaration& d, Settings& s) {
  d.parameter("levels", s.levels, "Pyramid levels, aligned from coarse to fine.").between(1, kMaxLevels);
  d.parameter("resample_shift", s.resample_shift,
              "The finest level is sampled anew once the patches have moved this far.")
      .in("px")
      .between(0, 100);
  d.parameter("grey_noise", s.grey_noise, "The σ of one tap's residual.").in("grey levels").between(0.01, 255);
  d.parameter("pixel_noise", s.pixel_noise, "The σ of a shift that all of a patch's taps share.")
      .in("px")
      .between(0, 100);
  d.parameter("bearing_noise", s.bearing_noise,
              "The σ of the camera's aim against the LiDAR's, unless a node estimates its mounting.")
      .in("rad")
      .between(0, 1);
  d.parameter("shared_error", s.shared_error,
              "What noise does not explain, such as a poor calibration, is taken to be shared by this many patches.")
      .between(0, 1e4);
  d.parameter("max_rms", s.max_rms, "A patch whose taps differ by more is rejected.")
      .in("grey levels")
      .between(0.1, 255);
  d.parameter("min_correlation", s.min_correlation, "A patch that is less like its reference is rejected; -1 is off.")
      .between(-1, 1);
}

}  // namespace

void Settings::declare(Declaration& declaration) {
  anchors.declare(declaration);
  declare_growth(declaration, *this);
  declare_bounds(declaration, *this);
  declare_retrieval(declaration, *this);
  declare_alignment(declaration, *this);
}

}  // namespace plait::visual_map
