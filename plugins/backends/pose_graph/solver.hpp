#pragma once

#include <Eigen/Core>
#include <Eigen/Geometry>

#include <vector>

/// The least-squares problem as plain data. Only solver.cpp sees Ceres, which is slow to compile.
namespace plait::pose_graph {

using Vector6d = Eigen::Matrix<double, 6, 1>;

/// A keyframe's unknowns.
struct Vertex {
  /// The rotation vector of R_map_odom here, then the IMU's position in the map.
  Vector6d pose = Vector6d::Zero();
  /// The accelerometer's bias, then the error of the odometry's velocity.
  Vector6d inertial = Vector6d::Zero();
};

/// A point that moves with a vertex.
struct Attachment {
  std::size_t vertex = 0;
  Eigen::Vector3d offset = Eigen::Vector3d::Zero();  ///< Along the odometry's axes.
};

/// A leg of the odometry or a loop, along the odometry's axes at `from`.
struct RelativeTerm {
  Attachment from;
  Attachment to;
  Eigen::Quaterniond twist;  ///< The odometry's rotation at `to`, times the inverse of the measured one.
  Eigen::Vector3d step;      ///< The measured way from `from` to `to`.
  Eigen::Matrix<double, 6, 6> whitening;
};

struct PositionTerm {
  Attachment at;
  std::size_t survey = 0;
  Eigen::Vector3d position;
  Eigen::Matrix3d whitening;
};

/// The IMU's account of the leg that ends at vertex `to`, which says where gravity points.
struct InertialTerm {
  std::size_t to = 0;
  double seconds = 0;
  Eigen::Vector3d impulse;
  Eigen::Matrix3d rotation_integral;
  double impulse_sigma = 1;
  double bias_walk_sigma = 1;
  double velocity_sigma = 1;
};

/// The first vertex's pose is held, and defines the map frame.
struct Problem {
  std::vector<Vertex> vertices;
  /// The rotation about the map's x and y axes that would level it, then gravity's excess over the standard.
  Eigen::Vector3d level = Eigen::Vector3d::Zero();
  /// For each survey frame, the levelled map's origin in it, then its heading.
  std::vector<Eigen::Vector4d> surveys;

  std::vector<RelativeTerm> legs;
  std::vector<RelativeTerm> loops;
  std::vector<PositionTerm> positions;
  std::vector<InertialTerm> impulses;
};

/// For all terms but the legs. Huber's pulls a far constraint in; Cauchy's lets go of one that stays far.
enum class Kernel { kHuber, kCauchy };

/// Moves the unknowns to the nearest minimum, on one thread.
void solve(Problem& problem, Kernel kernel);

/// A term's χ² at the present unknowns.
double misfit(const Problem& problem, const RelativeTerm& term);

}  // namespace plait::pose_graph
