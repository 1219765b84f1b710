#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "plait/autodiff.hpp"
#include "plait/plugin.hpp"
#include "plait/services/lidar_health.hpp"
#include "plait/support/calibration/imu_window.hpp"
#include "vehicle_frame.hpp"

namespace plait::virtual_constraints {
namespace {

/// A quantity along the IMU's axes that is zero, in some directions, while the motion is steady.
struct Motion {
  Vec3 value;
  Variable variable;

  Residual along(const Vec3& axis, double sigma) const {
    return {VecX::Constant(1, axis.dot(value)), VecX::Constant(1, sigma), MatX(axis.transpose()) * variable};
  }
};

/// Equation 22: Rᵀ v.
Motion velocity_of(const Estimate& estimate) {
  const SensorTwist twist = estimate.twist(estimate.rig().imu(), estimate.frame().end);
  return {twist.value.tail<3>(), twist.variable.rows(3, 3)};
}

/// f − b + Rᵀ g, for a specific force f along the IMU's axes at the frame's end.
/// Equation 24 instead compares the filter with its own last estimate, which makes it overconfident.
Motion acceleration_of(const Estimate& estimate, const Vec3& specific_force) {
  const Navigation& now = estimate.navigation();
  const Mat3 back = now.pose.R.transpose();
  MatX map(3, 9);
  map << back * hat(now.gravity), -Mat3::Identity(), back;
  return {specific_force - now.accel_bias + back * now.gravity,
          map * stack({estimate.variable(kRotation), estimate.variable(kAccelBias), estimate.variable(kGravity)})};
}

/// The mean acceleration over the frame, in the world.
Vec3 mean_acceleration(const Estimate& estimate) {
  const auto velocity_at = [&](Stamp stamp) -> Vec3 {
    return estimate.pose(estimate.rig().imu(), stamp).rate.tail<3>();
  };
  const Frame& frame = estimate.frame();
  return (velocity_at(frame.end) - velocity_at(frame.begin)) / to_seconds(frame.end - frame.begin);
}

}  // namespace

/// Section 4.2 of the spatiotemporal paper: while the LiDAR is degraded and the motion is steady, the vehicle is taken
/// not to accelerate and not to move across its direction of travel.
class VirtualConstraints final : public Measurement {
 public:
  void declare(Declaration& declaration) override {
    declaration.input("health", health_, "The LiDAR's health.");
    declaration.parameter("window", window_, "The motion must have been steady for this long.")
        .in("s")
        .between(0.3, 30);
    declaration.parameter("max_turn_rate", max_turn_rate_, "Steady motion's largest RMS angular rate.")
        .in("rad/s")
        .between(1e-4, 10);
    declaration.parameter("max_shake", max_shake_, "Steady motion's largest spread of specific force along an axis.")
        .in("m/s²")
        .between(1e-4, 100);
    declaration
        .parameter("max_acceleration", max_acceleration_, "Steady motion's largest mean acceleration along an axis.")
        .in("m/s²")
        .between(1e-4, 100);
    declaration.parameter("max_slip", max_slip_, "Steady motion's largest speed across the direction of travel.")
        .in("m/s")
        .between(1e-4, 100);
    declaration
        .parameter("acceleration_noise", acceleration_noise_,
                   "The constant-velocity constraint's density: how far the velocity wanders in a second.")
        .in("m/s²/√Hz")
        .between(1e-5, 1e6);
    declaration.parameter("slip_noise", slip_noise_, "The nonholonomic constraint's density.")
        .in("m/s/√Hz")
        .between(1e-5, 1e6);
    declaration.parameter("gate", gate_, "A constraint this far from its prediction is dropped.")
        .in("σ")
        .between(1, 1e6);
  }

  void prepare(Prior& prior) override {
    const Estimate& estimate = prior.estimate();
    const Navigation& now = estimate.navigation();
    const Frame& frame = estimate.frame();
    constraints_.clear();
    seconds_ = to_seconds(frame.end - frame.begin);
    if (frame.own_imu().empty() || !estimate.trajectory().is_measured()) {
      restart();
      return;
    }
    imu_.slide(frame, window_);
    const Vec3 acceleration = mean_acceleration(estimate);
    specific_force_ = now.pose.R.transpose() * (acceleration - now.gravity) + now.accel_bias;
    recent_acceleration_ += std::min(1.0, 2 * seconds_ / window_) * (acceleration - recent_acceleration_);
    if (health_->lidar_health().degraded && imu_.seconds() > 0.8 * window_) select(estimate);
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    for (const Constraint& constraint : constraints_) forms.push_back(residual_of(constraint, estimate).form());
  }

  void commit(const Estimate& posterior) override {
    const Navigation& now = posterior.navigation();
    if (!health_->lidar_health().degraded) direction_.learn(now.pose.R.transpose() * now.velocity, seconds_);
  }

