#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plait/message_queue.hpp"
#include "plait/odometry.hpp"
#include "plait/pipeline.hpp"

namespace plait {

/// The motion of a frame that is fixed to the IMU, at the time of one IMU sample.
struct BodyState {
  using Covariance = Eigen::Matrix<double, 9, 9>;

  Stamp stamp = 0;
  Pose pose;                                   ///< T_odom_body.
  Vec3 velocity = Vec3::Zero();                ///< Of the body's origin, along the odometry frame's axes.
  Vec3 angular_velocity = Vec3::Zero();        ///< Along the body's axes, without the gyroscope's bias.
  Covariance covariance = Covariance::Zero();  ///< Of the pose's ⊞ error (rotation, position) and the velocity.
  Pose T_map_odom;                             ///< The backends' correction.
  Status status = Status::kGood;               ///< Of the frame that it was predicted from.
  Stamp frame = 0;                             ///< When that frame ended.
  std::optional<bool> placed{};                ///< In a run within a stored map: whether T_map_odom leads into it.
  Mat3 angular_velocity_covariance = Mat3::Zero();
  /// Stamps go on evenly when the sensors' clock is set. In real time, `stamp - clock_shift` is what it reads now.
  Stamp clock_shift = 0;
};

/// The state of the body at `T_imu_body`, from the IMU's state at the time of `sample`.
BodyState body_state(const Navigation& navigation, const NavigationMatrix& covariance, const ImuSample& sample,
                     const Pose& T_imu_body);
/// The same at the end of a frame.
BodyState body_state(const FrameResult& frame, const Estimate& posterior, const Pose& T_imu_body);

struct LiveOptions {
  Pose T_imu_body;
  /// For each IMU sample once the warm-up is over: the last frame's estimate, carried on to that sample.
  /// With no IMU, for each frame.
  std::function<void(const BodyState&)> on_state;
  /// For each frame: what `plait run` would write to odometry.tum and frames.csv.
  std::function<void(const FrameResult&)> on_frame;
  std::size_t queue_bytes = std::size_t{32} << 20;
  Overflow overflow = Overflow::kWait;
  std::filesystem::path output_folder;  ///< An existing folder, for pipelines whose nodes write files.
  /// For each frame, with its readings and their poses. A plait::RollingMap makes the scan and a map of these.
  std::function<void(const FrameResult&, const Estimate& posterior)> on_estimate;
  /// For messages that are pushed as they happen. An IMU sample's push() calls `on_state` itself, whatever the
  /// estimator is doing, and frames wait for a backend only after a loss, or if it is a minute behind. Whatever
  /// `overflow` says, push() never waits, and an estimator that cannot keep up sheds scans and images.
  bool real_time = false;
};

/// What the receiving side knows so far.
struct Health {
  std::vector<double> silence;  ///< By Sensor::index: the seconds that have passed since its last message was pushed.
  std::vector<std::string> notes;
  std::map<std::string, std::size_t> faults;
};

/// Odometry inside another program. It estimates on a thread of its own, which also makes the callbacks, but see
/// `real_time`. They should return soon, and must not call the odometry. Several may live in one process.
class LiveOdometry {
 public:
  /// Checks the pipeline against the rig, and starts its nodes. Throws InputError.
  LiveOdometry(const Pipeline& pipeline, const Rig& rig, LiveOptions options);
  LiveOdometry(const LiveOdometry&) = delete;
  LiveOdometry& operator=(const LiveOdometry&) = delete;
  /// Without finish(), it leaves the queued messages unread.
  ~LiveOdometry();

  /// From any thread. Throws InputError for a message that does not fit its sensor, and goes on. Once the estimator has
  /// failed, it throws that failure.
  void push(Message message);
  /// From any thread: tells the backends where the user believes the body to be.
  void suggest(const Pose& T_map_body);
  /// From any thread. It goes by the computer's clock, so it shows a silent sensor though no stamp moves. Throws the
  /// estimator's failure, if there was one.
  Health health() const;
  /// Whether a node asked for Image::rgb.
  bool wants_colour() const;
  /// Estimates what is queued, lets the nodes write their files, and throws any failure. Messages that a full queue
  /// dropped are among the Outcome's faults. If it throws, a second call returns the outcome so far.
  Outcome finish();

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

}  // namespace plait
