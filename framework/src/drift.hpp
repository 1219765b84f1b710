#pragma once

#include "plait/geometry.hpp"

namespace plait {

/// The filter's covariance is that of the pose against the map around it, and that map has drifted from the world of
/// the first frame. This estimates the drift's covariance, which only the reported poses carry.
class Drift {
 public:
  /// Takes each frame's position and pose covariance in turn, and returns the drift's.
  const Mat6& advance(const Vec3& position, const Mat6& local);

 private:
  Mat6 covariance_ = Mat6::Zero();
  Mat6 last_local_ = Mat6::Zero();
  Vec3 last_position_ = Vec3::Zero();
};

}  // namespace plait
