#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plait/messages.hpp"
#include "plait/rig.hpp"

#pragma GCC visibility push(default)

/// Turns serialised ROS messages into Plait's, for any source. The CMake target is `plait::ros_messages`.
namespace plait::ros_messages {

using Serialised = std::span<const std::uint8_t>;

enum class WireFormat { kRos1, kCdr };

/// What a topic holds.
struct MessageType {
  std::string_view name;  ///< As in `sensor_msgs/Imu` or `sensor_msgs/msg/Imu`.
  WireFormat format = WireFormat::kCdr;
  std::string_view definition{};  ///< The text of its .msg files, which only a Record of an uncommon type needs.
};

/// `sensor_msgs/Imu`, from that or from `sensor_msgs/msg/Imu`.
std::string plain_type_name(std::string_view type);

/// The .msg text of a common ROS 2 type and of the types that it uses, as a recording stores it. Empty for any other.
std::string built_in_definition(std::string_view type);

/// kImu, kLidar or kCamera for the message types that have their own decoder, and empty for those that give Records.
std::string_view sensor_type_of(std::string_view message_type);

/// Reads one sensor's topic as its hints say. It studies a few messages, decides how to read them, and then decodes.
/// It throws InputErrors, which name neither the recording nor the topic.
class Decoder {
 public:
  /// What it would study next.
  enum class Wish {
    kNext,
    kLater,  ///< A message from another part of the recording, where the rig may be moving. The next one will do.
    kNone
  };
  /// When a message was complete by its own clock, less the sensor's time offset, and when it arrived.
  struct Timing {
    double measured = 0;
    double arrived = 0;

    double delay() const { return arrived - measured; }
  };

  /// `sensor` outlives it. Throws if the sensor cannot take messages of this type, or has a wrong hint.
  Decoder(const Sensor& sensor, const MessageType& type, bool colour = false);
  Decoder(Decoder&& other) noexcept;
  Decoder& operator=(Decoder&& other) noexcept;
  ~Decoder();

  /// `clock_lead` is how many seconds the clock that tells arrivals is ahead of the rig's.
  Wish study(Serialised message, Stamp arrival, double clock_lead = 0);
  /// Once, after any number of messages were studied, whatever it still wishes. Throws if they cannot be used.
  void decide();
  /// Of the first messages that were studied and have a stamp. Call decide() first.
  const std::vector<Timing>& timings() const;

  /// Nothing for a message that is damaged, or that the hints leave out. Throws if two sensors share the topic.
  std::optional<Message> decode(Serialised message, Stamp arrival);
  /// How many messages decode() found damaged.
  std::size_t damaged() const;
  /// What was inferred or skipped so far, a sentence each.
  std::vector<std::string> notes() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace plait::ros_messages

#pragma GCC visibility pop
