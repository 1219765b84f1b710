#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace plait::sources {

/// Whether a message type is a LiDAR's undecoded network packets, as VelodyneScan, PandarScan and PacketMsg are.
inline bool holds_raw_packets(std::string type) {
  std::ranges::transform(type, type.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return type.find("packet") != std::string::npos || type.find("udpframe") != std::string::npos ||
         (type.ends_with("scan") && !type.starts_with("sensor_msgs/"));
}

inline constexpr std::string_view kPacketAdvice =
    "only the maker's driver can decode them, so play the recording through it and record its PointCloud2 topic";

}  // namespace plait::sources
