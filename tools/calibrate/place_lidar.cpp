#include <algorithm>
#include <cmath>
#include <numbers>

#include "tools/calibrate/placing.hpp"
#include "tools/rig_check/finding.hpp"
#include "tools/rig_check/force_fit.hpp"

namespace plait::calibrate {
namespace {

using rig_check::Coupling;
using rig_check::ForceFit;
using rig_check::GyroFit;

constexpr int kFewestTurns = 6;
constexpr double kLeastTurning = 0.008;  ///< rad/s.
constexpr double kTurnSeconds = 0.28;
constexpr double kTurnSpacing = 0.4;

/// A vehicle turns about one axis, which leaves the gyroscope blind to a turn of the mounting about it. This returns
/// the turn under which the accelerometer explains the LiDAR's changes of velocity, if one clearly does.
std::optional<Mat3> heading_by_forces(const ForceFit& forces, const Vec3& axis) {
  constexpr int kSteps = 120;
  if (forces.size() < kFewestTurns) return std::nullopt;
  const auto turn = [&](std::ptrdiff_t step) {
    return exp_so3(2 * std::numbers::pi * static_cast<double>(step) / kSteps * axis);
  };
  std::vector<double> misfits(kSteps);
  for (int step = 0; step < kSteps; ++step) misfits[step] = forces.with_best_place(turn(step), Vec3::Zero()).misfit;
  const std::ptrdiff_t best = std::ranges::min_element(misfits) - misfits.begin();
  for (int away = kSteps / 4; away <= 3 * kSteps / 4; ++away) {
    if (misfits[best] > 0.7 * misfits[(best + away) % kSteps]) return std::nullopt;
  }
  return turn(-best);
}

}  // namespace

rig_check::Turn turn_of(const Pose& T_before_after, Stamp middle, double seconds, const std::deque<ImuSample>& imu) {
  const Vec3 angle = log_so3(T_before_after.R);
  rig_check::Turn turn;
  turn.burst.middle = middle;
  turn.burst.span = std::numbers::sqrt2 * seconds;  // The fits weigh a span by a triangle, which is then as wide.
  turn.burst.imu = rig_check::ImuWindow(imu, middle);
  turn.motion.extra_rate = angle / seconds;
  turn.motion.velocity = exp_so3(-angle / 2) * T_before_after.p / seconds;
  turn.motion.rate_information = 1e6 * Mat3::Identity();
  turn.motion.sharpness = turn.burst.imu.covers(-seconds, seconds) ? 1 : 0;
  return turn;
}

std::optional<Coupling> couple(const GyroFit& fit, const Mat3& R_imu_sensor) {
  if (fit.size() < kFewestTurns || fit.misfit({}) < kLeastTurning) return std::nullopt;
  Coupling best = fit.with_best_rotation(R_imu_sensor.transpose());
  if (fit.misfit(best) > 0.6 * fit.misfit({})) return std::nullopt;
  if (fit.misfit(best) > 0.9 * fit.misfit({best.gain})) best.delay = 0;
  return best;
}

std::optional<Sensor> place_lidar(Sensor lidar, bool stated, const Track& own, const Footage& footage,
                                  const std::deque<ImuSample>& imu) {
  std::vector<rig_check::Turn> turns;
  const Stamp half = from_seconds(kTurnSeconds / 2);
  for (Stamp middle = footage.begin; middle < footage.end && !imu.empty(); middle += from_seconds(kTurnSpacing)) {
    if (const auto motion = own.between(middle - half, middle + half))
      turns.push_back(turn_of(*motion, middle, kTurnSeconds, imu));
  }
  const GyroFit fit(turns);
  Pose& mounting = lidar.T_imu_sensor;
  const std::optional<Coupling> coupling = couple(fit, mounting.R);
  if (!coupling) return std::nullopt;
  lidar.time_offset += coupling->delay;

  Mat3 R = coupling->gain.transpose();
  const Vec3 bias = fit.bias(*coupling);
  const Spectrum axes = fit.axes(*coupling);
  const bool two_axes = std::sqrt(axes.values[1]) > std::max(kLeastTurning, 3 * fit.misfit(*coupling));
  if (!two_axes) {
    const std::optional<Mat3> heading = heading_by_forces({turns, *coupling, bias, R}, R * axes.vectors.col(2));
    if (!heading) return stated ? std::optional(lidar) : std::nullopt;
    R = *heading * R;
  }
  const bool believed = stated && rig_check::degrees_between(R, mounting.R) < kMistake;
  if (two_axes || !believed) mounting.R = R;

  const ForceFit forces(turns, *coupling, bias, R);
  if (believed) {
    const rig_check::ForceEvidence evidence = weigh_forces(forces, Mat3::Identity(), mounting.p);
    if (evidence.certain && two_axes) mounting.p = evidence.place.value_or(mounting.p);
  } else {
    mounting.p =
        forces.size() < kFewestTurns ? Vec3::Zero() : forces.with_best_place(Mat3::Identity(), Vec3::Zero()).place;
  }
  return lidar;
}

std::deque<ImuSample> felt_along(const Track& body, const Footage& footage) {
  constexpr double kReach = 0.05;
  std::deque<ImuSample> samples;
  for (Stamp stamp = footage.begin; stamp < footage.end; stamp += Track::kStep) {
    const std::optional<Pose> back = body.between(stamp, stamp - from_seconds(kReach));
    const std::optional<Pose> on = body.between(stamp, stamp + from_seconds(kReach));
    if (!back || !on) continue;
    samples.push_back(
        {stamp, log_so3(back->R.transpose() * on->R) / (2 * kReach), (back->p + on->p) / (kReach * kReach)});
  }
  return samples;
}

}  // namespace plait::calibrate
