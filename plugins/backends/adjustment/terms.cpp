#include "plugins/backends/adjustment/terms.hpp"

#include <cmath>

#include "tune.hpp"

namespace plait::adjustment {
namespace {

constexpr double kGravitySigma = 0.2;  ///< m/s².
/// Turns a node's hold into one of its rotation, m.
constexpr double kHoldLever = 1;

double cauchy_weight(double chi_square) { return 1 / (1 + chi_square / TUNE("MISFIT", 25)); }

double chi_square_of(const VecX& residual, const MatX& information) {
  return residual.dot(VecX(product(information, residual)));
}

/// That of white readings and walking biases.
MatX information_of(const Term& term, const ImuNoise& noise, double t, bool robust) {
  const auto over = [&](double density) { return Mat3::Identity() / (density * density * t + 1e-16); };
  const Mat3 accel = over(noise.accelerometer_noise_density);
  MatX information = MatX::Zero(15, 15);
  information.block<3, 3>(0, 0) = over(noise.gyroscope_noise_density);
  information.block<6, 6>(3, 3) << 12 / (t * t) * accel, 6 / t * accel, 6 / t * accel, 4 * accel;
  information.block<3, 3>(9, 9) = over(noise.gyroscope_random_walk);
  information.block<3, 3>(12, 12) = over(noise.accelerometer_random_walk);
  if (!robust) return information;
  for (const auto& [first, size] : {std::pair{0, 3}, std::pair{3, 6}}) {
    auto instrument = information.block(first, first, size, size);
    instrument *= cauchy_weight(chi_square_of(term.residual.segment(first, size), instrument));
  }
  return information;
}

void add_priors(const Problem& problem, const Problem& start, Chain& chain) {
  const Unknowns unknowns(problem);
  // Whatever nothing else determines stays as it is.
  VecX damping(Unknowns::kNode);
  damping << Vec3::Constant(TUNE("DAMP", 10) / 30), Vec3::Constant(TUNE("DAMP", 10)), Vec3::Constant(100), Vec3::Constant(1), Vec3::Constant(10);
  for (std::size_t i = 0; i < problem.nodes.size(); ++i) {
    const Node& node = problem.nodes[i];
    chain.add_prior(Unknowns::node(i), VecX::Zero(Unknowns::kNode), damping);
    Vec6 sigma;
    sigma << Vec3::Constant(node.hold / kHoldLever), Vec3::Constant(node.hold);
    if (node.hold < kFree) chain.add_prior(Unknowns::node(i), boxminus(node.pose, start.nodes[i].pose), sigma);
  }
  chain.add_prior(unknowns.constants + Unknowns::kGravityAt, problem.gravity - start.gravity,
                  Vec3::Constant(kGravitySigma));
  chain.add_prior(unknowns.constants + Unknowns::kScaleAt, problem.imu_scale - start.imu_scale,
                  VecX::Constant(inertial::kScaleSize, problem.imu_scale_sigma));
  for (std::size_t i = 0; i < problem.lidars.size(); ++i) {
    const Lidar& lidar = problem.lidars[i];
    VecX error(Lidar::kSize);
    error << boxminus(lidar.T_body_lidar, start.lidars[i].T_body_lidar), lidar.time_offset - start.lidars[i].time_offset;
    chain.add_prior(unknowns.lidar(i), error, lidar.sigma);
    chain.add_prior(unknowns.beams(i), lidar.beams.values, (lidar.has_beams ? 1 : 0) * Beams::sigma());
  }
}

}  // namespace

Term term_of(const Problem& problem, const Link& link) {
  const Pose& from = problem.nodes[link.from].pose;
  const Pose& to = problem.nodes[link.to].pose;
  const Mat6 back = both_rotated(from.R.transpose());
  Term term(link.from, link.to, 6, Unknowns(problem));
  term.residual = boxminus(from.inverse() * to, link.T_from_to);
  term.by_from().leftCols(6) = -product(back, lever_jacobian(to.p - from.p));
  term.by_to().leftCols(6) = back;
  return term;
}

Term term_of(const Problem& problem, const ImuStep& step) {
  const Node& from = problem.nodes[step.to - 1];
  const Node& to = problem.nodes[step.to];
  const double t = to_seconds(to.stamp - from.stamp);
  const Mat3& R = to.pose.R;
  MatX turn = MatX::Zero(9, 9);
  for (int k = 0; k < 9; k += 3) turn.block<3, 3>(k, k) = R;
  const MatX by_errors = product(turn, step.by_errors.cast<double>());
  VecX errors(ImuStep::kErrors);
  errors << to.biases, problem.imu_scale;
  const VecX change = product(by_errors, errors - step.errors.cast<double>());
  const Vec3 position = R * step.position + change.segment<3>(3);
  const Vec3 velocity = R * step.velocity + change.segment<3>(6);

  Term term(step.to - 1, step.to, 15, Unknowns(problem));
  term.residual << log_so3(from.pose.R * Mat3(exp_so3(change.head<3>()) * Mat3(R * step.rotation)).transpose()),
      from.pose.p - (to.pose.p - t * to.velocity + t * t / 2 * problem.gravity + position),
      from.velocity - (to.velocity - t * problem.gravity + velocity), from.biases - to.biases;
  term.by_from().setIdentity();
  Eigen::Ref<MatX> by_to = term.by_to();
  by_to.diagonal().setConstant(-1);
  by_to.block<3, 3>(3, 0) = hat(position);
  by_to.block<3, 3>(3, 6).diagonal().setConstant(t);
  by_to.block<3, 3>(6, 0) = hat(velocity);
  by_to.topRightCorner(9, 6) = -by_errors.leftCols(6);
  Eigen::Ref<MatX> by_constants = term.by_constants();
  by_constants.block<3, 3>(3, Unknowns::kGravityAt).diagonal().setConstant(-t * t / 2);
  by_constants.block<3, 3>(6, Unknowns::kGravityAt).diagonal().setConstant(t);
  by_constants.block(0, Unknowns::kScaleAt, 9, inertial::kScaleSize) = -by_errors.rightCols(inertial::kScaleSize);
  return term;
}

Chain chain_of(const Problem& problem, const Problem& start, bool robust) {
  Chain chain{Unknowns(problem)};
  add_priors(problem, start, chain);
  for (const Link& link : problem.links) {
    const Term term = term_of(problem, link);
    const MatX information = solve_positive(link.covariance, Mat6::Identity());
    chain.add(term, (robust ? cauchy_weight(chi_square_of(term.residual, information)) : 1) * information);
  }
  for (const ImuStep& step : problem.steps) {
    const Term term = term_of(problem, step);
    const double seconds = to_seconds(problem.nodes[term.to].stamp - problem.nodes[term.from].stamp);
    chain.add(term, information_of(term, step.noise, seconds, robust));
  }
  return chain;
}

void move(Problem& problem, const VecX& step) {
  const Unknowns unknowns(problem);
  for (std::size_t i = 0; i < problem.nodes.size(); ++i) {
    Node& node = problem.nodes[i];
    node.pose = boxplus(node.pose, step.segment<6>(Unknowns::node(i)));
    node.velocity += step.segment<3>(Unknowns::node(i) + 6);
    node.biases += step.segment<6>(Unknowns::node(i) + 9);
  }
  problem.gravity += step.segment<3>(unknowns.constants + Unknowns::kGravityAt);
  problem.imu_scale += step.segment(unknowns.constants + Unknowns::kScaleAt, inertial::kScaleSize);
  for (std::size_t i = 0; i < problem.lidars.size(); ++i) {
    Lidar& lidar = problem.lidars[i];
    lidar.T_body_lidar = boxplus(lidar.T_body_lidar, step.segment<6>(unknowns.lidar(i)));
    lidar.time_offset += step[unknowns.lidar(i) + 6];
    lidar.beams.values += step.segment<Beams::kSize>(unknowns.beams(i));
  }
}

}  // namespace plait::adjustment
