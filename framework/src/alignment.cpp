#include "plait/alignment.hpp"

#include <cmath>

namespace plait {

// Horn's closed form: it is the top eigenvector of a 4x4 matrix.
Mat3 best_rotation(const Mat3& S) {
  const Vec3 twist(S(1, 2) - S(2, 1), S(2, 0) - S(0, 2), S(0, 1) - S(1, 0));
  MatX N(4, 4);
  N << S + S.transpose() - S.trace() * Mat3::Identity(), twist, twist.transpose(), S.trace();
  const Eigen::Vector4d xyzw = spectrum_of(N).vectors.col(3);
  return Eigen::Quaterniond(xyzw).toRotationMatrix();
}

Mat3 best_yaw(const Mat3& S) { return exp_so3(Vec3::UnitZ() * std::atan2(S(0, 1) - S(1, 0), S(0, 0) + S(1, 1))); }

// Welford's updates, which keep their digits far from the origin.
void RigidFit::add(const Vec3& from, const Vec3& to, double weight) {
  weight_ += weight;
  const Vec3 offset = from - from_;
  from_ += weight / weight_ * offset;
  to_ += weight / weight_ * (to - to_);
  scatter_ += weight * offset * (to - to_).transpose();
}

Pose RigidFit::T_to_from(Mat3 (*rotation)(const Mat3&)) const {
  // Points that do not spread are not turned.
  const Mat3 R = rotation(scatter_ + 1e-12 * weight_ * Mat3::Identity());
  return {R, to_ - R * from_};
}

}  // namespace plait
