#include "tools/rig_check/lever_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace plait::rig_check {
namespace {

constexpr double kUnusualDistance = 3;  ///< Metres.
constexpr double kAbsurdDistance = 30;
constexpr double kSpeedFloor = 0.05;     ///< m/s: what steps and shaking within a burst leave unexplained.
constexpr double kLongestStretch = 2.5;  ///< Seconds. Over more, the gyroscope's bias tilts gravity too far.
constexpr std::size_t kMinEquations = 6;
constexpr double kLargeShift = 0.3;  ///< Metres.

/// What the IMU says of a burst, in the frame that it had at some earlier time. These are weighted sums.
struct Reckoning {
  double weight = 0;
  Mat3 R = Mat3::Zero();
  Mat3 lever = Mat3::Zero();
  Vec3 velocity = Vec3::Zero();  ///< The integral of the specific force, gravity and all.
};

}  // namespace

std::optional<Finding> check_distance(const Sensor& sensor) {
  const double distance = sensor.T_imu_sensor.p.norm();
  const bool sits_near = sensor.type == kLidar || sensor.type == kCamera;
  if (distance < (sits_near ? kUnusualDistance : kAbsurdDistance)) return std::nullopt;
  return Finding{distance < kAbsurdDistance ? Finding::Level::kWarning : Finding::Level::kFault, sensor.name,
                 fmt::format("The rig puts it {:.1f} m from the IMU. If its translation is in centimetres or "
                             "millimetres, give it in metres.",
                             distance),
                 ""};
}

void LeverCheck::see(const Turn& turn, const std::deque<ImuSample>& imu) {
  if (turn.motion.sharpness < kMinSharpness) return;
  const Mat3& R = lidar_->T_imu_sensor.R;
  moments_.push_back({turn.burst.middle, turn.burst.span, R * turn.motion.velocity,
                      R * turn.motion.velocity_covariance * R.transpose()});
  if (moments_.size() > 3) moments_.pop_front();
  if (moments_.size() < 3) return;
  if (const std::optional<Equation> equation = equation_of_moments(imu)) equations_.push_back(*equation);
}

/// The IMU's velocity less the integral of its readings is a straight line in time, whatever gravity and the first
/// velocity are. So the middle one of three moments lies on the line through the other two.
std::optional<LeverCheck::Equation> LeverCheck::equation_of_moments(const std::deque<ImuSample>& imu) const {
  const double before = to_seconds(moments_[1].middle - moments_[0].middle);
  const double after = to_seconds(moments_[2].middle - moments_[1].middle);
  const Stamp start = moments_[0].middle - from_seconds(moments_[0].span / 2);
  if (std::min(before, after) <= 0 || before + after > kLongestStretch || imu.front().stamp > start)
    return std::nullopt;

  std::array<Reckoning, 3> sums;
  Mat3 R = Mat3::Identity();
  Vec3 velocity = Vec3::Zero();
  for (std::size_t i = 1; i < imu.size(); ++i) {
    if (imu[i].stamp < start) continue;
    const double step = to_seconds(imu[i].stamp - imu[i - 1].stamp);
    R = R * exp_so3((imu[i - 1].angular_rate + imu[i].angular_rate) * (step / 2));
    velocity += R * imu[i].specific_force * step;
    for (std::size_t k = 0; k < 3; ++k) {
      // A plane that is fitted through a burst weighs its middle most.
      const double weight = 1 - std::pow(to_seconds(imu[i].stamp - moments_[k].middle) / (moments_[k].span / 2), 2);
      if (weight <= 0) continue;
      sums[k].weight += weight;
      sums[k].R += weight * R;
      sums[k].lever += weight * R * hat(imu[i].angular_rate);
      sums[k].velocity += weight * velocity;
    }
  }

  const std::array shares{-after / (before + after), 1.0, -before / (before + after)};
  Equation equation{Mat3::Zero(), Vec3::Zero(), Mat3::Zero()};
  Mat3 covariance = Mat3::Identity();
  for (std::size_t k = 0; k < 3; ++k) {
    if (sums[k].weight < 1) return std::nullopt;
    const double share = shares[k] / sums[k].weight;
    const Mat3 turned = share * sums[k].R;
    equation.lever += share * sums[k].lever;
    equation.excess += turned * moments_[k].velocity - share * sums[k].velocity;
    covariance += turned * moments_[k].covariance * turned.transpose() / (kSpeedFloor * kSpeedFloor);
  }
  equation.trust = covariance.inverse();
  return equation;
}

double LeverCheck::Equation::error(const Vec3& p) const {
  const Vec3 left = excess - lever * p;
  return std::sqrt(std::abs(left.dot(trust * left)));
}

double LeverCheck::misfit(const Vec3& p) const {
  std::vector<double> errors(equations_.size());
  std::ranges::transform(equations_, errors.begin(), [&](const Equation& equation) { return equation.error(p); });
  return trimmed_mean(std::move(errors));
}

/// Reweighted so that it minimises the sum of the errors. Along an axis that the turns leave free, it gives zero.
Vec3 LeverCheck::best_fit() const {
  Vec3 p = Vec3::Zero();
  for (int round = 0; round < 8; ++round) {
    Mat3 information = kSpeedFloor * Mat3::Identity();
    Vec3 right = Vec3::Zero();
    for (const Equation& equation : equations_) {
      const Mat3 weighted = equation.lever.transpose() * equation.trust / (kSpeedFloor + equation.error(p));
      information += weighted * equation.lever;
      right += weighted * equation.excess;
    }
    p = information.inverse() * right;
  }
  return p;
}

std::optional<Finding> LeverCheck::verdict() const {
  if (equations_.size() < kMinEquations) return std::nullopt;
  const Vec3& given = lidar_->T_imu_sensor.p;
  const Vec3 best = best_fit();
  const double as_given = misfit(given);
  const double explained = misfit(best);
  const bool doubted =
      (best - given).norm() > kLargeShift && as_given > 0.8 * kSpeedFloor && explained < 0.65 * as_given;
  if (!doubted) return std::nullopt;
  const bool certain = as_given > 2 * kSpeedFloor && explained < 0.3 * as_given;
  const Vec3 rounded = (best * 10).array().round() / 10 + 0.0;
  return Finding{certain ? Finding::Level::kFault : Finding::Level::kWarning, lidar_->name,
                 fmt::format("{}The translation in its T_imu_sensor, [{:.3g}], does not fit how it moves: about "
                             "[{:.1f}] fits far better. It must be the LiDAR's place along the IMU's axes, in metres.",
                             certain ? "" : kLikely, fmt::join(given.data(), given.data() + 3, ", "),
                             fmt::join(rounded.data(), rounded.data() + 3, ", ")),
                 ""};
}

}  // namespace plait::rig_check
