#include "solver.hpp"

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/rotation.h>
#include <ceres/solver.h>

#include <array>
#include <stdexcept>

namespace plait::pose_graph {
namespace {

constexpr double kGravity = 9.80665;
constexpr double kKernelWidth = 4;  ///< In σ.

template <class T>
using Vector = Eigen::Matrix<T, 3, 1>;

template <class T>
Vector<T> three(const T* values) {
  return {values[0], values[1], values[2]};
}

template <class T>
Eigen::Quaternion<T> rotation(const T* vector) {
  std::array<T, 4> q;
  ceres::AngleAxisToQuaternion(vector, q.data());
  return {q[0], q[1], q[2], q[3]};
}

template <class T>
Eigen::Quaternion<T> levelling(const T* level) {
  const std::array<T, 3> tilt{level[0], level[1], T(0)};
  return rotation(tilt.data());
}

/// `result` = `matrix` `vector`, without Eigen's product of mixed scalars, which is slow to compile.
template <class Matrix, class T>
void multiply(const Matrix& matrix, const T* vector, T* result) {
  for (int row = 0; row < matrix.rows(); ++row) {
    result[row] = T(0);
    for (int column = 0; column < matrix.cols(); ++column) result[row] += matrix(row, column) * vector[column];
  }
}

struct RelativeResidual {
  const RelativeTerm* term;

  template <class T>
  bool operator()(const T* from, const T* to, T* residual) const {
    const Eigen::Quaternion<T> back = rotation(from).conjugate();
    const Eigen::Quaternion<T> between = back * rotation(to);
    const Eigen::Quaternion<T> turn = between * term->twist.cast<T>();
    const Vector<T> step = back * Vector<T>(three(to + 3) - three(from + 3)) +
                           between * Vector<T>(term->to.offset.cast<T>()) -
                           Eigen::Vector3d(term->from.offset + term->step).cast<T>();
    const std::array<T, 4> q{turn.w(), turn.x(), turn.y(), turn.z()};
    std::array<T, 6> error{T(0), T(0), T(0), step.x(), step.y(), step.z()};
    ceres::QuaternionToAngleAxis(q.data(), error.data());
    multiply(term->whitening, error.data(), residual);
    return true;
  }
};

struct PositionResidual {
  const PositionTerm* term;

  template <class T>
  bool operator()(const T* pose, const T* level, const T* survey, T* residual) const {
    const std::array<T, 3> heading{T(0), T(0), survey[3]};
    const Vector<T> in_map = three(pose + 3) + rotation(pose) * Vector<T>(term->at.offset.cast<T>());
    const Vector<T> error =
        rotation(heading.data()) * (levelling(level) * in_map) + three(survey) - term->position.cast<T>();
    multiply(term->whitening, error.data(), residual);
    return true;
  }
};

/// Rows: the balance of velocity, specific force and gravity; the bias's walk; the odometry's velocity error.
struct InertialResidual {
  const InertialTerm* term;

