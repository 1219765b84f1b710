#include "plugins/sinks/ros_topics/messages.hpp"

#include <array>

#include "plugins/sinks/ros_topics/cdr.hpp"

namespace plait::ros_topics {
namespace {

/// Added to every variance of a lost state, so that no filter downstream heeds it.
constexpr double kLostVariance = 1e6;

/// ROS has the linear part first, and Plait the angular.
void put_covariance(Cdr& cdr, const Mat6& covariance, Status status) {
  for (int row = 0; row < 6; ++row) {
    for (int column = 0; column < 6; ++column) {
      const double doubt = status == Status::kLost && row == column ? kLostVariance : 0;
      cdr.put(covariance((row + 3) % 6, (column + 3) % 6) + doubt);
    }
  }
}

/// Of the angular and the linear velocity, along the body's axes.
Mat6 twist_covariance(const BodyState& state) {
  MatX J = MatX::Zero(3, 9);
  J.leftCols<3>() = state.pose.R.transpose() * hat(state.velocity);
  J.rightCols<3>() = state.pose.R.transpose();
  Mat6 covariance = Mat6::Zero();
  covariance.topLeftCorner<3, 3>() = state.angular_velocity_covariance;
  covariance.bottomRightCorner<3, 3>() = product_transposed(product(J, state.covariance), J);
  return covariance;
}

}  // namespace

std::string odometry_message(Stamp stamp, const BodyState& state, const FrameNames& frames) {
  Cdr cdr;
  cdr.header(stamp, frames.odom).text(frames.base).pose(state.pose);
  put_covariance(cdr, state.covariance.topLeftCorner<6, 6>(), state.status);
  cdr.vector(state.pose.R.transpose() * state.velocity).vector(state.angular_velocity);
  put_covariance(cdr, twist_covariance(state), state.status);
  return cdr.take();
}

std::string tf_message(Stamp stamp, const BodyState& state, const FrameNames& frames) {
  const bool with_map = !frames.map.empty() && state.placed.value_or(!frames.map_is_stored);
  Cdr cdr;
  cdr.count(with_map ? 2 : 1).header(stamp, frames.odom).text(frames.top).pose(state.pose * frames.T_base_top);
  if (with_map) cdr.header(stamp, frames.map).text(frames.odom).pose(state.T_map_odom);
  return cdr.take();
}

std::string cloud_message(Stamp stamp, std::span<const RollingMap::Point> points, const std::string& frame) {
  constexpr std::array kFields{"x", "y", "z", "intensity"};
  constexpr std::uint8_t kFloat32 = 7;
  static_assert(sizeof(RollingMap::Point) == kFields.size() * sizeof(float));
  Cdr cdr;
  cdr.header(stamp, frame).count(1).count(points.size()).count(kFields.size());
  for (std::size_t i = 0; i < kFields.size(); ++i)
    cdr.text(kFields.at(i)).count(i * sizeof(float)).put(kFloat32).count(1);
  cdr.put(/*is_bigendian*/ false).count(sizeof(RollingMap::Point)).count(points.size_bytes());
  return cdr.blob({reinterpret_cast<const char*>(points.data()), points.size_bytes()}).put(/*is_dense*/ true).take();
}

std::string path_message(Stamp stamp, std::span<const StampedPose> poses, const std::string& frame) {
  Cdr cdr;
  cdr.header(stamp, frame).count(poses.size());
  for (const auto& [time, pose] : poses) cdr.header(time, frame).pose(pose);
  return cdr.take();
}

std::string diagnostics_message(Stamp stamp, std::span<const Diagnosis> diagnoses) {
  Cdr cdr;
  cdr.header(stamp, "").count(diagnoses.size());
  for (const Diagnosis& diagnosis : diagnoses) {
    cdr.put(diagnosis.level).text("plait: " + diagnosis.name).text(diagnosis.message).text(/*hardware_id*/ "plait");
    cdr.count(diagnosis.values.size());
    for (const auto& [key, value] : diagnosis.values) cdr.text(key).text(value);
  }
  return cdr.take();
}

}  // namespace plait::ros_topics
