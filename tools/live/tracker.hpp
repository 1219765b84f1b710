#pragma once

#include <atomic>
#include <list>

#include "plugins/sinks/ros_topics/broadcast.hpp"
#include "plugins/sources/ros_streams/stream.hpp"
#include "tools/live/inbox.hpp"
#include "tools/live/latency.hpp"
#include "tools/live/rig_guard.hpp"
#include "tools/run/results.hpp"

namespace plait::live {

/// What errors call the source of the messages.
inline constexpr const char* kGraph = "the ROS graph";

/// From parcels to published results, once the rig is known. The session's thread calls it, but for express().
class Tracker {
 public:
  /// `results` is null if nothing is saved. All that these refer to outlives it.
  Tracker(const run::Request& request, const Pipeline& pipeline, const Rig& rig, run::Results* results,
          ros_topics::Outlet& outlet, const ros_topics::Broadcast::Options& body);

  bool wants_colour() const { return odometry_.wants_colour(); }
  /// Takes on a sensor, whose stream reads `channels`.
  void add(ros_streams::Stream stream, std::set<std::size_t> channels);
  bool has(const Sensor& sensor) const;
  bool reads(std::size_t channel) const;

  /// Decodes a parcel for every sensor that reads it.
  void feed(const Parcel& parcel);
  /// The same, but it sheds a scan or an image that has waited so long that its frame would not wait for it.
  void feed_or_shed(const Parcel& parcel);
  /// Has the network's threads feed it the IMU, so that no pose waits behind a cloud. `inbox` outlives it.
  void take_imu_from(Inbox& inbox);
  void suggest(const Pose& T_map_body) { odometry_.suggest(T_map_body); }

  /// Throws what has gone wrong on any thread.
  Health health();
  RigGuard::Verdict rig_verdict() const { return guard_ ? guard_->verdict() : RigGuard::Verdict(); }
  /// From an IMU message's arrival until its pose has been published.
  const Latency& latency() const { return latency_; }
  /// Seconds since the last frame, or else since the start.
  double frameless_for() const { return seconds_since(last_frame_); }
  std::size_t frames() const { return frames_; }
  std::size_t lost_frames() const { return lost_frames_; }
  /// What the decoders have spent in Preparation.
  double preparation_seconds() const { return preparation_seconds_; }

  /// With the decoders' notes and faults. If the estimator has failed, there is no more, and `failure` says why.
  Outcome finish(run::FirstFailure& failure);

 private:
  struct Feed {
    Feed(ros_streams::Stream its_stream, std::set<std::size_t> its_channels)
        : stream(std::move(its_stream)), channels(std::move(its_channels)) {}

    std::mutex mutex;
    ros_streams::Stream stream;
    const std::set<std::size_t> channels;
    std::size_t shed = 0;
  };

  LiveOptions live_options(run::Results* results, const Pose& T_imu_body);
  void decode(Feed& feed, const Parcel& parcel);
  void express(const std::vector<Feed*>& feeds, const Parcel& parcel);
  void add_decoders_findings(std::vector<std::string>& notes, std::map<std::string, std::size_t>& faults);

  std::list<Feed> feeds_;
  ros_topics::Broadcast broadcast_;
  Latency latency_;
  std::atomic<Clock::time_point> last_state_{};
  std::atomic<Stamp> clock_shift_ = 0;
  std::atomic<Clock::time_point> last_frame_ = Clock::now();
  std::atomic<std::size_t> frames_ = 0;
  std::atomic<std::size_t> lost_frames_ = 0;
  std::atomic<double> preparation_seconds_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr express_failure_;
  std::optional<RigGuard> guard_;
  LiveOdometry odometry_;            ///< After all that its callbacks use.
  std::shared_ptr<void> diversion_;  ///< Ends the calls of express(), which uses all the rest.
};

}  // namespace plait::live
