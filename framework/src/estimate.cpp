#include "plait/estimate.hpp"

#include <algorithm>
#include <utility>

namespace plait {
namespace {

/// How a pose's error shows at a point that is fixed to it, `lever` away along the world's axes.
Mat6 shift(const Vec3& lever) {
  Mat6 map = Mat6::Identity();
  map.bottomLeftCorner<3, 3>() = -hat(lever);
  return map;
}

/// The ⊞ error of T_imu_sensor ⊞ `correction` when the correction changes.
Mat6 mounting_jacobian(const Vec6& correction) {
  Mat6 map = Mat6::Identity();
  map.topLeftCorner<3, 3>() = left_jacobian_so3(correction.head<3>());
  return map;
}

Mat6 both_rotated(const Mat3& R) {
  Mat6 map = Mat6::Zero();
  map.topLeftCorner<3, 3>() = map.bottomRightCorner<3, 3>() = R;
  return map;
}

/// The sensor that the world is tied to: the first LiDAR, or the IMU if there is none.
const Sensor& mapper_of(const Rig& rig) {
  const auto lidar = std::ranges::find(rig.sensors, kLidar, &Sensor::type);
  return lidar == rig.sensors.end() ? rig.imu() : *lidar;
}

/// Half the span over which a twist's rate of change is taken; a shorter one would show only the IMU's noise.
constexpr Stamp kHalfSpan = 10'000'000;

}  // namespace

UncertainPose relative(const UncertainPose& world_a, const UncertainPose& world_b) {
  const Variable a_at_b = shift(world_b.pose.p - world_a.pose.p) * world_a.variable;
  const Variable difference{world_b.variable.jacobian - a_at_b.jacobian};
  return {world_a.pose.inverse() * world_b.pose, both_rotated(world_a.pose.R.transpose()) * difference};
}

Estimate::Estimate(const Rig& rig, const Frame& frame, Belief belief)
    : rig_(&rig), frame_(&frame), belief_(std::move(belief)), track_(frame.imu, navigation()) {}

Increment Estimate::increment_to(const Sensor& sensor, Stamp stamp) const {
  return track_.between(frame_->end, stamp - from_seconds(time_offset(sensor)));
}

Pose Estimate::place(const Sensor& sensor, Stamp stamp) const {
  return track_.advance(navigation(), increment_to(sensor, stamp)).pose * mounting(sensor);
}

void Estimate::add_calibration(const Sensor& sensor, const Mat3& R_world_imu, const Vec6& rate, Variable& pose) const {
  const StateLayout& layout = state().layout();
  for (const BlockId id : layout.calibration(sensor.index).time_offset) pose.jacobian.col(layout.offset(id)) = -rate;
  for (const BlockId id : layout.calibration(sensor.index).mounting) {
    pose.jacobian.middleCols<6>(layout.offset(id)) = both_rotated(R_world_imu) * mounting_jacobian(state().block(id));
  }
}

SensorPose Estimate::pose(const Sensor& sensor, Stamp stamp) const {
  SensorPose result;
  result.sensor = sensor.index;
  result.time_offset = time_offset(sensor);
  result.T_imu_sensor = mounting(sensor);
  result.mapper_time_offset = time_offset(mapper_of(*rig_));
  result.T_imu_mapper = mounting(mapper_of(*rig_));

  NavigationMatrix F;
  const Navigation then = track_.advance(navigation(), increment_to(sensor, stamp), &F);
  const ImuSample reading = track_.reading(stamp - from_seconds(result.time_offset));
  const Mat6 to_sensor = shift(then.pose.R * result.T_imu_sensor.p);
  Vec6 imu_rate;
  imu_rate << then.pose.R * (reading.angular_rate - then.gyro_bias), then.velocity;

  result.pose = then.pose * result.T_imu_sensor;
  result.rate = to_sensor * imu_rate;
  result.variable.jacobian = MatX::Zero(6, state().layout().size());
  result.variable.jacobian.leftCols<kNavigationSize>() = to_sensor.lazyProduct(F.topRows<6>());
  add_calibration(sensor, then.pose.R, result.rate, result.variable);
  return result;
}

SensorTwist Estimate::twist(const Sensor& sensor, Stamp stamp) const {
  const StateLayout& layout = state().layout();
  const Pose T_imu_sensor = mounting(sensor);
  const Mat6 to_sensor = both_rotated(T_imu_sensor.R.transpose()) * shift(T_imu_sensor.p);
  const auto imu_twist = [&](const Navigation& then, Stamp when) {
    Vec6 twist;
    twist << track_.reading(when - from_seconds(time_offset(sensor))).angular_rate - then.gyro_bias,
        then.pose.R.transpose() * then.velocity;
    return twist;
  };

  NavigationMatrix F;
  const Navigation then = track_.advance(navigation(), increment_to(sensor, stamp), &F);
  const Vec6 body = imu_twist(then, stamp);
  MatX from_then = MatX::Zero(6, kNavigationSize);
  from_then.block<3, 3>(0, layout.offset(kGyroBias)) = -Mat3::Identity();
  from_then.block<3, 3>(3, layout.offset(kRotation)) = then.pose.R.transpose() * hat(then.velocity);
  from_then.block<3, 3>(3, layout.offset(kVelocity)) = then.pose.R.transpose();

  SensorTwist result{to_sensor * body, {MatX::Zero(6, layout.size())}};
  result.variable.jacobian.leftCols(kNavigationSize) = (to_sensor * (from_then * Variable{F})).jacobian;
  for (const BlockId id : layout.calibration(sensor.index).time_offset) {
    const auto at = [&](Stamp when) {
      return imu_twist(track_.advance(navigation(), increment_to(sensor, when)), when);
    };
    const Vec6 change = (at(stamp + kHalfSpan) - at(stamp - kHalfSpan)) / to_seconds(2 * kHalfSpan);
    result.variable.jacobian.col(layout.offset(id)) = -to_sensor * change;
  }
  for (const BlockId id : layout.calibration(sensor.index).mounting) {
    const Vec6 in_imu_axes = shift(T_imu_sensor.p) * body;
    Mat6 map;
    map << hat(in_imu_axes.head<3>()), Mat3::Zero(), hat(in_imu_axes.tail<3>()), hat(body.head<3>());
    result.variable.jacobian.middleCols<6>(layout.offset(id)) =
        both_rotated(T_imu_sensor.R.transpose()) * map * mounting_jacobian(state().block(id));
  }
  return result;
}

UncertainPose Estimate::revisit(const SensorPose& kept) const {
  // The map pinned the LiDAR's pose then, not the IMU's, so the way to the sensor leads from there.
  const Sensor& sensor = rig_->sensors.at(static_cast<std::size_t>(kept.sensor));
  const Sensor& mapper = mapper_of(*rig_);
  const Pose kept_mapper = kept.pose * kept.T_imu_sensor.inverse() * kept.T_imu_mapper;
  const Vec6 mapper_rate = shift(kept_mapper.p - kept.pose.p) * kept.rate;
  const double later = (kept.time_offset - time_offset(sensor)) - (kept.mapper_time_offset - time_offset(mapper));
  const Pose moved = boxplus(kept_mapper, later * mapper_rate);
  const Pose imu = moved * mounting(mapper).inverse();

  UncertainPose result{imu * mounting(sensor), {MatX::Zero(6, state().layout().size())}};
  Variable of_mapper = result.variable;
  const Mat6 to_sensor = shift(result.pose.p - moved.p);
  add_calibration(sensor, imu.R, to_sensor * mapper_rate, result.variable);
  add_calibration(mapper, imu.R, mapper_rate, of_mapper);
  result.variable.jacobian -= (to_sensor * of_mapper).jacobian;
  return result;
}

Estimate Estimate::moved_by(const VecX& error) const {
  Estimate moved = *this;
  moved.belief_.mean() = state().boxplus(error);
  return moved;
}

}  // namespace plait
