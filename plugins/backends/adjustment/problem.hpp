#pragma once

#include <vector>

#include "plait/rig.hpp"
#include "plait/state.hpp"
#include "plait/support/inertial/strapdown.hpp"
#include "plugins/backends/adjustment/adjustment.hpp"
#include "plugins/backends/adjustment/beams.hpp"

namespace plait::adjustment {

/// The body at one time. Only an IMU's steps need more of it than the pose.
struct Node {
  Pose pose;
  double hold = kFree;  ///< As in a Keyframe.
  Stamp stamp = 0;
  Vec3 velocity = Vec3::Zero();
  Vec6 biases = Vec6::Zero();  ///< The gyroscope's, then the accelerometer's.
};

/// What an IMU felt on the way to a node from the one before. It is stated backwards, along the later node's axes.
struct ImuStep {
  static constexpr int kErrors = 6 + inertial::kScaleSize;

  std::size_t to = 0;
  Mat3 rotation;                               ///< R_from = R_to rotation
  Vec3 position;                               ///< p_from = p_to − v_to t + g t² / 2 + R_to position
  Vec3 velocity;                               ///< v_from = v_to − g t + R_to velocity
  Eigen::Matrix<float, kErrors, 1> errors;     ///< The biases and the scale that were taken out,
  Eigen::Matrix<float, 9, kErrors> by_errors;  ///< and how those three change with them.
  ImuNoise noise;
};

struct Return {
  Eigen::Vector3f position;  ///< In the LiDAR's frame.
  float time = 0;            ///< Its stamp less that of the sweep's later node, s.
  float noise = 0;           ///< What its range has of noise, as far as the adjustment has found, m.
};

/// The returns of one LiDAR between two nodes. A rigid cloud has the same node twice, and no path.
struct Sweep {
  std::size_t from = 0;
  std::size_t to = 0;
  std::size_t lidar = 0;
  std::vector<Return> returns;
  /// T_to_body, at an odd number of even steps from `first` to `last` seconds after the node `to`. It is bent to meet
  /// the node `from`, which it expects at `T_to_from`.
  std::vector<Pose> path{};
  double first = 0;
  double last = 0;
  Pose T_to_from{};
  double late = 0;  ///< Its stamps', beyond the LiDAR's offset, s.
  /// In a lift, the direction in which the surroundings move along. Surfaces that face that way are left out.
  Eigen::Vector3f carried = Eigen::Vector3f::Zero();
};

struct Lidar {
  static constexpr int kSize = 7;

  Pose T_body_lidar;
  double time_offset = 0;
  /// How far those may be off: the mounting's ⊞ error, and then the offset.
  Eigen::Matrix<double, kSize, 1> sigma = Eigen::Matrix<double, kSize, 1>::Zero();
  bool has_beams = false;  ///< Whether its returns are as it measured them, so that its beams' errors can be found.
  Beams beams;
};

/// All that is adjusted, and all that was measured. The values at the start are the priors' means.
struct Problem {
  std::vector<Node> nodes;
  std::vector<Lidar> lidars;
  Vec3 gravity{0, 0, -kStandardGravity};
  VecX imu_scale = VecX::Zero(inertial::kScaleSize);
  double imu_scale_sigma = 0;

  std::vector<Sweep> sweeps;  ///< In the order of their nodes.
  std::vector<ImuStep> steps;
  std::vector<Link> links;
};

/// The same problem with no nodes and no measurements.
Problem calibration_of(const Problem& problem);

/// The returns' typical distance from their surfaces, m. It is zero if they lie on none.
struct Thickness {
  double before = 0;
  double after = 0;
};

/// Adjusts the nodes and the calibration in place. Unless some nodes are held, the first stays where it is.
Thickness solve(Problem& problem, const Options& options);

/// T_map_lidar at each step of a sweep's path.
std::vector<Pose> lidar_path(const Problem& problem, const Sweep& sweep);
/// A sweep's returns in the map, with the beams' aim and range corrected.
std::vector<Vec3> returns_in_map(const Problem& problem, Sweep sweep);

}  // namespace plait::adjustment
