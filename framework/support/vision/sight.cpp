#include "plait/support/vision/sight.hpp"

#include <cmath>

namespace plait::vision {

std::optional<Sight> sight_of(const Camera& camera, const Pose& T_frame_camera, const Vec3& point) {
  const Vec3 ray = point - T_frame_camera.p;
  Camera::Jacobian jacobian;
  const std::optional<Vec2> pixel = camera.project(T_frame_camera.R.transpose() * ray, &jacobian);
  if (!pixel) return std::nullopt;
  return Sight{*pixel, ray, jacobian * T_frame_camera.R.transpose()};
}

Mat2 plane_warp(const Sight& from, const Sight& to, const Vec3& normal) {
  // The step in the plane that moves the pixel along one axis is normal to the other axis's row of the Jacobian.
  const Vec3 along_x = from.to_pixel.row(1).transpose().cross(normal);
  const Vec3 along_y = normal.cross(from.to_pixel.row(0).transpose());
  Mat2 warp;
  warp << to.to_pixel * along_x, to.to_pixel * along_y;
  return warp / from.to_pixel.row(0).dot(along_x);
}

bool is_mild(const Mat2& warp, double limit) {
  const double similar = 0.5 * std::hypot(warp(0, 0) + warp(1, 1), warp(1, 0) - warp(0, 1));
  const double skewed = 0.5 * std::hypot(warp(0, 0) - warp(1, 1), warp(1, 0) + warp(0, 1));
  return similar + skewed < limit && similar - skewed > 1 / limit;
}

}  // namespace plait::vision
