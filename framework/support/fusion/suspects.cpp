#include "suspects.hpp"

namespace plait::fusion {
namespace {

/// The σ of each mishap, in SI units.
constexpr double kKnockTurn = 0.05;
constexpr double kKnockShift = 0.02;
constexpr double kJoltTurn = 0.05;
constexpr double kJoltShift = 0.05;
constexpr double kJoltSpeed = 0.3;
constexpr double kGyroJump = 0.1;
constexpr double kAccelJump = 1;

}  // namespace

bool estimates(const Belief& prior, const Sensor& sensor, std::string_view aspect) {
  const std::optional<BlockId> block = prior.mean().layout().calibration(sensor.index, aspect);
  return block && prior.covariance(prior.variable(*block)).trace() > 0;
}

Belief after_clock_step(Belief prior, const Sensor& sensor, double step, double sigma) {
  const BlockId offset = prior.mean().layout().calibration(sensor.index, kTimeOffset).value();
  prior.mean().block(offset)[0] += step;
  prior.add_noise(offset, MatX::Constant(1, 1, sigma * sigma));
  return prior;
}

Belief after_knock(Belief prior, const Sensor& sensor) {
  Vec6 sigma;
  sigma << Vec3::Constant(kKnockTurn), Vec3::Constant(kKnockShift);
  prior.add_noise(prior.mean().layout().calibration(sensor.index, kMounting).value(), sigma.cwiseAbs2().asDiagonal());
  return prior;
}

Belief after_jolt(const Estimate& prior, bool again) {
  const double t = to_seconds(prior.frame().end - prior.frame().begin);
  const Mat3& R = prior.navigation().pose.R;
  const Mat3 I = Mat3::Identity();
  const Mat3 O = Mat3::Zero();
  const double lasting = again && prior.trajectory().is_measured() ? 1 : 0;
  // What each cause, at the frame's beginning, does to the rotation, position, velocity and biases at its end.
  MatX effects(15, 15);
  effects.middleCols<3>(0) << kJoltTurn * I, O, O, O, O;
  effects.middleCols<3>(3) << O, kJoltShift * I, O, O, O;
  effects.middleCols<3>(6) << O, kJoltSpeed * t * I, kJoltSpeed * I, O, O;
  effects.middleCols<3>(9) << -t * R, O, O, I, O;
  effects.middleCols<3>(12) << O, -t * t / 2 * R, -t * R, O, I;
  effects.middleCols<3>(9) *= lasting * kGyroJump;
  effects.middleCols<3>(12) *= lasting * kAccelJump;

  Belief belief = prior.belief();
  const Variable navigation = Variable::of_entries(0, 15);
  belief.propagate(navigation, navigation, product_transposed(effects, effects));
  return belief;
}

}  // namespace plait::fusion
