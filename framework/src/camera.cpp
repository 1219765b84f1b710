#include "plait/camera.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plait {
namespace {

using Coefficients = std::array<double, 5>;

using Model = Camera::Model;

bool is_pinhole(Model model) { return model == Model::kRadtan || model == Model::kRational; }

Vec2 distort_radtan(const Camera::Calibration& calibration, const Vec2& plain, Mat2& jacobian) {
  const auto [k1, k2, p1, p2, k3] = calibration.distortion;
  const double x = plain.x();
  const double y = plain.y();
  const double r2 = x * x + y * y;
  double gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
  double slope = 2 * (k1 + r2 * (2 * k2 + 3 * r2 * k3));
  if (calibration.model == Model::kRational) [[unlikely]] {
    const auto [k4, k5, k6] = calibration.divisor;
    const double divisor = 1 + r2 * (k4 + r2 * (k5 + r2 * k6));
    gain /= divisor;
    slope = (slope - gain * 2 * (k4 + r2 * (2 * k5 + 3 * r2 * k6))) / divisor;
  }
  const double mixed = slope * x * y + 2 * (p1 * x + p2 * y);
  jacobian << gain + slope * x * x + 2 * p1 * y + 6 * p2 * x, mixed, mixed,
      gain + slope * y * y + 6 * p1 * y + 2 * p2 * x;
  return {gain * x + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), gain * y + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y};
}

/// The distorted angle from the axis, and its derivative.
std::pair<double, double> distort_angle(const Coefficients& k, double theta) {
  const double t2 = theta * theta;
  return {theta * (1 + t2 * (k[0] + t2 * (k[1] + t2 * (k[2] + t2 * k[3])))),
          1 + t2 * (3 * k[0] + t2 * (5 * k[1] + t2 * (7 * k[2] + t2 * 9 * k[3])))};
}

/// The double sphere, which has β = 1, and the extended unified model, which has ξ = 0: see Usenko, Demmel and Cremers,
/// "The Double Sphere Camera Model", 2018.
class SphereLens {
 public:
  explicit SphereLens(const Camera::Calibration& calibration) {
    const bool two_spheres = calibration.model == Model::kDoubleSphere;
    xi_ = two_spheres ? calibration.distortion[0] : 0;
    alpha_ = calibration.distortion[two_spheres ? 1 : 0];
    beta_ = two_spheres ? 1 : calibration.distortion[1];
  }

  [[gnu::noinline]] Vec2 project(const Vec3& point, Camera::Jacobian* jacobian) const {
    const double range = point.norm();
    const double z = xi_ * range + point.z();
    const double distance = std::sqrt(beta_ * point.head<2>().squaredNorm() + z * z);
    const double depth = alpha_ * distance + (1 - alpha_) * z;
    Vec2 plain = point.head<2>() / depth;
    if (jacobian != nullptr) {
      const Vec3 z_slope = xi_ / range * point + Vec3::UnitZ();
      const Vec3 distance_slope = (beta_ * Vec3(point.x(), point.y(), 0) + z * z_slope) / distance;
      const Vec3 depth_slope = alpha_ * distance_slope + (1 - alpha_) * z_slope;
      *jacobian = (Camera::Jacobian::Identity() - plain * depth_slope.transpose()) / depth;
    }
    return plain;
  }

  /// A pixel outside the lens's circle gets a ray that is finite, and no more.
  Vec3 unproject(const Vec2& plain) const {
    const auto root = [](double value) { return std::sqrt(std::max(value, 1e-12)); };
    const double r2 = beta_ * plain.squaredNorm();
    const double z = (1 - alpha_ * alpha_ * r2) / (alpha_ * root(1 - (2 * alpha_ - 1) * r2) + 1 - alpha_);
    const Vec3 ray = Vec3(plain.x(), plain.y(), z).normalized();
    return (xi_ * ray.z() + root(1 - xi_ * xi_ * ray.head<2>().squaredNorm())) * ray - xi_ * Vec3::UnitZ();
  }

 private:
  double xi_;
  double alpha_;
  double beta_;
};

constexpr int kNewtonSteps = 20;

}  // namespace

