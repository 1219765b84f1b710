#include "journal.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/sinks/mapping/returns.hpp"

namespace plait::refine {
namespace {

using adjustment::ImuStep;
using adjustment::Return;
using adjustment::Sweep;

constexpr int kPathSteps = 16;
constexpr float kFar = 30;  ///< m.
/// The share of the readings' roughness that counts as noise.
constexpr double kRoughness = 0.3;
/// A data sheet's walk of the biases leaves out that they move as the unit warms up.
constexpr double kWarming = 4;

/// The density of a white noise that would do as much harm as the readings' own noise and their roughness. Vibration,
/// blows and gaps all leave the integral of the samples less sure.
double density_of(const Frame& frame, Vec3 ImuSample::*reading, double stated) {
  double variance = 0;
  for (std::size_t i = 1; i + 1 < frame.imu.size(); ++i) {
    if (frame.imu[i + 1].stamp <= frame.begin || frame.imu[i - 1].stamp >= frame.end) continue;
    const double spacing = to_seconds(frame.imu[i + 1].stamp - frame.imu[i - 1].stamp) / 2;
    const Vec3 bend = frame.imu[i - 1].*reading - 2 * (frame.imu[i].*reading) + frame.imu[i + 1].*reading;
    // For white noise, the second difference has six times a sample's variance on each of three axes.
    variance += spacing * spacing * bend.squaredNorm() / 18;
  }
  return std::sqrt(stated * stated + kRoughness * kRoughness * variance / to_seconds(frame.end - frame.begin));
}

/// Near surfaces get far more returns than they need, so each is kept with a chance that grows with its range.
std::vector<Return> thinned(const std::vector<mapping::RawReturn>& returns, std::size_t count) {
  const auto claim = [](const mapping::RawReturn& one) { return std::min(one.position.norm(), kFar); };
  double claims = 0;
  for (const mapping::RawReturn& one : returns) claims += claim(one);
  std::vector<Return> kept;
  double owed = 0;
  for (const mapping::RawReturn& one : returns) {
    owed += claim(one) * static_cast<double>(count) / claims;
    if (owed < 1) continue;
    owed -= 1;
    kept.push_back({one.position, one.time});
  }
  return kept;
}

}  // namespace

ImuStep step_of(const Estimate& posterior) {
  const Frame& frame = posterior.frame();
  const Navigation& now = posterior.navigation();
  const Sensor& imu = posterior.rig().imu();
  const double t = to_seconds(frame.end - frame.begin);
  const Mat3 back = now.pose.R.transpose();
  Variable variable;
  const Moment then = posterior.moment(frame.begin, &variable);
  const Calibrated scale = posterior.calibration(imu, inertial::kScale, inertial::kScaleSize);

  ImuStep step;
  step.rotation = back * then.pose.R;
  step.position = back * (then.pose.p - now.pose.p + t * now.velocity - t * t / 2 * now.gravity);
  step.velocity = back * (then.velocity - now.velocity + t * now.gravity);
  step.errors << now.gyro_bias.cast<float>(), now.accel_bias.cast<float>(), scale.value.cast<float>();

  const Eigen::Index size = posterior.state().size();
  const Variable errors = stack({posterior.variable(kGyroBias), posterior.variable(kAccelBias), scale.variable});
  const MatX by_errors = product_transposed(variable.dense(size), errors.dense(size));
  for (const auto& [row, source] : {std::pair{0, 0}, std::pair{3, 3}, std::pair{6, 9}}) {
    step.by_errors.middleRows<3>(row) = product(back, by_errors.middleRows(source, 3)).cast<float>();
  }
  step.noise = imu.noise;
  step.noise.gyroscope_random_walk *= kWarming;
  step.noise.accelerometer_random_walk *= kWarming;
  step.noise.gyroscope_noise_density = density_of(frame, &ImuSample::angular_rate, imu.noise.gyroscope_noise_density);
  step.noise.accelerometer_noise_density =
      density_of(frame, &ImuSample::specific_force, imu.noise.accelerometer_noise_density);
  return step;
}

Sweep sweep_of(const Estimate& posterior, const Sensor& lidar, std::size_t count) {
  const Frame& frame = posterior.frame();
  const std::vector<mapping::RawReturn> returns = mapping::raw_returns(frame, lidar, {.max_points = 4 * count});
  Sweep sweep;
  if (returns.empty()) return sweep;
  sweep.returns = thinned(returns, count);
  sweep.first = returns.front().time - posterior.time_offset(lidar);
  sweep.last = std::max(returns.back().time - posterior.time_offset(lidar), sweep.first + 0.01);

  const Pose T_to_odom = posterior.navigation().pose.inverse();
  sweep.T_to_from = T_to_odom * posterior.moment(frame.begin).pose;
  for (int k = 0; k <= kPathSteps; ++k) {
    const double time = std::lerp(sweep.first, sweep.last, static_cast<double>(k) / kPathSteps);
    sweep.path.push_back(T_to_odom * posterior.moment(frame.end + from_seconds(time)).pose);
  }
  return sweep;
}

void Journal::add(const Estimate& posterior) {
  const Frame& frame = posterior.frame();
  const Navigation& now = posterior.navigation();
  Entry entry{{now.pose, adjustment::kFree, frame.end, now.velocity}, segment_};
  entry.odometry.biases << now.gyro_bias, now.accel_bias;
  entry.begin = posterior.moment(frame.begin).pose;
  entry.mounting = posterior.mounting(*lidars_.front());
  entry.time_offset = posterior.time_offset(*lidars_.front());
  Vec3 slip = Vec3::Zero();
  const Mat6 before = std::exchange(covariance_, posterior.belief().covariance().topLeftCorner<6, 6>());
  if (!entries_.empty() && entries_.back().segment == segment_) {
    const Pose& last = entries_.back().odometry.pose;
    slip = (entry.begin.p - last.p) / to_seconds(frame.end - frame.begin);
    const Mat6 carry = lever_jacobian(now.pose.p - last.p);
    const MatX growth = covariance_ - product_transposed(product(carry, before), carry);
    for (const int at : {0, 3}) {
      entry.growth.block<3, 3>(at, at) = last.R.transpose() * Mat3(positive_part(growth.block(at, at, 3, 3))) * last.R;
    }
    if (posterior.rig().has_imu() && posterior.trajectory().is_measured()) {
      entry.step = spool_.append(std::vector{step_of(posterior)});
    }
  }
  for (std::size_t lidar = 0; lidar < lidars_.size(); ++lidar) {
    Sweep sweep = sweep_of(posterior, *lidars_[lidar], points_);
    if (sweep.returns.empty()) continue;
    const Sweep rest{0, 0, lidar, {}, {}, sweep.first, sweep.last, sweep.T_to_from};
    const Variable offset = posterior.calibration(*lidars_[lidar], kTimeOffset, 1).variable;
    entry.sweeps.push_back({rest, spool_.append(sweep.returns), spool_.append(sweep.path),
                            posterior.time_offset(*lidars_[lidar]),
                            offset.entries.empty() ? 0 : std::sqrt(posterior.covariance(offset)(0, 0))});
  }
  entries_.push_back(std::move(entry));
  watch_for_rides(slip);
}

/// In a lift, the odometry moves the body on steadily by more than its velocity against the walls. That `slip` is the
/// cabin's velocity. The odometry notices a ride late, and its end early.
void Journal::watch_for_rides(const Vec3& slip) {
  constexpr double kSlowest = 0.15;  // m/s.
  constexpr Stamp kShortest = 1'000'000'000;
  constexpr Stamp kMargin = 3'000'000'000;
  const Stamp now = entries_.back().odometry.stamp;
  const bool steady = slip.norm() > kSlowest && (slip - slip_).norm() < 0.3 * slip.norm();
  slip_ = slip;
  if (!steady) slipping_since_ = now;
  if (now - slipping_since_ >= kShortest) {
    ride_ = now;
    for (std::size_t i = entries_.size(); i-- > 0 && entries_[i].odometry.stamp >= slipping_since_ - kMargin;) {
      entries_[i].carried = slip.normalized();
    }
  } else if (entries_.size() > 1 && now - ride_ < kMargin) {
    entries_.back().carried = entries_.end()[-2].carried;
  }
}

void Journal::follow_clocks(const State& last) {
  // Less than this may be the filter's own error, where the motion hardly shows the offset, s.
  constexpr double kLeastChange = 0.025;
  const auto lateness = [&](const StoredSweep& sweep) {
    const double late = sweep.time_offset - last.time_offset(*lidars_[sweep.rest.lidar]);
    return std::abs(late) > 5 * sweep.offset_sigma ? late : 0;
  };
  std::vector<bool> changed(lidars_.size());
  for (const Entry& entry : entries_) {
    for (const StoredSweep& sweep : entry.sweeps) {
      if (std::abs(lateness(sweep)) > kLeastChange) changed[sweep.rest.lidar] = true;
    }
  }
  for (Entry& entry : entries_) {
    for (StoredSweep& sweep : entry.sweeps) {
      if (changed[sweep.rest.lidar]) sweep.rest.late = lateness(sweep);
      if (sweep.rest.lidar == 0) entry.time_offset -= sweep.rest.late;
    }
  }
}

void Journal::read(const Entry& entry, bool follows, adjustment::Problem& problem) const {
  const std::size_t node = problem.nodes.size() - 1;
  if (follows && entry.step.count > 0) problem.steps.emplace_back(spool_.read(entry.step).front()).to = node;
  for (const StoredSweep& stored : entry.sweeps) {
    Sweep& sweep = problem.sweeps.emplace_back(stored.rest);
    sweep.from = follows ? node - 1 : node;
    sweep.to = node;
    sweep.returns = spool_.read(stored.returns);
    sweep.path = spool_.read(stored.path);
    sweep.carried = (problem.nodes[node].pose.R * (entry.odometry.pose.R.transpose() * entry.carried)).cast<float>();
    if (!follows) sweep.T_to_from = {};
  }
}

}  // namespace plait::refine
