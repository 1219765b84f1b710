#include "plugins/sinks/ros_topics/broadcast.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace plait::ros_topics {
namespace {

constexpr std::size_t kLongestPath = 2000;  ///< Poses.
constexpr double kPathPeriod = 1;           ///< Seconds.

}  // namespace

Diagnosis diagnose(const FrameResult& frame) {
  const std::string status(to_string(frame.status));
  const double sigma = std::sqrt(frame.covariance.block<3, 3>(3, 3).trace());
  Diagnosis diagnosis{Diagnosis::kOk,
                      "tracking",
                      frame.doubt.empty() ? status : status + ": " + frame.doubt,
                      {{"status", status},
                       {"segment", std::to_string(frame.segment)},
                       {"position_sigma_m", fmt::format("{:.4f}", sigma)},
                       {"frame_ms", fmt::format("{:.2f}", frame.milliseconds)}}};
  if (frame.placed) diagnosis.values.emplace_back("placed", *frame.placed ? "true" : "false");
  if (frame.placed == false) diagnosis.message += "; not placed in the stored map";
  if (frame.status == Status::kDegraded || frame.placed == false) diagnosis.level = Diagnosis::kWarn;
  if (frame.status == Status::kLost) diagnosis.level = Diagnosis::kError;
  return diagnosis;
}

Broadcast::Broadcast(Outlet& outlet, Options options)
    : outlet_(&outlet), options_(std::move(options)), clouds_(options_.clouds) {}

void Broadcast::send_state(const BodyState& state) const {
  const Stamp stamp = state.stamp - state.clock_shift;
  outlet_->send(kOdometry, stamp, odometry_message(stamp, state, options_.frames));
  outlet_->send(kTf, stamp, tf_message(stamp, state, options_.frames));
}

void Broadcast::send_frame(const FrameResult& frame, const Estimate& posterior, Stamp clock_shift) {
  now_ = frame.stamp;
  const Stamp stamp = now_ - clock_shift;
  outlet_->send(kDiagnostics, stamp, diagnostics_message(stamp, std::array{diagnose(frame)}));
  clouds_.add(frame, posterior);
  if (!clouds_.scan().empty() && outlet_->wants(kScan)) {
    outlet_->send(kScan, stamp, cloud_message(stamp, clouds_.scan(), options_.frames.odom));
  }
  const Pose body = frame.navigation.pose * options_.T_imu_body;
  if (frame.status != Status::kLost && body.p.allFinite()) extend_path({stamp, body});
  send_if_due(clock_shift, kPathPeriod, options_.map_period);
}

void Broadcast::send_the_rest() { send_if_due(0, 0, 0); }

void Broadcast::extend_path(const StampedPose& pose) {
  const auto are_near = [&](const StampedPose& a, const StampedPose& b) {
    return (a.pose.p - b.pose.p).norm() < path_spacing_;
  };
  // The last pose is always the latest, and stays once it is far enough from the one before.
  const std::size_t size = path_.size();
  if (size > 1 && are_near(path_[size - 2], path_[size - 1])) path_.pop_back();
  while (path_.size() == kLongestPath) {
    path_spacing_ *= 2;
    for (const StampedPose& old : std::exchange(path_, {})) {
      if (path_.empty() || !are_near(path_.back(), old)) path_.push_back(old);
    }
  }
  path_.push_back(pose);
}

void Broadcast::send_if_due(Stamp clock_shift, double path_period, double map_period) {
  const auto is_due = [&](Output output, std::optional<Stamp>& sent, double period) {
    if ((sent && to_seconds(now_ - *sent) <= period) || !outlet_->wants(output)) return false;
    sent = now_;
    return true;
  };
  const Stamp stamp = now_ - clock_shift;
  if (!path_.empty() && is_due(kPath, path_sent_, path_period)) {
    outlet_->send(kPath, stamp, path_message(stamp, path_, options_.frames.odom));
  }
  if (!clouds_.map().empty() && is_due(kMap, map_sent_, map_period)) {
    outlet_->send(kMap, stamp, cloud_message(stamp, clouds_.map(), options_.frames.odom));
  }
}

}  // namespace plait::ros_topics