  template <class T>
  bool operator()(const T* from, const T* to, const T* before, const T* after, const T* level, T* residual) const {
    Vector<T> felt;
    multiply(term->rotation_integral, after, felt.data());
    felt += term->impulse.cast<T>();
    const Vector<T> in_map = T(0.5) * (rotation(from) * felt + rotation(to) * felt);
    Vector<T> balance = levelling(level) * in_map + three(after + 3) - three(before + 3);
    balance.z() += (kGravity + level[2]) * term->seconds;
    for (int i = 0; i < 3; ++i) {
      residual[i] = balance[i] / term->impulse_sigma;
      residual[3 + i] = (after[i] - before[i]) / term->bias_walk_sigma;
      residual[6 + i] = after[3 + i] / term->velocity_sigma;
    }
    return true;
  }
};

/// The graph takes ownership.
template <class Residual, int... kSizes, class Term>
ceres::CostFunction* cost(const Term& term) {
  return new ceres::AutoDiffCostFunction<Residual, kSizes...>(new Residual{&term});
}

void add_prior(ceres::Problem& graph, double* block, const Eigen::VectorXd& mean, const Eigen::VectorXd& sigma) {
  const ceres::Matrix whitening = sigma.cwiseInverse().asDiagonal();
  graph.AddResidualBlock(new ceres::NormalPrior(whitening, mean), nullptr, block);
}

/// Broad priors, which only keep what the data leave free from wandering.
void add_priors(Problem& problem, ceres::Problem& graph) {
  add_prior(graph, problem.level.data(), Eigen::Vector3d::Zero(), Eigen::Vector3d(0.03, 0.03, 0.1));
  add_prior(graph, problem.vertices.front().inertial.data(), Vector6d::Zero(), Vector6d::Constant(0.3));
  for (Eigen::Vector4d& survey : problem.surveys)
    add_prior(graph, survey.data(), survey, Eigen::Vector4d(1e3, 1e3, 1e3, 3));
}

void add_terms(Problem& problem, ceres::LossFunction* loss, ceres::Problem& graph) {
  const auto pose = [&](std::size_t vertex) { return problem.vertices[vertex].pose.data(); };
  const auto inertial = [&](std::size_t vertex) { return problem.vertices[vertex].inertial.data(); };
  const auto relate = [&](const RelativeTerm& term, ceres::LossFunction* its_loss) {
    if (term.from.vertex == term.to.vertex) return;
    graph.AddResidualBlock(cost<RelativeResidual, 6, 6, 6>(term), its_loss, pose(term.from.vertex),
                           pose(term.to.vertex));
  };
  for (const RelativeTerm& term : problem.legs) relate(term, nullptr);
  for (const RelativeTerm& term : problem.loops) relate(term, loss);
  for (const PositionTerm& term : problem.positions) {
    graph.AddResidualBlock(cost<PositionResidual, 3, 6, 3, 4>(term), loss, pose(term.at.vertex), problem.level.data(),
                           problem.surveys[term.survey].data());
  }
  for (const InertialTerm& term : problem.impulses) {
    graph.AddResidualBlock(cost<InertialResidual, 9, 6, 6, 6, 6, 3>(term), loss, pose(term.to - 1), pose(term.to),
                           inertial(term.to - 1), inertial(term.to), problem.level.data());
  }
}

}  // namespace

void solve(Problem& problem, Kernel kernel) {
  if (problem.legs.empty()) return;
  ceres::HuberLoss huber(kKernelWidth);
  ceres::CauchyLoss cauchy(kKernelWidth);
  ceres::Problem::Options ownership;
  ownership.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  ceres::Problem graph(ownership);
  add_terms(problem, kernel == Kernel::kHuber ? static_cast<ceres::LossFunction*>(&huber) : &cauchy, graph);
  add_priors(problem, graph);
  graph.SetParameterBlockConstant(problem.vertices.front().pose.data());

  ceres::Solver::Options options;
  options.linear_solver_type = ceres::SPARSE_NORMAL_CHOLESKY;
  options.sparse_linear_algebra_library_type = ceres::EIGEN_SPARSE;  // No BLAS, so no threads of its own.
  options.initial_trust_region_radius = 1e14;  // Any real damping would stall the long, soft bends of a chain.
  options.max_num_iterations = 20;
  options.function_tolerance = 1e-3;
  options.parameter_tolerance = 1e-12;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &graph, &summary);
  if (!summary.IsSolutionUsable()) throw std::runtime_error("the pose graph cannot be solved: " + summary.message);
}

double misfit(const Problem& problem, const RelativeTerm& term) {
  Vector6d residual;
  RelativeResidual{&term}(problem.vertices[term.from.vertex].pose.data(), problem.vertices[term.to.vertex].pose.data(),
                          residual.data());
  return residual.squaredNorm();
}

}  // namespace plait::pose_graph
