#pragma once

#include <optional>
#include <span>
#include <vector>

#include "alignment.hpp"
#include "plait/form.hpp"
#include "plait/support/residual_batch.hpp"
#include "plait/support/vision/anchors.hpp"
#include "plait/support/vision/optics.hpp"
#include "plait/support/vision/sight.hpp"

namespace plait::patch_tracker {

/// Past this error, in squared σ, a landmark has missed.
inline constexpr double kOutlier = 16;

struct Tuning {
  double pixel_sigma = 0.1;
  double depth_sigma = 0.002;
  double min_correlation = 0.85;
  double max_stretch = 1.8;
  int levels = 4;
};

/// The camera at one image, under one estimate. Its pose and rate are in the frame that the map is stored in.
struct View {
  View(const Estimate& at, const Sensor& sensor, Stamp stamp, const Anchor& map_anchor);

  /// How fast a point that is fixed in the map moves across the image.
  Vec2 flow_of(const vision::Sight& sight) const {
    return sight.to_pixel * (sight.ray.cross(rate.head<3>()) - rate.tail<3>());
  }
  UncertainPose locate(BlockId clone) const { return anchor->locate(*estimate, estimate->clone(clone)); }

  const Estimate* estimate;
  const Anchor* anchor;
  const Camera* camera;
  vision::Optics optics;
  UncertainPose in_world;
  UncertainPose pose;
  Vec6 rate;
};

/// A reference image, whose pose is a clone, with the landmarks that were cut from it. A landmark lies where the ray
/// through its pixel meets a surface of the map. So it follows the clone and the camera's calibration, and measures
/// both along with the current pose.
class Keyframe {
 public:
  Keyframe(const View& view, const Tuning& tuning, Memory& memory, std::shared_ptr<const Image> image,
           std::span<const vision::Anchor> anchors);

  /// Looks for each landmark in `image`. `search_widely` overrides the reach that the covariance suggests.
  /// Returns how many were in view.
  int track(const View& now, vision::Pyramid& image, bool search_widely);
  /// Finds the reprojection errors of what was found, and appends their squared Mahalanobis lengths to `errors`.
  void reproject(const View& now, std::vector<double>& errors);
  /// Appends those lengths over what the noise and the prior's spread explain.
  void surprises(double variance_factor, std::vector<double>& ratios) const;
  struct Trust {
    double variance_factor = 1;  ///< By which all errors are larger than their information says.
    double typical_error = 1;    ///< The same for this linearisation alone. Outliers are judged against it.
    bool settled = false;        ///< Whether the pose has been corrected, so that its prior error excuses nothing.
  };
  /// The form of those errors.
  std::optional<Form> form(const Trust& trust);

  struct Tally {
    int searched = 0;
    int inliers = 0;
  };
  /// Drops the landmarks that have left the view or keep failing.
  void review(const View& posterior, double variance_factor, Tally& tally);
  /// Keeps new landmarks out of the cells where its own are.
  void occupy(vision::AnchorSelector& grid) const;
  std::size_t size() const { return landmarks_.size(); }
  BlockId clone() const { return clone_; }

 private:
  /// The current pose, the keyframe's, and the optics.
  static constexpr int kUnknowns = 16;
  using Jacobian = Eigen::Matrix<double, 2, kUnknowns>;

  struct Landmark {
    vision::Sight sight;               ///< In the keyframe camera's own frame, with the pixel that the image shows.
    Eigen::Matrix<double, 3, 4> bend;  ///< d(that ray)/d(optics).
    Vec3 normal;                       ///< Its surface, in the map: normal · x = height.
    double height = 0;
    double depth_variance = 0;  ///< Of the ray's length, relative.
    int misses = 0;
  };
  /// A landmark under one estimate.
  struct Sighting {
    vision::Sight sight;  ///< From the current camera.
    Vec3 ray;             ///< From the keyframe's.
    double stretch = 1;   ///< That ray's length, over the landmark's own.
  };
  /// One landmark in the current image.
  struct Track {
    bool in_view = false;
    Vec2 expected = Vec2::Zero();
    double prior_variance = 0;  ///< Of the expected pixel.
    std::optional<Found> found;
    vision::Optics::Jacobian optics = vision::Optics::Jacobian::Zero();  ///< Where it was found.
    Vec2 residual = Vec2::Zero();                                        ///< At the last reproject().
    Jacobian jacobian = Jacobian::Zero();

    double error() const { return residual.dot(found.value().information * residual); }
    /// The part of that which the prior explains.
    double slack() const { return 0.5 * prior_variance * found.value().information.trace(); }
  };

  std::optional<Sighting> sight(const Landmark& landmark, const Pose& own, const View& now) const;
  static Jacobian jacobian_of(const Landmark& landmark, const Pose& own, const Sighting& sighting,
                              const vision::Optics::Jacobian& optics);
  static Vec2 residual_of(const Track& track, const Sighting& sighting, const View& now);

  const Tuning* tuning_;
  BlockId clone_;
  vision::Optics::Values optics_;  ///< When the landmarks were cut.
  Variable unknowns_;              ///< At the last reproject().
  vision::Pyramid image_;
  std::vector<Landmark> landmarks_;
  std::vector<Track> tracks_;  ///< By landmark, for this frame.
  ResidualBatch batch_;
};

}  // namespace plait::patch_tracker
