#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "plait/ros_messages.hpp"
#include "plugins/sources/containers/container.hpp"
#include "plugins/sources/ros_streams/split_imu.hpp"

namespace plait::ros_streams {

/// Whether two names are those of one topic: a rig may leave out the first slash, and so may a recording.
bool is_same_topic(std::string_view a, std::string_view b);

/// One sensor's topic, from its packets to its Messages. Its errors name neither the recording nor the sensor.
class Stream {
 public:
  /// Finds the sensor's topic, and reads some of it to learn how. `reference` keeps the rig's clock, and may be null.
  Stream(sources::Container& recording, const Sensor& sensor, bool colour, const Stream* reference);

  const Sensor& sensor() const { return *sensor_; }
  /// Sets the entries of the channels that it reads.
  void mark_channels(std::vector<bool>& wanted) const;
  /// Throws if the stamps are on another clock than the reference's.
  void check_clock(const Stream& reference) const;

  /// Appends the messages that a packet of any channel completes.
  void decode(const sources::Packet& packet, std::deque<Message>& messages);
  /// How many of its packets were damaged.
  std::size_t damaged() const;
  std::vector<std::string> notes() const;

 private:
  using Timing = ros_messages::Decoder::Timing;
  struct Feed {
    std::size_t channel;
    ros_messages::Decoder decoder;
  };

  Timing typical_timing() const;

  const Sensor* sensor_;
  std::vector<Feed> feeds_;  ///< One, or a gyroscope's and then an accelerometer's.
  std::unique_ptr<ImuJoiner> joiner_;
  std::string joined_;  ///< A note about that.
};

}  // namespace plait::ros_streams
