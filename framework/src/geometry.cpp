#include "plait/geometry.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <cmath>

namespace plait {
namespace {

/// The coefficients sin θ / θ, (1 − cos θ) / θ² and (θ − sin θ) / θ³. Their series is exact to rounding for the small
/// angles of IMU integration, and cheaper.
Vec3 rodrigues_coefficients(double t2) {
  if (t2 < 1e-3) {
    return {1 - t2 / 6 * (1 - t2 / 20 * (1 - t2 / 42)), 0.5 - t2 / 24 * (1 - t2 / 30 * (1 - t2 / 56)),
            1.0 / 6 - t2 / 120 * (1 - t2 / 42 * (1 - t2 / 72))};
  }
  const double t = std::sqrt(t2);
  return {std::sin(t) / t, (1 - std::cos(t)) / t2, (t - std::sin(t)) / (t * t2)};
}

}  // namespace

Mat3 exp_so3(const Vec3& rotation_vector) {
  const Vec3 c = rodrigues_coefficients(rotation_vector.squaredNorm());
  const Mat3 K = hat(rotation_vector);
  return Mat3::Identity() + c[0] * K + c[1] * K * K;
}

Vec3 log_so3(const Mat3& rotation) {
  const Eigen::AngleAxisd turn(rotation);
  return turn.angle() * turn.axis();
}

Mat3 left_jacobian_so3(const Vec3& rotation_vector) {
  const Vec3 c = rodrigues_coefficients(rotation_vector.squaredNorm());
  const Mat3 K = hat(rotation_vector);
  return Mat3::Identity() + c[1] * K + c[2] * K * K;
}

Pose boxplus(const Pose& pose, const Vec6& error) {
  return {exp_so3(error.head<3>()) * pose.R, pose.p + error.tail<3>()};
}

Vec6 boxminus(const Pose& a, const Pose& b) {
  Vec6 error;
  error << log_so3(a.R * b.R.transpose()), a.p - b.p;
  return error;
}

Pose interpolate(const Pose& a, const Pose& b, double fraction) { return boxplus(a, fraction * boxminus(b, a)); }

Spectrum spectrum_of(const MatX& symmetric) {
  const Eigen::SelfAdjointEigenSolver<MatX> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

MatX solve_positive(const MatX& A, const MatX& B) { return A.llt().solve(B); }

bool is_positive_definite(const MatX& symmetric) { return symmetric.llt().info() == Eigen::Success; }

}  // namespace plait
