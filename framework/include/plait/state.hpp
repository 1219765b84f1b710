#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plait/geometry.hpp"

namespace plait {

struct Sensor;

/// The IMU's motion in the world, and its errors.
struct Navigation {
  Pose pose;  ///< T_world_imu.
  Vec3 velocity = Vec3::Zero();
  Vec3 gyro_bias = Vec3::Zero();
  Vec3 accel_bias = Vec3::Zero();
  Vec3 gravity = Vec3::Zero();
};

/// Names one block of the state: one of the constants below, or what Setup::add_block() returned.
enum class BlockId : int {};
inline constexpr BlockId kRotation{0}, kPosition{1}, kVelocity{2}, kGyroBias{3}, kAccelBias{4}, kGravity{5};

/// The navigation error is those six blocks in that order.
inline constexpr int kNavigationSize = 18;
using NavigationMatrix = Eigen::Matrix<double, kNavigationSize, kNavigationSize>;

inline auto block_of(NavigationMatrix& matrix, BlockId row, BlockId column) {
  return matrix.block<3, 3>(3 * static_cast<Eigen::Index>(row), 3 * static_cast<Eigen::Index>(column));
}

/// A vector that a node adds to the state.
struct BlockSpec {
  std::string name;  ///< Within its node. frames.csv shows `node.name` and `node.name_sigma`.
  VecX prior;
  VecX prior_sigma;
  VecX random_walk;  ///< σ gained in one second.
};

/// The blocks of a state. It is the only place that knows where a block lies in the covariance.
class StateLayout {
 public:
  StateLayout();

  BlockId add(BlockSpec spec);
  const BlockSpec& spec(BlockId id) const { return specs_.at(static_cast<std::size_t>(id)); }
  /// The blocks that nodes added.
  std::vector<BlockId> extra_blocks() const;
  Eigen::Index size() const { return size_; }
  Eigen::Index size(BlockId id) const { return spec(id).prior.size(); }
  Eigen::Index offset(BlockId id) const { return offsets_.at(static_cast<std::size_t>(id)); }

  /// The blocks that correct a sensor's time offset (one value, s) and mounting (six: T_imu_sensor ⊞ block).
  struct Calibration {
    std::vector<BlockId> time_offset;  ///< None or one.
    std::vector<BlockId> mounting;     ///< None or one.
  };
  Calibration& calibration(int sensor);
  const Calibration& calibration(int sensor) const;
  /// Those of all sensors.
  std::vector<BlockId> calibration_blocks() const;

 private:
  std::vector<BlockSpec> specs_;
  std::vector<Eigen::Index> offsets_;
  std::vector<Calibration> calibrations_;
  Eigen::Index size_ = 0;
};

/// A point on the manifold SO(3) × ℝⁿ.
class State {
 public:
  /// Every extra block starts at its prior.
  explicit State(std::shared_ptr<const StateLayout> layout);

  const StateLayout& layout() const { return *layout_; }
  const Navigation& navigation() const { return navigation_; }
  Navigation& navigation() { return navigation_; }
  /// The value of a block that a node added.
  Eigen::Ref<const VecX> block(BlockId id) const;
  Eigen::Ref<VecX> block(BlockId id);

  /// The rig's values, corrected by the sensor's calibration blocks.
  double time_offset(const Sensor& sensor) const;
  Pose mounting(const Sensor& sensor) const;

  State boxplus(const VecX& error) const;
  VecX boxminus(const State& other) const;

 private:
  std::shared_ptr<const StateLayout> layout_;
  Navigation navigation_;
  VecX extra_;
};

/// A quantity that depends on the state, to first order: its error is `jacobian` times the state's. Measurements get
/// variables from an Estimate, and state their information about them.
struct Variable {
  MatX jacobian;

  Eigen::Index size() const { return jacobian.rows(); }
};

/// The variable whose error is `map` times this one's.
Variable operator*(const MatX& map, const Variable& variable);
/// The variables one below the other.
Variable stack(const std::vector<Variable>& variables);

/// A Gaussian over the state. Its covariance may be singular, so nothing inverts it.
class Belief {
 public:
  /// The extra blocks have their priors; the navigation state is certain until propagate() or reset() says otherwise.
  explicit Belief(std::shared_ptr<const StateLayout> layout);

  const State& mean() const { return mean_; }
  State& mean() { return mean_; }
  const MatX& covariance() const { return covariance_; }
  MatX covariance(const Variable& variable) const;
  Variable variable(BlockId id) const;
  /// The regression of one variable on another: how far the best guess of the first moves with the second.
  MatX slope(const Variable& of, const Variable& on) const;

  /// Forgets the navigation state and its correlations.
  void reset(const Navigation& navigation, const NavigationMatrix& covariance);
  /// Moves the navigation state on by `seconds`, P ← F P Fᵀ + Q, and lets the extra blocks walk.
  void propagate(const Navigation& next, const NavigationMatrix& F, const NavigationMatrix& Q, double seconds);
  void add_noise(BlockId id, const MatX& covariance);
  /// Declares that the world frame is tied to `sensor_pose`: the IMU's pose takes on the error of its calibration.
  void anchor(const Variable& sensor_pose);

 private:
  friend class Update;

  State mean_;
  MatX covariance_;
};

}  // namespace plait
