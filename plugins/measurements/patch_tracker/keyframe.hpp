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
  Keyframe(const Camera& camera, const Tuning& tuning, KeptPose pose, std::shared_ptr<const Image> image,
           std::span<const vision::Anchor> anchors);

  /// Looks for each landmark in `image`. `search_widely` overrides the reach that the covariance suggests.
  /// Returns how many were in view.
  int track(const Estimate& estimate, const SensorPose& now, vision::Pyramid& image, bool search_widely);
  /// Finds the reprojection errors of what was found, and appends their squared Mahalanobis lengths to `errors`.
  void reproject(const Estimate& estimate, const SensorPose& now, std::vector<double>& errors);
  struct Trust {
    double variance_factor = 1;  ///< By which all errors are larger than their information says.
    double typical_error = 1;    ///< The same for this linearisation alone. Outliers are judged against it.
    bool settled = false;        ///< Whether the pose has been corrected, so that its prior error excuses nothing.
  };
  /// The form of those errors.
  std::optional<Form> form(const Trust& trust) const;

  struct Tally {
    int searched = 0;
    int inliers = 0;
  };
  /// Drops the landmarks that have left the view or keep failing.
  void review(const Estimate& posterior, const Pose& T_world_camera, double variance_factor, Tally& tally);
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
    Vec2 residual = Vec2::Zero();  ///< At the last reproject().
    Eigen::Matrix<double, 2, 6> jacobian = Eigen::Matrix<double, 2, 6>::Zero();
  };

  const Camera* camera_;
  const Tuning* tuning_;
  KeptPose pose_;
  Variable relative_pose_;  ///< At the last reproject().
  vision::Pyramid image_;
  std::vector<Landmark> landmarks_;
  std::vector<Track> tracks_;  ///< By landmark, for this frame.
};

}  // namespace plait::patch_tracker