  void report(Report& report) const override {
    const auto add = [&](std::string_view name, Kind kind, int axis) {
      const auto is_it = [&](const Constraint& each) { return each.kind == kind && each.axis == axis; };
      report.add(name, std::ranges::any_of(constraints_, is_it) ? 1 : 0);
    };
    add("steady_forward", Kind::kConstantVelocity, 0);
    add("steady_left", Kind::kConstantVelocity, 1);
    add("steady_up", Kind::kConstantVelocity, 2);
    add("still_left", Kind::kNonholonomic, 1);
    add("still_up", Kind::kNonholonomic, 2);
  }

  void restart() override {
    imu_.clear();
    recent_acceleration_.setZero();
  }

 private:
  enum class Kind { kConstantVelocity, kNonholonomic };
  struct Constraint {
    Kind kind;
    int axis;  ///< A column of axes_.
    double sigma;
  };

  /// The share of a move along an axis that the LiDAR must be blind to before that axis is constrained.
  /// Along the others, a guess could only spoil a measurement.
  static constexpr double kLeastFree = 0.3;

  /// 1 for no motion, falling to 0 at the limit of steady motion.
  static double confidence(double value, double limit) { return std::max(0.0, 1 - value * value / (limit * limit)); }

  Residual residual_of(const Constraint& constraint, const Estimate& estimate) const {
    const Motion motion =
        constraint.kind == Kind::kNonholonomic ? velocity_of(estimate) : acceleration_of(estimate, specific_force_);
    return motion.along(axes_.col(constraint.axis), constraint.sigma);
  }

  /// The steady-state detector, one of the vehicle's axes at a time.
  void select(const Estimate& estimate) {
    const Navigation& now = estimate.navigation();
    const Mat3 back = now.pose.R.transpose();
    const LidarHealth::Verdict& lidar = health_->lidar_health();
    const std::optional<Vec3> forward = estimate.rig().forward ? estimate.rig().forward : direction_.forward();
    axes_ = forward ? vehicle_axes(*forward, -back * now.gravity) : Mat3::Identity();

    const Variation rate = imu_.angular_rate(estimate.rig().imu().noise);
    const Variation force = imu_.specific_force(estimate.rig().imu().noise);
    const double turning = std::sqrt((rate.mean - now.gyro_bias).squaredNorm() + rate.covariance.trace());
    for (int i = 0; i < 3; ++i) {
      const Vec3 axis = axes_.col(i);
      const Vec3 in_world = now.pose.R * axis;
      if (in_world.dot(lidar.free * in_world) < kLeastFree) continue;
      const double shake = std::sqrt(std::abs(axis.dot(force.covariance * axis)));
      const double mean = in_world.dot(recent_acceleration_);
      const double weight = (1 - lidar.health) * confidence(turning, max_turn_rate_) * confidence(shake, max_shake_) *
                            confidence(mean, max_acceleration_);
      // Whatever shake and mean remain are real acceleration, and so noise to this constraint.
      const double density = std::hypot(acceleration_noise_, std::hypot(shake, mean) * std::sqrt(seconds_));
      propose(estimate, Kind::kConstantVelocity, i, density, weight);
      if (forward && i > 0) {
        propose(estimate, Kind::kNonholonomic, i, slip_noise_,
                weight * confidence(in_world.dot(now.velocity), max_slip_));
      }
    }
  }

  /// Takes a constraint that passes the χ² gate at its own noise; a low weight then widens it.
  void propose(const Estimate& estimate, Kind kind, int axis, double density, double weight) {
    const double sigma = density / std::sqrt(seconds_);
    if (weight > 0 && residual_of({kind, axis, sigma}, estimate).is_plausible(estimate, gate_)) {
      constraints_.push_back({kind, axis, sigma / std::sqrt(weight)});
    }
  }

  LidarHealth* health_ = nullptr;
  // The limits admit a cruising drone or trolley, not a walker. The window outlasts the lull between two gusts.
  double window_ = 3;
  double max_turn_rate_ = 0.06;
  double max_shake_ = 0.15;
  double max_acceleration_ = 0.05;
  double max_slip_ = 0.1;
  double acceleration_noise_ = 0.007;
  double slip_noise_ = 0.05;
  double gate_ = 3;

  ImuWindow imu_;
  TravelDirection direction_;
  Vec3 recent_acceleration_ = Vec3::Zero();  ///< In the world, smoothed over the window.

  // Of this frame.
  double seconds_ = 0;
  Vec3 specific_force_ = Vec3::Zero();  ///< Its mean, along the IMU's axes at the end.
  Mat3 axes_ = Mat3::Identity();
  std::vector<Constraint> constraints_;
};

}  // namespace plait::virtual_constraints

PLAIT_PLUGIN(plait::virtual_constraints::VirtualConstraints, "virtual_constraints",
             "Constant-velocity and nonholonomic constraints, while the LiDAR is degraded and the motion is steady.")
