#include <cmath>

#include "imu_errors.hpp"
#include "plait/motion_model.hpp"
#include "plait/plugin.hpp"
#include "start.hpp"

namespace plait::imu_motion {
namespace {

/// What white noise in the readings does to rotation, position and velocity in `t` seconds. `tilt` is the acceleration
/// that a rotation error causes.
NavigationMatrix reading_noise(const FrameNoise& noise, const Mat3& tilt, double t) {
  const Mat3 accel = noise.accel * Mat3::Identity();
  const Mat3 tilted = noise.gyro * tilt * tilt.transpose();
  NavigationMatrix Q = NavigationMatrix::Zero();
  block_of(Q, kRotation, kRotation) = noise.gyro * t * Mat3::Identity();
  block_of(Q, kPosition, kRotation) = noise.gyro * std::pow(t, 3) / 6 * tilt;
  block_of(Q, kPosition, kPosition) = std::pow(t, 3) / 3 * accel + std::pow(t, 5) / 20 * tilted;
  block_of(Q, kVelocity, kRotation) = noise.gyro * t * t / 2 * tilt;
  block_of(Q, kVelocity, kPosition) = t * t / 2 * accel + std::pow(t, 4) / 8 * tilted;
  block_of(Q, kVelocity, kVelocity) = t * accel + std::pow(t, 3) / 3 * tilted;
  return Q.selfadjointView<Eigen::Lower>();
}

/// Strapdown propagation of SA-LIVO's 18 states (section IV).
class ImuMotion final : public MotionModel {
 public:
  void declare(Declaration& declaration) override {
    declaration
        .parameter("roughness", options_.roughness,
                   "The share of the readings' sample-to-sample roughness that is taken as noise, on top of the rig's.")
        .between(0, 10);
    declaration.parameter("scale_error", options_.scale_error, "The relative error of a turn or an acceleration.")
        .between(0, 1);
    declaration.parameter("tilt_walk", tilt_walk_, "How fast the map tilts away from gravity as the rig travels.")
        .in("rad/√m")
        .between(0, 0.1);
    declaration.parameter("lost_sigma", lost_sigma_, "Tracking is lost once the position's σ passes this.")
        .in("m")
        .between(0.01, 1e6);
  }

  void start(Setup& setup) override {
    noise_ = setup.rig().imu().noise;
    errors_ = ImuErrors(noise_, options_);
  }

  int guesses() const override { return kGuesses; }

  void initialise(Belief& belief, std::span<const Frame> frames, const Hints& hints) override {
    const Start first = find_start(frames, hints, noise_);
    belief.reset(first.navigation, first.covariance);
  }

  void propagate(Belief& belief, const Frame& frame) override {
    const Navigation now = belief.mean().navigation();
    const ImuTrack track(frame.imu, now);
    const Increment increment = track.between(frame.begin, frame.end);
    const double t = increment.seconds;

    NavigationMatrix F;
    Navigation next = track.advance(now, increment, &F);
    next.pose.R = Eigen::Quaterniond(next.pose.R).normalized().toRotationMatrix();
    // The gyro's bias tilts the IMU within the frame too.
    const Mat3 tilt = -hat(now.pose.R * increment.velocity / t);
    block_of(F, kVelocity, kGyroBias) = t / 2 * tilt * block_of(F, kRotation, kGyroBias);
    block_of(F, kPosition, kGyroBias) = t * t / 6 * tilt * block_of(F, kRotation, kGyroBias);

    frame_noise_ = errors_.noise_of(frame);
    NavigationMatrix Q = reading_noise(frame_noise_, tilt, t);
    block_of(Q, kGyroBias, kGyroBias).diagonal().setConstant(t * std::pow(noise_.gyroscope_random_walk, 2));
    block_of(Q, kAccelBias, kAccelBias).diagonal().setConstant(t * std::pow(noise_.accelerometer_random_walk, 2));
    const double travelled = (next.pose.p - now.pose.p).norm();
    block_of(Q, kGravity, kGravity) = travelled * tilt_walk_ * tilt_walk_ * hat(now.gravity) * hat(-now.gravity);
    belief.propagate(next, F, Q, t);
  }

  void commit(const Estimate& posterior) override {
    navigation_ = posterior.navigation();
    position_sigma_ = std::sqrt(posterior.covariance(posterior.variable(kPosition)).trace());
  }

  void report(Report& report) const override {
    report.add("speed", navigation_.velocity.norm());
    report.add("position_sigma", position_sigma_);
    report.add("gyro_noise", std::sqrt(frame_noise_.gyro));
    report.add("accel_noise", std::sqrt(frame_noise_.accel));

    if (frame_noise_.clipped) report.doubt(Status::kDegraded, "the IMU is clipping");
    if (frame_noise_.interrupted) report.doubt(Status::kDegraded, "IMU samples are missing");
    if (position_sigma_ > lost_sigma_) report.doubt(Status::kLost, "nothing has fixed the position for too long");
    if (navigation_.gyro_bias.norm() > kLargestGyroBias || navigation_.accel_bias.norm() > kLargestAccelBias ||
        std::abs(navigation_.gravity.norm() - kStandardGravity) > kLargestAccelBias) {
      report.doubt(Status::kLost, "the other sensors contradict the IMU");
    }
  }

 private:
  static constexpr double kLargestGyroBias = 0.3;
  static constexpr double kLargestAccelBias = 2.5;

  ImuErrors::Options options_;
  double tilt_walk_ = 2e-5;
  double lost_sigma_ = 10;

  ImuNoise noise_;
  ImuErrors errors_;
  FrameNoise frame_noise_;
  Navigation navigation_;
  double position_sigma_ = 0;
};

}  // namespace
}  // namespace plait::imu_motion

PLAIT_PLUGIN(plait::imu_motion::ImuMotion, "imu_motion", "Propagates the navigation state with the IMU's readings.")
