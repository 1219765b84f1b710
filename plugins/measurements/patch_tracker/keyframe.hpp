#pragma once

#include <optional>
#include <span>
#include <vector>

#include "alignment.hpp"
#include "plait/estimate.hpp"
#include "plait/form.hpp"
#include "plugins/measurements/vision/anchors.hpp"
#include "plugins/measurements/vision/sight.hpp"

namespace plait::patch_tracker {

struct Tuning {
  double pixel_sigma = 0.1;
  double depth_sigma = 0.002;
  double reference_rotation_sigma = 1e-4;
  double reference_position_sigma = 2e-4;
  double min_correlation = 0.85;
  double max_stretch = 1.8;
  int levels = 4;
};

/// A reference image with the landmarks that were cut from it. They are fixed to its camera, so they measure the
/// current camera's pose relative to that one.
class Keyframe {
 public:
  Keyframe(const Camera& camera, const Tuning& tuning, SensorPose pose, std::shared_ptr<const Image> image,
           std::span<const vision::Anchor> anchors);

  /// Looks for each landmark in `image`. `search_widely` overrides the reach that the covariance suggests.
  void track(const Estimate& estimate, const SensorPose& now, vision::Pyramid& image, bool search_widely);
  /// The reprojection errors of what was found. With `settled` the pose is trusted, so outliers stand out.
  std::optional<Form> linearize(const Estimate& estimate, const SensorPose& now, bool settled) const;

  struct Tally {
    int searched = 0;
    int inliers = 0;
  };
  /// Drops the landmarks that have left the view or keep failing.
  void review(const Estimate& posterior, const Pose& T_world_camera, Tally& tally);
  /// Keeps new landmarks out of the cells where its own are.
  void occupy(vision::AnchorSelector& grid) const;
  std::size_t size() const { return landmarks_.size(); }

 private:
  struct Landmark {
    vision::Sight sight;  ///< From the keyframe's camera, in its frame: the ray is the landmark's position.
    Vec3 normal;
    double depth_variance = 0;  ///< Of the ray's length, relative.
    int misses = 0;
  };
  /// One landmark in the current image.
  struct Track {
    bool in_view = false;
    Vec2 expected = Vec2::Zero();
    double prior_variance = 0;  ///< Of the expected pixel.
    std::optional<Found> found;
  };

  const Camera* camera_;
  const Tuning* tuning_;
  SensorPose pose_;
  vision::Pyramid image_;
  std::vector<Landmark> landmarks_;
  std::vector<Track> tracks_;  ///< By landmark, for this frame.
};

}  // namespace plait::patch_tracker
