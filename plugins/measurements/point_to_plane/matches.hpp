#pragma once

#include <span>
#include <string>
#include <vector>

#include "plait/declaration.hpp"
#include "plait/form.hpp"
#include "plait/services/plane_map.hpp"
#include "plait/support/residual_batch.hpp"
#include "scan_handles.hpp"
#include "support.hpp"

namespace plait::point_to_plane {

/// How much a point's distance from its plane is trusted.
struct NoiseModel {
  double range_sigma = 0.02;
  double angle_sigma = 0.0009;
  double variance_floor = 1e-3;
  double gate = 25;
  bool fitted = false;
  double robust = 0;

  void declare(Declaration& declaration);
  /// `reach` runs from the plane's centre to the point.
  float variance(const Leaf& leaf, const Plane& plane, const Eigen::Vector3f& reach) const;
  float weight_in_map(const Leaf& leaf) const;
};

/// The cached correspondences of one scan, as residuals that are linear in the motion of its handles.
class Matches {
 public:
  struct Scene {
    std::span<const Leaf> leaves;
    std::span<const Vec3> points;  ///< The leaves in the world.
    std::span<const Plane* const> planes;
    Vec3 origin;      ///< Where the handles are.
    Mat6 covariance;  ///< Of the last handle.
    int handles = 1;
  };

  void build(const Scene& scene, const NoiseModel& noise);
  /// Gates and weighs the residuals as they are after `step`, and returns their form at no step. The pose is taken to
  /// be no farther off than `doubt`, even if its covariance allows more.
  Form weigh(const VecX& step, double doubt, const NoiseModel& noise, Variable variable);

  /// Λ⁻¹ times the part of Λ that the map owes to the latest scan.
  Mat6 novelty() const;
  /// What a form's information says about a rigid motion of the scan.
  Mat6 rigid(const MatX& information) const;

  /// At the last weigh().
  Support support() const;

  std::size_t size() const { return batch_.size(); }
  int inliers() const { return inliers_; }
  /// The largest allowance that the last weigh() made for the error of the pose, over the variance of its residual.
  double allowance() const { return allowance_; }
  double median_range() const { return median_range_; }
  /// Of a rigid motion of the scan.
  const Mat6& noise_floor() const { return noise_floor_; }

 private:
  struct Match {
    float variance;
    float prior_variance;  ///< hᵀ P h.
  };

  using Square = Eigen::Matrix<float, 6, 6>;

  Square all_ = Square::Zero();  ///< Λ of a sample of the matches, and its new part.
  Square fresh_ = Square::Zero();
  ResidualBatch batch_;
  ResidualBatch tilts_;  ///< Two rows a match: how its Jacobian changes with each error of its plane's normal.
  std::vector<Match> matches_;
  std::vector<Eigen::Matrix<float, 6, 1>> sampled_;  ///< The h of that sample.
  std::size_t points_ = 0;
  std::vector<double> scratch_;
  int handles_ = 1;
  int inliers_ = 0;
  double allowance_ = 0;
  double median_range_ = 0;
  Mat6 noise_floor_ = Mat6::Zero();
};

}  // namespace plait::point_to_plane
