#include "plait/testkit/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "plait/alignment.hpp"
#include "plait/testkit/checks.hpp"

namespace plait::testkit {
namespace {

/// The RMS distance between two sets of points after the best rigid alignment.
double aligned_rms(const Eigen::Matrix3Xd& a, const Eigen::Matrix3Xd& b) {
  RigidFit fit;
  for (Eigen::Index i = 0; i < a.cols(); ++i) fit.add(b.col(i), a.col(i));
  const Pose T_a_b = fit.T_to_from();
  double squares = 0;
  for (Eigen::Index i = 0; i < a.cols(); ++i) squares += (T_a_b * Vec3(b.col(i)) - a.col(i)).squaredNorm();
  return std::sqrt(squares / static_cast<double>(a.cols()));
}

void score_positions(const Simulation& simulation, Trial& trial) {
  const auto count = static_cast<Eigen::Index>(trial.frames.size());
  Eigen::Matrix3Xd truth(3, count);
  Eigen::Matrix3Xd odometry(3, count);
  Eigen::Matrix3Xd corrected(3, count);
  for (Eigen::Index i = 0; i < count; ++i) {
    const FrameResult& frame = trial.frames[i];
    const Pose actual = simulation.motion()(seconds_at(frame.stamp));
    const Pose& estimated = frame.navigation.pose;
    truth.col(i) = actual.p;
    odometry.col(i) = estimated.p;
    corrected.col(i) = trial.outcome.correction.apply(frame.stamp, estimated).p;
    trial.tilt += std::acos(std::min(actual.R.row(2).dot(estimated.R.row(2)), 1.0)) / static_cast<double>(count);
  }
  trial.error = aligned_rms(truth, corrected);
  trial.odometry_error = aligned_rms(truth, odometry);
}

void score_covariances(const Simulation& simulation, Trial& trial) {
  const FrameResult& first = trial.frames.front();
  const Pose T_odom_world = first.navigation.pose * simulation.truth(first.stamp).pose.inverse();
  int count = 0;
  for (const FrameResult& frame : trial.frames) {
    if (frame.stamp < first.stamp + from_seconds(1)) continue;
    const Navigation truth = simulation.truth(frame.stamp);
    const Navigation& estimate = frame.navigation;
    trial.pose_nees += nees(boxminus(T_odom_world * truth.pose, estimate.pose), frame.covariance.topLeftCorner(6, 6));

    // The error of Rᵀ v, turned back by the estimate's R, is δv + v × δφ.
    Eigen::Matrix<double, 3, 9> J;
    J << hat(estimate.velocity), Mat3::Zero(), Mat3::Identity();
    const Eigen::Matrix<double, 3, 9> JP = J.lazyProduct(frame.covariance.topLeftCorner<9, 9>());
    const Vec3 velocity = estimate.pose.R * (truth.pose.R.transpose() * truth.velocity);
    trial.velocity_nees += nees(velocity - estimate.velocity, JP.lazyProduct(J.transpose()));
    ++count;
  }
  trial.pose_nees /= count;
  trial.velocity_nees /= count;
}

Trial run_and_score(Graph graph, const Simulation& simulation, const std::function<void(Odometry&)>& push_all) {
  Trial trial;
  Odometry odometry(std::move(graph), {}, [&](const FrameResult& result, const Estimate& /*posterior*/) {
    trial.frames.push_back(result);
    trial.degraded += result.status == Status::kDegraded ? 1 : 0;
    trial.lost += result.status == Status::kLost ? 1 : 0;
  });
  push_all(odometry);
  trial.outcome = odometry.finish();
  if (trial.frames.empty()) {
    trial.error = trial.odometry_error = std::numeric_limits<double>::infinity();
    return trial;
  }
  trial.coverage = to_seconds(trial.frames.back().stamp - trial.frames.front().stamp) / simulation.duration();
  score_positions(simulation, trial);
  score_covariances(simulation, trial);
  return trial;
}

}  // namespace

Trial run_trial(const Pipeline& pipeline, const Simulation& simulation) {
  return run_and_score(pipeline.build(simulation.rig()), simulation, [&](Odometry& odometry) {
    Selection selection;
    selection.sensors = odometry.graph().sensors;
    Playback playback(simulation, selection);
    while (std::optional<Message> message = playback.next()) odometry.push(std::move(*message));
  });
}

std::vector<Message> record(const Simulation& simulation) {
  std::vector<Message> messages;
  Playback playback(simulation);
  while (std::optional<Message> message = playback.next()) messages.push_back(std::move(*message));
  return messages;
}

Trial run_trial(const Pipeline& pipeline, const Simulation& simulation, std::span<const Message> messages) {
  return run_and_score(pipeline.build(simulation.rig()), simulation, [&](Odometry& odometry) {
    for (const Message& message : messages) {
      if (std::ranges::binary_search(odometry.graph().sensors, message.sensor)) odometry.push(message);
    }
  });
}

std::string describe(const Trial& trial) {
  return fmt::format(
      "error {:.4f} m (odometry {:.4f}), coverage {:.2f}, tilt {:.2f}°, {} frames ({} degraded, {} lost), "
      "NEES {:.2f} (pose) and {:.2f} (velocity)",
      trial.error, trial.odometry_error, trial.coverage, trial.tilt / kDegree, trial.frames.size(), trial.degraded,
      trial.lost, trial.pose_nees, trial.velocity_nees);
}

}  // namespace plait::testkit