Camera::Camera(const Calibration& calibration, std::shared_ptr<const Mask> mask)
    : calibration_(calibration), mask_(std::move(mask)) {
  // Walk outwards from the axis until the image's farthest corner, or until the distortion turns back.
  const auto [fx, fy, cx, cy] = calibration.intrinsics;
  const double corner = std::hypot(std::max(cx, width() - cx) / fx, std::max(cy, height() - cy) / fy);
  const double widest = is_pinhole(calibration.model) ? 1.5 : 2.5;
  constexpr double kStep = 0.005;
  double angle = 0;
  for (double radius = 0; radius < 1.03 * corner && angle < widest; angle += kStep) {
    const double next = normalise({std::sin(angle + kStep), 0, std::cos(angle + kStep)}, nullptr).x();
    if (!(next > radius)) break;
    radius = next;
  }
  min_cosine_ = std::cos(angle);
}

Vec2 Camera::normalise(const Vec3& point, Jacobian* jacobian) const {
  if (is_pinhole(calibration_.model)) {
    const Vec2 plain = point.head<2>() / point.z();
    Mat2 bend;
    Vec2 distorted = distort_radtan(calibration_, plain, bend);
    if (jacobian != nullptr) *jacobian << bend / point.z(), -bend * plain / point.z();
    return distorted;
  }
  if (calibration_.model != Model::kEquidistant) return SphereLens(calibration_).project(point, jacobian);
  const double r = std::max(point.head<2>().norm(), 1e-12);
  const Vec2 outwards = point.head<2>() / r;
  const auto [angle, slope] = distort_angle(calibration_.distortion, std::atan2(r, point.z()));
  if (jacobian != nullptr) {
    const double turn = slope / point.squaredNorm();
    const Mat2 radial = outwards * outwards.transpose();
    *jacobian << turn * point.z() * radial + angle / r * (Mat2::Identity() - radial), -turn * r * outwards;
  }
  return angle * outwards;
}

std::optional<Vec2> Camera::project(const Vec3& point, Jacobian* jacobian) const {
  if (!faces(point)) return std::nullopt;
  const Vec2 focal(calibration_.intrinsics[0], calibration_.intrinsics[1]);
  const Vec2 pixel = focal.cwiseProduct(normalise(point, jacobian)) + principal_point();
  if (jacobian != nullptr) *jacobian = focal.asDiagonal() * *jacobian;
  return pixel;
}

Vec3 Camera::unproject(const Vec2& pixel) const {
  const Vec2 focal(calibration_.intrinsics[0], calibration_.intrinsics[1]);
  const Vec2 target = (pixel - principal_point()).cwiseQuotient(focal);
  if (is_pinhole(calibration_.model)) {
    Vec2 plain = target;
    for (int step = 0; step < kNewtonSteps; ++step) {
      Mat2 bend;
      const Vec2 error = distort_radtan(calibration_, plain, bend) - target;
      if (error.squaredNorm() < 1e-22) break;
      plain -= bend.inverse() * error;
    }
    return plain.homogeneous().normalized();
  }
  if (calibration_.model != Model::kEquidistant) return SphereLens(calibration_).unproject(target);
  const double radius = std::max(target.norm(), 1e-12);
  double theta = radius;
  for (int step = 0; step < kNewtonSteps; ++step) {
    const auto [angle, slope] = distort_angle(calibration_.distortion, theta);
    if (std::abs(angle - radius) < 1e-11) break;
    theta -= (angle - radius) / slope;
  }
  const Vec2 sideways = target * (std::sin(theta) / radius);
  return {sideways.x(), sideways.y(), std::cos(theta)};
}

bool Camera::is_unmasked(const Vec2& pixel, double margin) const {
  for (auto y = std::lround(pixel.y() - margin); y <= std::lround(pixel.y() + margin); ++y) {
    const auto row = mask_->begin() + y * width();
    const auto end = row + std::lround(pixel.x() + margin) + 1;
    if (std::find(row + std::lround(pixel.x() - margin), end, 0) != end) return false;
  }
  return true;
}

Camera Camera::shrunk(int factor) const {
  Calibration small = calibration_;
  small.width /= factor;
  small.height /= factor;
  const auto [fx, fy, cx, cy] = calibration_.intrinsics;
  small.intrinsics = {fx / factor, fy / factor, (cx + 0.5) / factor - 0.5, (cy + 0.5) / factor - 0.5};
  if (!mask_) return Camera(small);

  auto mask = std::make_shared<Mask>(static_cast<std::size_t>(small.width) * small.height, 1);
  for (int y = 0; y < small.height * factor; ++y) {
    for (int x = 0; x < small.width * factor; ++x) {
      if ((*mask_)[y * width() + x] == 0) (*mask)[y / factor * small.width + x / factor] = 0;
    }
  }
  return Camera(small, std::move(mask));
}

}  // namespace plait
