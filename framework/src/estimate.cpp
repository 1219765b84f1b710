#include "plait/estimate.hpp"

#include <utility>

#include "mapping_pose.hpp"

namespace plait {
namespace {

/// The ⊞ error of a pose ⊞ `correction` when the correction changes.
Mat6 boxplus_jacobian(const Vec6& correction) {
  Mat6 map = Mat6::Identity();
  map.topLeftCorner<3, 3>() = left_jacobian_so3(correction.head<3>());
  return map;
}

Mat6 both_rotated(const Mat3& R) {
  Mat6 map = Mat6::Zero();
  map.topLeftCorner<3, 3>() = map.bottomRightCorner<3, 3>() = R;
  return map;
}

/// All calibration blocks, one below the other.
struct Calibrations {
  VecX value;
  Variable variable;

  explicit Calibrations(const Belief& belief) : variable{MatX(0, belief.mean().layout().size())} {
    for (const BlockId id : belief.mean().layout().calibration_blocks()) {
      variable = stack({variable, belief.variable(id)});
      value.conservativeResize(variable.size());
      value.tail(belief.mean().layout().size(id)) = belief.mean().block(id);
    }
  }
};

/// Half the span over which a twist's rate of change is taken; a shorter one would show only the IMU's noise.
constexpr Stamp kHalfSpan = 10'000'000;

}  // namespace

UncertainPose relative(const UncertainPose& world_a, const UncertainPose& world_b) {
  const Variable a_at_b = lever_jacobian(world_b.pose.p - world_a.pose.p) * world_a.variable;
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

SensorPose Estimate::pose(const Sensor& sensor, Stamp stamp) const {
  const StateLayout& layout = state().layout();
  const Pose T_imu_sensor = mounting(sensor);
  NavigationMatrix F;
  const Navigation then = track_.advance(navigation(), increment_to(sensor, stamp), &F);
  const ImuSample reading = track_.reading(stamp - from_seconds(time_offset(sensor)));
  const Mat6 to_sensor = lever_jacobian(then.pose.R * T_imu_sensor.p);
  Vec6 imu_rate;
  imu_rate << then.pose.R * (reading.angular_rate - then.gyro_bias), then.velocity;

  SensorPose result{{then.pose * T_imu_sensor, {MatX::Zero(6, layout.size())}}, to_sensor * imu_rate};
  MatX& jacobian = result.variable.jacobian;
  jacobian.leftCols<kNavigationSize>() = to_sensor.lazyProduct(F.topRows<6>());
  for (const BlockId id : layout.calibration(sensor.index).time_offset) jacobian.col(layout.offset(id)) = -result.rate;
  for (const BlockId id : layout.calibration(sensor.index).mounting) {
    jacobian.middleCols<6>(layout.offset(id)) = both_rotated(then.pose.R) * boxplus_jacobian(state().block(id));
  }
  return result;
}

SensorTwist Estimate::twist(const Sensor& sensor, Stamp stamp) const {
  const StateLayout& layout = state().layout();
  const Pose T_imu_sensor = mounting(sensor);
  const Mat6 to_sensor = both_rotated(T_imu_sensor.R.transpose()) * lever_jacobian(T_imu_sensor.p);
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
    const Vec6 in_imu_axes = lever_jacobian(T_imu_sensor.p) * body;
    Mat6 map;
    map << hat(in_imu_axes.head<3>()), Mat3::Zero(), hat(in_imu_axes.tail<3>()), hat(body.head<3>());
    result.variable.jacobian.middleCols<6>(layout.offset(id)) =
        both_rotated(T_imu_sensor.R.transpose()) * map * boxplus_jacobian(state().block(id));
  }
  return result;
}

KeptPose Estimate::keep(const Sensor& sensor, Stamp stamp) const {
  const SensorPose now = pose(sensor, stamp);
  MatX loose = now.variable.jacobian;
  // The map pins the LiDAR's pose, not the IMU's, so the way to the sensor leads from there.
  if (const Sensor* lidar = mapping_lidar(*this)) {
    const SensorPose pinned = pose(*lidar, stamp + from_seconds(time_offset(*lidar) - time_offset(sensor)));
    loose -= (lever_jacobian(now.pose.p - pinned.pose.p) * pinned.variable).jacobian;
  }
  const Calibrations calibrations(belief_);
  return {now.pose, calibrations.value, loose * MatX(calibrations.variable.jacobian.transpose())};
}

UncertainPose Estimate::revisit(const KeptPose& kept) const {
  const Calibrations calibrations(belief_);
  const Vec6 correction = kept.slope * (calibrations.value - kept.calibration);
  return {boxplus(kept.pose, correction), boxplus_jacobian(correction) * kept.slope * calibrations.variable};
}

Estimate Estimate::moved_by(const VecX& error) const {
  Estimate moved = *this;
  moved.belief_.mean() = state().boxplus(error);
  return moved;
}

}  // namespace plait
