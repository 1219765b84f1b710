#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/sources/containers/container.hpp"
#include "plugins/sources/ros_messages/decoder.hpp"

namespace plait::ros_recording {

/// One sensor's topic, from its packets to its Messages. Its errors name neither the recording nor the sensor.
class Stream {
 public:
  /// Finds the sensor's topic, and takes its hints.
  Stream(sources::Container& recording, const Sensor& sensor, bool colour);

  const Sensor& sensor() const { return *sensor_; }
  std::size_t channel() const { return channel_; }

  /// Reads the first messages to learn how to decode them. `imu` has done so already, and may be null.
  void study(const Stream* imu);
  /// Throws if the stamps are on another clock than the IMU's.
  void check_clock(const Stream& imu) const;

  /// Nothing for a message that is damaged, or that the hints leave out.
  std::optional<Message> decode(const sources::Packet& packet);
  std::vector<std::string> notes() const;

 private:
  /// When one of the first messages was measured, by its stamp and the rig's time offset, and when it was recorded.
  struct Timing {
    double measured = 0;
    double recorded = 0;

    double delay() const { return recorded - measured; }
  };

  bool study(const sources::Packet& packet, const Stream* imu);
  Timing typical_timing() const;

  sources::Container* recording_;
  const Sensor* sensor_;
  std::size_t channel_;
  sources::WireFormat format_;
  std::unique_ptr<sources::Decoder> decoder_;
  bool on_recorder_clock_ = false;
  std::size_t keep_every_ = 1;

  std::vector<Timing> timings_;
  std::size_t packets_ = 0;
  std::size_t damaged_ = 0;
  std::string first_damage_;
};

}  // namespace plait::ros_recording
