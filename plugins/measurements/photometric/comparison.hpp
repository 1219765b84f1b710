#pragma once

#include <vector>

#include "plait/form.hpp"
#include "plait/support/residual_batch.hpp"
#include "window.hpp"

namespace plait::photometric {

/// How a frame's patches fared at the gates.
struct Tally {
  int valid = 0;
  int rejected = 0;
  int beyond_sigma = 0;  ///< Of both kinds, with residuals of more than their σ.
  double rms_sum = 0;    ///< Over the valid ones.

  Tally& operator+=(const Tally& other);
  /// NaN with no valid patch.
  double rms() const { return rms_sum / valid; }
  /// SA-LIVO VI-F.
  double quality(const Settings& settings) const;
};

/// What a comparison depends on, at one estimate.
struct Relation {
  UncertainPose T_reference_current;
  Brightness::Unknowns brightness;

  Variable variable() const;
  /// The error of variable() that leads from `origin` to this.
  VecX minus(const Relation& origin) const;
};

/// One reference against the current image, frozen where it was made.
struct Comparison {
  Relation relation;
  Form form;
  std::vector<std::size_t> used;  ///< The observations in the form.
  Tally tally;
  double nearest = 0;  ///< The range of the nearest of them, m.

  /// The most that the ray to any of them has turned since, rad.
  double turn_until(const Relation& now) const;
};

/// Compares references with the cutter's image: SA-LIVO VI-D and VI-G.
class Comparer {
 public:
  /// Keeps references to all three.
  Comparer(const Settings& settings, PatchCutter& cutter, Brightness& brightness);

  /// `prior` is the covariance of T_reference_current.
  Comparison compare(const Reference& reference, const Relation& relation, const Mat6& prior, int level);

  /// Adapts an anchor's σ across its ray to a frame's residuals.
  void learn(const Tally& tally);
  double bearing_noise() const { return bearing_noise_; }

 private:
  /// The geometry of a pair.
  struct Match {
    std::size_t observation = 0;
    double range = 0;
    Eigen::Matrix<float, 2, 6> jacobian;  ///< d(pixel)/d(T_reference_current).
    vision::Mat2f anchor_spread;          ///< The pixel's covariance, from the anchor's.
    vision::Mat2f prior_spread;           ///< The pixel's covariance, from the pose's.
  };

  void match(const Reference& reference, const Pose& T_reference_current, const Mat6& prior, int level);
  vision::Mat2f anchor_spread(const Vec3& anchor, const Mat6& doubt, const vision::Sight& sight) const;
  template <int Rows>
  bool add_rows(std::size_t pair, std::size_t first_row, int unknowns, float weight, Tally& tally);

  const Settings* settings_;
  PatchCutter* cutter_;
  Brightness* brightness_;
  double bearing_noise_;
  std::vector<Match> matches_;
  std::vector<Brightness::Pair> pairs_;
  std::vector<Brightness::Difference> differences_;
  ResidualBatch batch_;
};

}  // namespace plait::photometric
