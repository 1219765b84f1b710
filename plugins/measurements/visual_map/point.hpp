#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "plait/support/vision/patch_cutter.hpp"
#include "plait/support/vision/sight.hpp"
#include "settings.hpp"

// Poses and positions are in the frame that the LiDAR's map is stored in, so both maps drift as one.

namespace plait::visual_map {

/// A patch has 6 × 6 taps over 8 pixels, as four quarters of the nine that a brightness model compares.
inline constexpr int kQuarters = 4;
inline constexpr float kTapSpacing = 1.5F;
using Grey = Eigen::Array<float, Brightness::kTaps, kQuarters>;

struct Sample {
  Grey value;
  Grey dx;
  Grey dy;
  std::array<vision::Vec2f, kQuarters> centres;
};

/// Nothing unless all four quarters can be cut.
std::optional<Sample> sample_patch(vision::PatchCutter& cutter, const Vec2& pixel, int level,
                                   const Mat2& warp = Mat2::Identity());

/// An image that patches were cut from. It lasts as long as one of them does.
struct View {
  int image = 0;                 ///< Its number.
  Pose pose;                     ///< As last known.
  std::optional<BlockId> clone;  ///< Of T_world_camera, while the filter still refines it.
  VecX brightness;               ///< The brightness model's memo.

  UncertainPose locate(const Estimate& estimate, const Anchor& anchor) const {
    return clone ? anchor.locate(estimate, estimate.clone(*clone)) : UncertainPose{pose};
  }
};

/// How a point looked in one view.
struct Patch {
  std::shared_ptr<const View> view;
  vision::Sight sight;  ///< Along the camera's own axes.
  std::array<vision::Vec2f, kQuarters> centres;
  std::vector<Grey> pyramid;  ///< From the finest level up, as far as the image held it.
  float texture = 0;
  double score = 0;
};

/// The patch of the cutter's image, which is `view`'s, around a position.
std::optional<Patch> cut_patch(vision::PatchCutter& cutter, const std::shared_ptr<const View>& view,
                               const Vec3& position, int levels);

/// A patch's ray, followed to its point's plane and seen from the current camera.
struct Sighting {
  vision::Sight sight;
  Vec3 ray;   ///< From the patch's camera.
  Mat2 warp;  ///< From the patch's pixels to the current ones.
};

/// A LiDAR return on its plane, with the patches that show it.
struct Point {
  Vec3 position;
  Vec3 normal;                 ///< Towards the side that was seen.
  double height_variance = 0;  ///< Of the plane, along its normal.
  std::vector<Patch> patches;  ///< The best score first.
  float used = 0;              ///< How far the rig had travelled when the point last matched, m.
  int misses = 0;              ///< In a row.

  /// Scores the patches anew, and keeps the new one and the best others.
  void add(Patch patch, int max_patches);
  const Patch& newest() const;
  /// `own` is the pose of the patch's view.
  std::optional<Sighting> sight(const Patch& patch, const Pose& own, const Camera& camera, const Pose& now) const;
};

}  // namespace plait::visual_map
