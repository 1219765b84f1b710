#pragma once

#include <optional>

#include "plait/camera.hpp"

namespace plait::vision {

/// How a camera sees a point. "The frame" is the one that both are given in: the world's, or a reference camera's.
struct Sight {
  Vec2 pixel;
  Vec3 ray;                   ///< From the camera to the point, along the frame's axes.
  Camera::Jacobian to_pixel;  ///< d(pixel)/d(point).

  /// d(pixel)/d(the ⊞ error of T_frame_camera).
  Eigen::Matrix<double, 2, 6> pose_jacobian() const {
    Eigen::Matrix<double, 2, 6> jacobian;
    jacobian << to_pixel * hat(ray), -to_pixel;
    return jacobian;
  }
};

/// Nothing if the camera does not face the point. The pixel may still lie outside the image: ask Camera::sees().
std::optional<Sight> sight_of(const Camera& camera, const Pose& T_frame_camera, const Vec3& point);

/// d(pixel in `to`)/d(pixel in `from`) for the plane through the point that both see: the affine warp of a small
/// patch, under any camera model. Both sights and the normal are in one frame, and `from` must not see the plane edge
/// on.
Mat2 plane_warp(const Sight& from, const Sight& to, const Vec3& normal);
/// Whether a warp neither stretches nor squeezes any direction by more than `limit`.
bool is_mild(const Mat2& warp, double limit);

}  // namespace plait::vision
