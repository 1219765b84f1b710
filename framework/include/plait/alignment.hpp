#pragma once

#include "plait/geometry.hpp"

namespace plait {

/// The rotation that maximises trace(R S). With S = Σ a bᵀ, it turns the vectors a onto the vectors b.
Mat3 best_rotation(const Mat3& S);
/// The same among rotations about z.
Mat3 best_yaw(const Mat3& S);

/// Finds the rigid motion that lays points onto their partners, by weighted least squares.
class RigidFit {
 public:
  /// The first weight is positive.
  void add(const Vec3& from, const Vec3& to, double weight = 1);
  Pose T_to_from(Mat3 (*rotation)(const Mat3&) = best_rotation) const;

 private:
  double weight_ = 0;
  Vec3 from_ = Vec3::Zero();  ///< The means.
  Vec3 to_ = Vec3::Zero();
  Mat3 scatter_ = Mat3::Zero();
};

}  // namespace plait
