#include "settings.hpp"

namespace plait::photometric {
namespace {

constexpr const char* kGrey = "grey levels";

void declare_window(Declaration& d, Settings& s) {
  d.parameter("min_gradient", s.min_gradient, "The weakest gradient at an anchor.")
      .in("grey levels/px")
      .between(0, 255);
  d.parameter("max_observations", s.max_observations, "Patches kept from one image.").between(1, 10000);
  d.parameter("window", s.window, "Earlier images that the current one is compared with.").between(1, 100);
  d.parameter("duplicate_angle", s.duplicate_angle,
              "An image within this and `duplicate_distance` of the one before it gives way to the next.")
      .in("rad")
      .between(0, 3.2);
  d.parameter("duplicate_distance", s.duplicate_distance, "See `duplicate_angle`.").in("m").between(0, 100);
  d.parameter("decorrelate", s.decorrelate, "Divides a patch's weight by the number of times that it has been used.");
}

void declare_residual(Declaration& d, Settings& s) {
  d.parameter("patch_size", s.patch_size, "A patch's nine taps are half of this, less one, apart.")
      .in("px")
      .between(2, 32);
  d.parameter("residual", s.residual, "One residual for the mean of a patch's taps, or one for each.")
      .one_of({"mean", "per_pixel"});
  d.parameter("warp", s.warp, "Warps each patch by its plane.");
  d.parameter("levels", s.levels, "Pyramid levels, aligned from coarse to fine. Each takes an iteration.")
      .between(1, kMaxLevels);
  d.parameter("resample_shift", s.resample_shift,
              "When a policy associates again, patches are sampled anew only if one may have moved this far.")
      .in("px")
      .between(0, 100);
  d.parameter("grey_noise", s.grey_noise, "The floor of a residual's σ.").in(kGrey).between(0.01, 255);
  d.parameter("range_noise", s.range_noise, "An anchor's σ along its ray.").in("m").between(0, 10);
  d.parameter("bearing_noise", s.bearing_noise, "An anchor's σ across its ray.").in("rad").between(0, 0.1);
  d.parameter("max_bearing_noise", s.max_bearing_noise,
              "That σ rises as far as this while it does not explain the residuals, as under a poor calibration.")
      .in("rad")
      .between(0, 0.1);
  d.parameter("pose_noise", s.pose_noise, "Adds to an anchor's covariance that of the pose which placed it.");
}

void declare_gates(Declaration& d, Settings& s) {
  d.parameter("min_parallax", s.min_parallax, "A patch that has moved less in the image is not used.")
      .in("px")
      .between(0, 1000);
  d.parameter("max_rms", s.max_rms, "A patch whose taps differ by more is rejected. Huber weights begin at half of it.")
      .in(kGrey)
      .between(0.1, 255);
  d.parameter("min_correlation", s.min_correlation, "A patch that is less like its reference is rejected; -1 is off.")
      .between(-1, 1);
  d.parameter("chi2_gate", s.chi2_gate, "The largest squared residual, over its variance with the prior's share.")
      .between(0.1, 1e9);
}

void declare_quality(Declaration& d, Settings& s) {
  d.parameter("good_rms", s.good_rms, "Past this mean difference, quality decays.").in(kGrey).between(0, 255);
  d.parameter("rms_decay", s.rms_decay, "The excess that divides quality by e.").in(kGrey).between(0.1, 255);
  d.parameter("good_count", s.good_count, "With fewer patches, quality falls in proportion.").between(1, 10000);
  d.parameter("good_rejection", s.good_rejection, "Past this share of rejected patches, quality falls.").between(0, 1);
  d.parameter("max_rejection", s.max_rejection, "At this share of rejected patches, quality is zero.").between(0, 1);
}

}  // namespace

void Settings::declare(Declaration& declaration) {
  anchors.declare(declaration);
  declare_window(declaration, *this);
  declare_residual(declaration, *this);
  declare_gates(declaration, *this);
  declare_quality(declaration, *this);
}

}  // namespace plait::photometric
