#include "drift.hpp"

namespace plait {
namespace {

/// New map inherits the error of the pose that built it, and the nearer the surfaces, the sooner they are left behind.
/// With ℓ = σ_position / σ_rotation as their range, each metre adds kRenewal / ℓ² of the local covariance. The law and
/// its constant, in metres, are fitted to the simulator's scenes.
constexpr double kRenewal = 16;
/// A position variance that falls by more than this factor at once was not resolved, but handed over to a new map.
constexpr double kHandOver = 10;

double position_variance(const Mat6& covariance) { return covariance.diagonal().tail<3>().sum(); }

}  // namespace

const Mat6& Drift::advance(const Vec3& position, const Mat6& local) {
  const Vec3 step = position - last_position_;
  const Mat6 F = lever_jacobian(step);
  const Mat6 half = F.lazyProduct(covariance_);
  covariance_ = half.lazyProduct(F.transpose());

  if (position_variance(last_local_) > kHandOver * position_variance(local)) covariance_ += last_local_;
  if (position_variance(local) > 0) {
    covariance_ += kRenewal * step.norm() * local.diagonal().head<3>().sum() / position_variance(local) * local;
  }
  last_local_ = local;
  last_position_ = position;
  return covariance_;
}

}  // namespace plait
