#include "plait/state.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "mapping_pose.hpp"
#include "plait/rig.hpp"

namespace plait {

StateLayout::StateLayout() {
  for (const char* name : {"rotation", "position", "velocity", "gyro_bias", "accel_bias", "gravity"}) {
    add({name, VecX::Zero(3), VecX::Zero(3), VecX::Zero(3)});
  }
}

BlockId StateLayout::add(BlockSpec spec) {
  if (spec.prior_sigma.size() != spec.prior.size() || spec.random_walk.size() != spec.prior.size()) {
    throw std::invalid_argument(fmt::format("block {}: prior, prior_sigma and random_walk differ in size", spec.name));
  }
  offsets_.push_back(size_);
  size_ += spec.prior.size();
  specs_.push_back(std::move(spec));
  return static_cast<BlockId>(specs_.size() - 1);
}

std::vector<BlockId> StateLayout::extra_blocks() const {
  std::vector<BlockId> blocks;
  for (auto i = static_cast<std::size_t>(kGravity) + 1; i < specs_.size(); ++i) {
    blocks.push_back(static_cast<BlockId>(i));
  }
  return blocks;
}

StateLayout::Calibration& StateLayout::calibration(int sensor) {
  const auto index = static_cast<std::size_t>(sensor);
  if (index >= calibrations_.size()) calibrations_.resize(index + 1);
  return calibrations_[index];
}

const StateLayout::Calibration& StateLayout::calibration(int sensor) const {
  static const Calibration kNone;
  const auto index = static_cast<std::size_t>(sensor);
  return index < calibrations_.size() ? calibrations_[index] : kNone;
}

std::vector<BlockId> StateLayout::calibration_blocks() const {
  std::vector<BlockId> blocks;
  for (const Calibration& one : calibrations_) {
    blocks.insert(blocks.end(), one.time_offset.begin(), one.time_offset.end());
    blocks.insert(blocks.end(), one.mounting.begin(), one.mounting.end());
  }
  return blocks;
}

State::State(std::shared_ptr<const StateLayout> layout)
    : layout_(std::move(layout)), extra_(layout_->size() - kNavigationSize) {
  for (const BlockId id : layout_->extra_blocks()) block(id) = layout_->spec(id).prior;
}

Eigen::Ref<const VecX> State::block(BlockId id) const {
  if (id <= kGravity) throw std::invalid_argument("the navigation blocks are read through State::navigation()");
  return extra_.segment(layout_->offset(id) - kNavigationSize, layout_->size(id));
}

Eigen::Ref<VecX> State::block(BlockId id) {
  const Eigen::Ref<const VecX> values = std::as_const(*this).block(id);
  return extra_.segment(values.data() - extra_.data(), values.size());
}

double State::time_offset(const Sensor& sensor) const {
  double offset = sensor.time_offset;
  for (const BlockId id : layout().calibration(sensor.index).time_offset) offset += block(id)[0];
  return offset;
}

Pose State::mounting(const Sensor& sensor) const {
  Pose T_imu_sensor = sensor.T_imu_sensor;
  for (const BlockId id : layout().calibration(sensor.index).mounting) {
    T_imu_sensor = plait::boxplus(T_imu_sensor, block(id));
  }
  return T_imu_sensor;
}

State State::boxplus(const VecX& error) const {
  const auto part = [&](BlockId id) { return error.segment<3>(layout_->offset(id)); };
  State moved = *this;
  moved.navigation_.pose = plait::boxplus(navigation_.pose, error.head<6>());
  moved.navigation_.velocity += part(kVelocity);
  moved.navigation_.gyro_bias += part(kGyroBias);
  moved.navigation_.accel_bias += part(kAccelBias);
  moved.navigation_.gravity += part(kGravity);
  moved.extra_ += error.tail(extra_.size());
  return moved;
}

VecX State::boxminus(const State& other) const {
  const Navigation& a = navigation_;
  const Navigation& b = other.navigation_;
  VecX error(layout_->size());
  error.head<kNavigationSize>() << plait::boxminus(a.pose, b.pose), a.velocity - b.velocity, a.gyro_bias - b.gyro_bias,
      a.accel_bias - b.accel_bias, a.gravity - b.gravity;
  error.tail(extra_.size()) = extra_ - other.extra_;
  return error;
}

Variable operator*(const MatX& map, const Variable& variable) { return {map * variable.jacobian}; }

Variable stack(const std::vector<Variable>& variables) {
  Eigen::Index rows = 0;
  for (const Variable& variable : variables) rows += variable.size();
  MatX jacobian(rows, variables.empty() ? 0 : variables.front().jacobian.cols());
  Eigen::Index row = 0;
  for (const Variable& variable : variables) {
    jacobian.middleRows(row, variable.size()) = variable.jacobian;
    row += variable.size();
  }
  return {std::move(jacobian)};
}

Belief::Belief(std::shared_ptr<const StateLayout> layout)
    : mean_(std::move(layout)), covariance_(MatX::Zero(mean_.layout().size(), mean_.layout().size())) {
  for (const BlockId id : mean_.layout().extra_blocks()) {
    add_noise(id, mean_.layout().spec(id).prior_sigma.cwiseAbs2().asDiagonal());
  }
}

MatX Belief::covariance(const Variable& variable) const {
  const MatX half = variable.jacobian * covariance_;
  return half * variable.jacobian.transpose();
}

Variable Belief::variable(BlockId id) const {
  const StateLayout& layout = mean_.layout();
  MatX jacobian = MatX::Zero(layout.size(id), layout.size());
  jacobian.middleCols(layout.offset(id), layout.size(id)).setIdentity();
  return {std::move(jacobian)};
}

MatX Belief::slope(const Variable& of, const Variable& on) const {
  const MatX half = on.jacobian * covariance_;
  MatX spread = half * on.jacobian.transpose();
  // What is certain never moves, and gets a slope of zero.
  spread.diagonal() = (1 + 1e-12) * spread.diagonal().array() + 1e-30;
  return solve_positive(spread, half * of.jacobian.transpose()).transpose();
}

void Belief::reset(const Navigation& navigation, const NavigationMatrix& covariance) {
  mean_.navigation() = navigation;
  covariance_.topRows(kNavigationSize).setZero();
  covariance_.leftCols(kNavigationSize).setZero();
  covariance_.topLeftCorner(kNavigationSize, kNavigationSize) = covariance;
}

void Belief::propagate(const Navigation& next, const NavigationMatrix& F, const NavigationMatrix& Q, double seconds) {
  mean_.navigation() = next;
  const MatX transition = F;
  covariance_.topRows(kNavigationSize) = (transition * covariance_.topRows(kNavigationSize)).eval();
  covariance_.leftCols(kNavigationSize) = (covariance_.leftCols(kNavigationSize) * transition.transpose()).eval();
  covariance_.topLeftCorner(kNavigationSize, kNavigationSize) += Q;
  for (const BlockId id : mean_.layout().extra_blocks()) {
    add_noise(id, (seconds * mean_.layout().spec(id).random_walk.cwiseAbs2()).asDiagonal());
  }
}

void Belief::add_noise(BlockId id, const MatX& covariance) {
  const StateLayout& layout = mean_.layout();
  covariance_.block(layout.offset(id), layout.offset(id), layout.size(id), layout.size(id)) += covariance;
}

void Belief::anchor(const Variable& sensor_pose) {
  // The sensor's pose error is A δpose + B δextra + ...; it loses the second term if δpose ← δpose − A⁻¹ B δextra.
  const Eigen::Index extra = covariance_.rows() - kNavigationSize;
  MatX transform = MatX::Identity(covariance_.rows(), covariance_.cols());
  transform.topRightCorner(6, extra) = -as_imu_pose(sensor_pose, sensor_pose.jacobian.rightCols(extra));
  // Velocity and gravity are given along the world's axes, so they turn with it.
  const MatX turn = transform.topRightCorner(3, extra);
  const auto rows_of = [&](BlockId id) {
    return transform.block(mean_.layout().offset(id), kNavigationSize, 3, extra);
  };
  rows_of(kVelocity) = MatX(-hat(mean_.navigation().velocity)) * turn;
  rows_of(kGravity) = MatX(-hat(mean_.navigation().gravity)) * turn;
  covariance_ = covariance({transform});
}

}  // namespace plait
