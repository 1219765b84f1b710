#pragma once

#include <span>
#include <vector>

#include "plait/deskew.hpp"
#include "plait/support/vision/sampling.hpp"

namespace plait::vision {

/// A frame's LiDAR returns as a camera sees them, sorted into the cells of a grid over the image.
class DepthImage {
 public:
  struct Return {
    Eigen::Vector3f ray;  ///< From the camera, along the world's axes.
    Vec2f pixel;
    float range = 0;
  };

  /// Keeps a reference to `camera`.
  DepthImage(const Camera& camera, int cell_size);

  /// Takes those of about `max_points` returns, over all the rig's LiDARs, that are in view.
  void project(const Estimate& estimate, const Pose& T_world_camera,
               std::size_t max_points = DeskewOptions{}.max_points);
  std::span<const Return> returns() const { return returns_; }
  /// The most that the range of a return within `radius` of `pixel`, along each axis, differs from `range`.
  float step(const Vec2f& pixel, float range, double radius) const;

  int cells() const { return columns_ * rows_; }
  /// The pixel lies in the image.
  int cell_of(const Vec2f& pixel) const {
    return static_cast<int>(pixel.y()) / cell_size_ * columns_ + static_cast<int>(pixel.x()) / cell_size_;
  }
  /// That of a cell at the border may lie outside the image.
  Vec2 centre_of(int cell) const;
  bool is_empty(int cell) const { return first_[cell] == kNone; }

 private:
  static constexpr int kNone = -1;

  void add_scan(const Pose& T_world_camera);

  const Camera* camera_;
  int cell_size_;
  int columns_;
  int rows_;
  double min_cosine_ = -1;  ///< Of the angle from the axis within which a return may be in view.
  DeskewedScan scan_;
  std::vector<Return> returns_;
  std::vector<int> first_;  ///< A return of each cell,
  std::vector<int> next_;   ///< and for each return another of its cell.
};

}  // namespace plait::vision
