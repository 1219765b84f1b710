#pragma once

#include <cstddef>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plait/frame.hpp"
#include "plait/state.hpp"

namespace plait {

/// Gathers each sensor's messages, and cuts them into frames. Every decision comes from their stamps. A frame begins
/// where the last one ended, unless all sensors were silent for over a second.
class FrameCutter {
 public:
  /// `sensors` are the ones in use; messages of others are ignored. Those of them that are `for_sinks` have no say in
  /// where frames end or what they hold, so that a sink cannot change the trajectory.
  FrameCutter(const Rig& rig, const FrameRules& rules, const std::vector<int>& sensors, const std::set<int>& for_sinks);

  /// Each sensor's stamps must rise.
  void add(Message message);
  /// No more messages will come, so no frame waits for any.
  void close() { closing_ = true; }
  std::optional<Frame> next();
  /// Cuts by the time offsets that `state` has found, where they are far from those in use.
  void follow(const State& state);
  /// Whether frames wait until the IMU is far beyond their end.
  void look_far_ahead(bool far) { looks_far_ = far; }
  /// After the last frame: counts what no frame took.
  void drop_the_rest();
  /// Adds the readings that only sinks use. Takes the frames in their order.
  void complete_for_sinks(Frame& frame);

  const std::map<std::string, std::size_t>& faults() const { return faults_; }
  /// What each sensor delivered, for a run that came to no frame.
  std::string describe_streams() const;

 private:
  static constexpr Stamp kNever = std::numeric_limits<Stamp>::min() / 2;

  /// One sensor's waiting messages. Times here are on the body's clock, as far as that is known.
  struct Stream {
    const Sensor* sensor = nullptr;
    Stamp offset = 0;
    Stamp first = kNever;
    Stamp reached = kNever;  ///< It has delivered everything up to here.
    Stamp last_image = kNever;
    std::deque<Message> waiting;

    int index() const { return sensor->index; }
    Stamp start_of(const Message& message) const { return message.stamp() - offset; }
    Stamp end_of(const Message& message) const;
  };

  void drop_uncovered(Stream& stream);
  void admit(Message message);
  void add_imu(const ImuSample& sample);
  /// `closed` is where the frames that can take no more of this stream end.
  void add_to(Stream& stream, Message message, Stamp closed);
  /// Whether frames wait for the IMU, and go by its clock.
  bool follows_imu() const { return imu_sensor_ != nullptr && !imu_silent_; }
  Stamp now() const { return follows_imu() ? imu_.back().stamp : newest_; }
  Stamp margin_ahead() const;
  bool skip_pause();
  bool has_passed(const Stream& stream, Stamp time) const;
  bool find_beginning();
  std::optional<Stamp> find_end() const;
  std::optional<Frame> cut();
  static void take(Stream& stream, Frame& frame);
  std::vector<ImuSample> take_imu(Stamp end);

  FrameRules rules_;
  const Sensor* imu_sensor_;  ///< Null if the rig has none.
  std::size_t rig_size_;
  std::deque<ImuSample> imu_;
  Stamp first_imu_ = kNever;
  Stamp newest_ = kNever;     ///< How far any other sensor has got,
  Stamp imu_heard_ = kNever;  ///< and had got when the IMU last spoke.
  bool imu_silent_ = false;
  std::vector<Stream> streams_;
  std::vector<std::size_t> leaders_;  ///< The streams that may end a frame, best first.
  std::vector<Stream> sink_streams_;
  /// While a frame waits for the sinks' streams, the other messages wait too. So each frame is cut from the same
  /// messages, and with the same word from the estimator, whether or not there are sinks.
  std::optional<Frame> cut_;
  std::deque<Message> unread_;
  Stamp heard_ = kNever;      ///< How far the IMU, or else any sensor, has got, counting the unread messages.
  Stamp completed_ = kNever;  ///< The end of the last frame that the sinks got.
  Stamp begin_ = kNever;
  bool first_ = true;  ///< The next frame is a segment's first.
  bool closing_ = false;
  bool closed_ = false;  ///< And all messages are read.
  bool looks_far_ = false;
  std::map<std::string, std::size_t> faults_;
};

}  // namespace plait
