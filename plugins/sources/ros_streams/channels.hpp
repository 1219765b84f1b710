#pragma once

#include <fmt/core.h>

#include "plait/ros_messages.hpp"
#include "plugins/sources/containers/container.hpp"

namespace plait::ros_streams {

inline ros_messages::MessageType type_of(const sources::Channel& channel) {
  using ros_messages::WireFormat;
  if (channel.encoding != "ros1" && channel.encoding != "cdr")
    throw InputError(fmt::format("its messages are encoded as `{}`, and only ros1 and cdr are read", channel.encoding));
  return {channel.type, channel.encoding == "ros1" ? WireFormat::kRos1 : WireFormat::kCdr, channel.definition};
}

/// Starts reading one channel alone.
inline void select_channel(sources::Container& recording, std::size_t channel, Stamp from = 0) {
  std::vector<bool> wanted(recording.channels().size());
  wanted[channel] = true;
  recording.select(wanted, {from, sources::kLatestTime});
}

}  // namespace plait::ros_streams
