#include "predictor.hpp"

#include <algorithm>
#include <array>

#include "plait/imu_track.hpp"

namespace plait {
namespace {

/// Longer than a warm-up and the wait for a late sensor can last.
constexpr Stamp kLongestImuHistory = 30'000'000'000;

/// Where a block starts in the navigation error.
constexpr Eigen::Index first_of(BlockId id) { return 3 * static_cast<Eigen::Index>(id); }

}  // namespace

BodyState body_state(const Navigation& navigation, const NavigationMatrix& covariance, const ImuSample& sample,
                     const Pose& T_imu_body) {
  const Mat3& R = navigation.pose.R;
  const Vec3 rate = sample.angular_rate - navigation.gyro_bias;
  const Vec3 arm = R * T_imu_body.p;
  const Vec3 swing = (R * rate).cross(arm);

  MatX J = MatX::Identity(9, kNavigationSize);
  J.block<3, 3>(first_of(kPosition), first_of(kRotation)) = -hat(arm);
  J.block<3, 3>(first_of(kVelocity), first_of(kRotation)) = -hat(swing);
  J.block<3, 3>(first_of(kVelocity), first_of(kGyroBias)) = hat(arm) * R;

  BodyState state;
  state.stamp = sample.stamp;
  state.pose = navigation.pose * T_imu_body;
  state.velocity = navigation.velocity + swing;
  state.angular_velocity = T_imu_body.R.transpose() * rate;
  state.covariance = J * covariance * J.transpose();
  return state;
}

void Predictor::start_from(const FrameResult& frame) {
  frame_ = frame;
  now_ = frame.stamp;
  while (samples_.size() > 1 && samples_[1].stamp <= now_) samples_.pop_front();
}

void Predictor::step(const ImuSample& before, const ImuSample& after) {
  const ImuTrack track(std::array{before, after}, frame_->navigation);
  const Increment increment = track.between(now_, after.stamp);
  NavigationMatrix F;
  frame_->navigation = track.advance(frame_->navigation, increment, &F);

  NavigationMatrix& P = frame_->covariance;
  P = F * P * F.transpose();
  for (const auto& [block, density] :
       {std::pair{kRotation, noise_.gyroscope_noise_density}, std::pair{kVelocity, noise_.accelerometer_noise_density},
        std::pair{kGyroBias, noise_.gyroscope_random_walk}, std::pair{kAccelBias, noise_.accelerometer_random_walk}}) {
    P.diagonal().segment<3>(first_of(block)).array() += density * density * increment.seconds;
  }
  now_ = after.stamp;
}

std::optional<BodyState> Predictor::add(const ImuSample& sample) {
  samples_.push_back(sample);
  while (samples_.front().stamp < sample.stamp - kLongestImuHistory) samples_.pop_front();
  if (!frame_ || sample.stamp <= now_ || samples_.size() < 2) return std::nullopt;

  auto after = std::ranges::upper_bound(std::next(samples_.begin()), samples_.end(), now_, {}, &ImuSample::stamp);
  for (; after != samples_.end(); ++after) step(*std::prev(after), *after);

  BodyState state = body_state(frame_->navigation, frame_->covariance, sample, T_imu_body_);
  state.T_map_odom = frame_->T_map_odom;
  state.status = frame_->status;
  state.frame = frame_->stamp;
  return state;
}

}  // namespace plait
