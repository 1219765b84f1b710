#include "intake/imu_units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "plait/statistics.hpp"

namespace plait {
namespace {

/// The median of `value(i)` for i from `first` to `end`.
template <class Value>
double median_over(std::size_t first, std::size_t end, const Value& value) {
  std::vector<double> values;
  for (std::size_t i = first; i < end; ++i) values.push_back(value(i));
  return median(std::move(values));
}

/// The white noise's σ on one axis, from second differences, which smooth motion does not reach.
double jitter_of(std::span<const ImuSample> samples, Vec3 ImuSample::*reading) {
  constexpr double kMedianOverSigma = 3.77;  // √6 times the median of a χ distribution of three degrees.
  const auto bend = [&](std::size_t i) {
    return (samples[i].*reading - 2 * (samples[i - 1].*reading) + samples[i - 2].*reading).norm();
  };
  return median_over(2, samples.size(), bend) / kMedianOverSigma;
}

double infer_acceleration_unit(const Sensor& imu, std::span<const ImuSample> samples, Findings& findings) {
  const double force = median_over(0, samples.size(), [&](std::size_t i) { return samples[i].specific_force.norm(); });
  // Each bound is a factor of about three from the reading of an IMU at rest.
  if (force > 0.3 && force < 3) {
    findings.note(
        imu,
        fmt::format("its accelerations are about {:.2f}, so they are taken to be in g (`acceleration_unit`)", force));
    return kStandardGravity;
  }
  if (force <= 0.3 || force > 30) {
    findings.note(imu,
                  fmt::format("its accelerations are about {:.3g}, which is gravity in neither m/s² nor g. Use the raw "
                              "topic, with gravity in it, or set `acceleration_unit` in the rig",
                              force));
  }
  return 1;
}

/// Taking radians for degrees would ruin a good recording, so only the impossible counts as evidence: a turn too fast
/// for a gyroscope, or a gyroscope that shakes while the accelerometer beside it is calm.
double infer_angular_rate_unit(const Sensor& imu, std::span<const ImuSample> samples, double acceleration_unit,
                               Findings& findings) {
  constexpr std::size_t kFewestSamples = 12;
  constexpr double kShaking = 0.03;    // rad/s. Ten times a MEMS gyroscope's noise.
  constexpr double kShakingRatio = 2;  // rad/s for each m/s². IMUs have 0.03 to 0.5.
  constexpr double kNoiseless = 1e-3;  // m/s². Only a simulation is calmer.
  const auto rate = [&](std::size_t i) { return samples[i].angular_rate.cwiseAbs().maxCoeff(); };
  bool degrees = median_over(0, samples.size(), rate) > ImuUnits::kFastestTurn;
  if (!degrees && samples.size() >= kFewestSamples) {
    const double turning = jitter_of(samples, &ImuSample::angular_rate);
    const double force = jitter_of(samples, &ImuSample::specific_force) * acceleration_unit;
    degrees = turning > kShaking && force > kNoiseless && turning > kShakingRatio * force;
  }
  if (!degrees) return 1;
  findings.note(imu,
                "its angular rates are too large or noisy for rad/s, so they are taken to be in degrees per second "
                "(`angular_rate_unit`)");
  return std::numbers::pi / 180;
}

}  // namespace

ImuUnits infer_units(const Sensor& imu, std::span<const ImuSample> samples, Findings& findings) {
  ImuUnits units;
  units.acceleration = imu.acceleration_unit ? *imu.acceleration_unit : infer_acceleration_unit(imu, samples, findings);
  units.angular_rate = imu.angular_rate_unit ? *imu.angular_rate_unit
                                             : infer_angular_rate_unit(imu, samples, units.acceleration, findings);
  return units;
}

}  // namespace plait
