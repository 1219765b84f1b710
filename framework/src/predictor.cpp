#include "predictor.hpp"

#include <algorithm>
#include <array>

#include "blame.hpp"
#include "plait/motion_model.hpp"

namespace plait {
namespace {

/// Longer than a warm-up and the wait for a late sensor can last.
constexpr Stamp kLongestImuHistory = 30'000'000'000;
/// A state that the IMU alone has carried for longer is not good.
constexpr Stamp kLongestForecast = 1'000'000'000;

/// Where a block starts in the navigation error.
constexpr Eigen::Index first_of(BlockId id) { return 3 * static_cast<Eigen::Index>(id); }

BodyState state_after(const FrameResult& frame, const ImuSample& sample, const Pose& T_imu_body) {
  BodyState state = body_state(frame.navigation, frame.covariance, sample, T_imu_body);
  state.T_map_odom = frame.T_map_odom;
  state.placed = frame.placed;
  state.status = frame.status;
  state.frame = frame.stamp;
  return state;
}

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
  state.covariance = product_transposed(product(J, covariance), J);
  const Mat3 of_bias = covariance.block<3, 3>(first_of(kGyroBias), first_of(kGyroBias));
  state.angular_velocity_covariance = T_imu_body.R.transpose() * of_bias * T_imu_body.R;
  return state;
}

BodyState body_state(const FrameResult& frame, const Estimate& posterior, const Pose& T_imu_body) {
  constexpr Eigen::Index kRateRow = 6;
  Variable motion;
  const Vec3 rate = posterior.moment(frame.stamp, &motion).angular_rate;
  BodyState state = state_after(frame, {frame.stamp, rate + frame.navigation.gyro_bias}, T_imu_body);
  const Mat3 of_rate = posterior.covariance(motion).block<3, 3>(kRateRow, kRateRow);
  state.angular_velocity_covariance = T_imu_body.R.transpose() * of_rate * T_imu_body.R;
  return state;
}

bool Predictor::Forecast::follow(const std::deque<ImuSample>& samples, const Graph& graph) {
  if (samples.size() < 2) return false;
  auto after = std::ranges::upper_bound(std::next(samples.begin()), samples.end(), now, {}, &ImuSample::stamp);
  for (; after != samples.end(); now = after++->stamp) {
    const std::array pair{*std::prev(after), *after};
    const auto carries = [&](const std::unique_ptr<Node>& node) {
      return node->role() == Role::kMotion &&
             blaming(*node, [&] { return static_cast<MotionModel&>(*node).forecast(posterior, pair, now, frame); });
    };
    if (std::ranges::none_of(graph.nodes, carries)) return false;
  }
  return true;
}

void Predictor::start_from(const FrameResult& frame, const State& posterior, const Graph& graph) {
  Forecast next{posterior, frame, frame.stamp};
  std::unique_lock lock(mutex_);
  const std::deque<ImuSample> known = samples_;
  lock.unlock();
  next.follow(known, graph);
  lock.lock();
  forecast_ = std::move(next);
  while (samples_.size() > 1 && samples_[1].stamp <= frame.stamp) samples_.pop_front();
}

std::optional<BodyState> Predictor::add(const ImuSample& sample, const Graph& graph) {
  const std::scoped_lock lock(mutex_);
  samples_.push_back(sample);
  while (samples_.front().stamp < sample.stamp - kLongestImuHistory) samples_.pop_front();
  if (!forecast_ || sample.stamp <= forecast_->now || !forecast_->follow(samples_, graph)) return std::nullopt;

  BodyState state = state_after(forecast_->frame, sample, T_imu_body_);
  if (sample.stamp - state.frame > kLongestForecast) state.status = std::max(state.status, Status::kDegraded);
  const double density = graph.rig->imu().noise.gyroscope_noise_density;
  const double spacing = to_seconds(sample.stamp - samples_[samples_.size() - 2].stamp);
  state.angular_velocity_covariance.diagonal().array() += density * density / spacing;
  return state;
}

}  // namespace plait
