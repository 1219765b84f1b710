#include "vehicle_frame.hpp"

#include <cmath>

namespace plait::virtual_constraints {
namespace {

constexpr double kLeastSpeed = 0.3;       // m/s. Slower than this, a direction is mostly sway.
constexpr double kMemory = 20;            // m.
constexpr double kLeastDistance = 2;      // m.
constexpr double kLeastAgreement = 0.99;  // The mean cosine to the direction: about 8°.

}  // namespace

void TravelDirection::learn(const Vec3& velocity, double seconds) {
  if (velocity.norm() < kLeastSpeed) return;
  const Vec3 step = (velocity.dot(travel_) < 0 ? -seconds : seconds) * velocity;
  const double kept = std::exp(-step.norm() / kMemory);
  travel_ = kept * travel_ + step;
  distance_ = kept * distance_ + step.norm();
}

std::optional<Vec3> TravelDirection::forward() const {
  if (distance_ < kLeastDistance || travel_.norm() < kLeastAgreement * distance_) return std::nullopt;
  return travel_.normalized();
}

Mat3 vehicle_axes(const Vec3& forward, const Vec3& up) {
  Mat3 axes;
  axes.col(0) = forward.normalized();
  const Vec3 left = up.normalized().cross(axes.col(0));
  axes.col(1) = left.norm() > 1e-3 ? left.normalized() : axes.col(0).unitOrthogonal();
  axes.col(2) = axes.col(0).cross(axes.col(1));
  return axes;
}

}  // namespace plait::virtual_constraints
