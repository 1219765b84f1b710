#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plait/messages.hpp"
#include "plait/rig.hpp"
#include "plugins/sources/decoding/hints.hpp"
#include "plugins/sources/ros_messages/wire.hpp"

namespace plait::sources {

/// When a message was recorded. That is its stamp if it has none, or if its own is not to be trusted.
struct Arrival {
  Stamp time = 0;
  bool replaces_stamp = false;

  Stamp or_stamp(Stamp stamp) const { return replaces_stamp ? time : stamp; }
};

/// Turns one sensor's ROS messages into Plait's. It studies the first few, decides how to read them, and then decodes.
class Decoder {
 public:
  using Data = decltype(Message::data);

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Returns whether the message told anything. `age` is the time from its stamp to its arrival, if that is known.
  virtual bool study(Wire& wire, std::optional<Stamp> age) = 0;
  /// Throws an InputError if the messages cannot be used.
  virtual void decide() {}
  /// Throws Damage.
  virtual Data decode(Wire& wire, const Arrival& arrival) = 0;
  /// The stamp in a message's header, or zero.
  virtual Stamp stamp_of(Wire& wire) const { return wire.header(); }
  /// What was inferred, as a clause about the sensor.
  virtual std::optional<std::string> note() const { return std::nullopt; }
};

/// kImu, kLidar or kCamera for the message types that have their own decoder, and empty for the rest.
std::string_view sensor_type_of(std::string_view message_type);

/// Throws an InputError if the sensor cannot take messages of this type. `definition` may be empty.
std::unique_ptr<Decoder> make_decoder(const Sensor& sensor, Hints& hints, std::string_view message_type,
                                      std::string_view definition, WireFormat format, bool colour);

}  // namespace plait::sources
