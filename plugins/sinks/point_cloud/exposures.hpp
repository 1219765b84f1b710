#pragma once

#include <vector>

#include "plugins/sinks/mapping/photographer.hpp"

namespace plait::point_cloud {

/// Evens out one camera's exposure and vignetting, from the returns that each photo shares with the one before:
/// log grey = the surface's + the photo's exposure + vignetting r², with r = 1 at the image's corner. A response that
/// is a power law only scales those terms.
class Exposures {
 public:
  /// Keeps a reference to `camera`.
  explicit Exposures(const Camera& camera) : camera_(&camera) {}

  /// Returns the photo's number.
  std::size_t add(const mapping::Photo& photo);
  /// Once, after the last photo.
  void solve();

  /// What to multiply one photo's colours by. The exponential of r² is a factor for the column times one for the row.
  struct Gain {
    float exposure;
    const Eigen::ArrayXf& columns;
    const Eigen::ArrayXf& rows;

    float operator()(const Eigen::Vector2f& pixel) const {
      const Eigen::Array2i nearest = (pixel.array() + 0.5F).cast<int>();
      return exposure * columns[nearest.x()] * rows[nearest.y()];
    }
  };
  Gain gain(std::size_t photo) const;

 private:
  struct Spot {
    Vec3 position;
    double radius2 = 0;
    double log_grey = 0;
  };

  double radius2(const Eigen::Vector2f& pixel) const;
  /// Each spot's change of r² and of log grey since the last photo, without the outliers.
  std::vector<Vec2> changes(const mapping::Photo& photo) const;

  const Camera* camera_;
  std::vector<Spot> spots_;         ///< Of the latest photo.
  std::vector<Vec2> mean_changes_;  ///< For each photo.
  Mat2 scatter_ = Mat2::Zero();     ///< Of the changes about those means, over all photos.
  std::vector<double> exposures_;
  double vignetting_ = 0;
  Eigen::ArrayXf column_gains_;
  Eigen::ArrayXf row_gains_;
};

}  // namespace plait::point_cloud
