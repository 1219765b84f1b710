#include "tools/live/dds/conventions.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <map>
#include <sstream>

#include "plait/error.hpp"

namespace plait::dds {
namespace {

constexpr std::string_view kInTypes = "::msg::dds_::";
constexpr std::string_view kUseTheNode = "use the node of the package plait_ros, which runs on any middleware";

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_made_of(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || marks.find(letter) != std::string_view::npos;
  });
}

std::uint32_t domain_id() {
  constexpr std::uint32_t kHighest = 232;  // Beyond it, the ports of DDS would pass 65535.
  const std::string text = variable("ROS_DOMAIN_ID");
  std::uint32_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (text.empty() || (error == std::errc() && end == text.data() + text.size() && id <= kHighest)) return id;
  throw InputError(fmt::format("ROS_DOMAIN_ID is `{}`, but must be a number from 0 to {}", text, kHighest));
}

std::string peer(const std::string& address) { return fmt::format("<Peer address=\"{}\"/>", address); }

std::string static_peers() {
  std::string peers;
  std::istringstream list(variable("ROS_STATIC_PEERS"));
  for (std::string address; std::getline(list, address, ';');) {
    if (!is_made_of(address, ".:-_[]")) {
      throw InputError(fmt::format("ROS_STATIC_PEERS has `{}`, but takes hosts with semicolons between them", address));
    }
    if (!address.empty()) peers += peer(address);
  }
  return peers;
}

/// With a port of the usual kind, a participant can be found without multicast.
std::string discovery_by(const std::string& peers) {
  return fmt::format(
      "<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>100</MaxAutoParticipantIndex>"
      "<Peers>{}</Peers></Discovery>",
      peers);
}

std::string reach() {
  const std::string no_multicast = "<General><AllowMulticast>false</AllowMulticast></General>";
  if (variable("ROS_LOCALHOST_ONLY") == "1") {
    return R"(<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General>)" +
           discovery_by(peer("127.0.0.1"));
  }
  const std::string range = variable("ROS_AUTOMATIC_DISCOVERY_RANGE");
  if (range.empty() || range == "SUBNET") return discovery_by(static_peers());
  if (range == "LOCALHOST") return no_multicast + discovery_by(peer("127.0.0.1") + static_peers());
  if (range == "SYSTEM_DEFAULT") return "";
  if (range == "OFF") return no_multicast + fmt::format("<Discovery><Tag>plait_alone_{}</Tag></Discovery>", getpid());
  throw InputError(fmt::format(
      "ROS_AUTOMATIC_DISCOVERY_RANGE is `{}`, but must be SUBNET, LOCALHOST, OFF or SYSTEM_DEFAULT", range));
}

}  // namespace

std::string dds_topic(const std::string& ros_topic) { return "rt" + ros_topic; }

std::string dds_type(const std::string& ros_type) {
  return fmt::format("{}{}{}_", ros_type.substr(0, ros_type.find('/')), kInTypes,
                     ros_type.substr(ros_type.rfind('/') + 1));
}

std::optional<live::Endpoint> ros_endpoint(std::string_view topic, std::string_view type) {
  const std::size_t middle = type.find(kInTypes);
  if (!topic.starts_with("rt/") || middle == std::string_view::npos || !type.ends_with('_')) return std::nullopt;
  if (!is_made_of(topic, "_/") || !is_made_of(type, "_:")) return std::nullopt;
  const std::string_view name = type.substr(middle + kInTypes.size());
  return live::Endpoint{std::string(topic.substr(2)),
                        fmt::format("{}/msg/{}", type.substr(0, middle), name.substr(0, name.size() - 1))};
}

std::string user_data_for(const std::string& ros_type) {
  // The hashes of REP 2011. tests/ci/live works them out afresh.
  static const std::map<std::string, std::string_view> kHashes{
      {"diagnostic_msgs/msg/DiagnosticArray", "5a8a36efb05fb25070fa0fb3810290c0e6cd4862b54a8fb975a1ee8dc55a333e"},
      {"geometry_msgs/msg/PoseWithCovarianceStamped",
       "26432f9803e43727d3c8f668d1fdb3c630f548af631e2f4e31382371bfea3b6e"},
      {"nav_msgs/msg/Odometry", "3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0"},
      {"nav_msgs/msg/Path", "1957a5bb3cee5da65c4e52e52b65a93df227efce4c20f8458b36e73066ca334b"},
      {"sensor_msgs/msg/PointCloud2", "9198cabf7da3796ae6fe19c4cb3bdd3525492988c70522628af5daa124bae2b5"},
      {"std_msgs/msg/Empty", "20b625256f32d5dbc0d04fee44f43c41e51c70d3502f84b4a08e7a9c26a96312"},
      {"tf2_msgs/msg/TFMessage", "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"},
  };
  const auto known = kHashes.find(ros_type);
  return known == kHashes.end() ? "" : fmt::format("typehash=RIHS01_{};", known->second);
}

Domain domain_from_environment() {
  if (variable("RMW_IMPLEMENTATION").find("zenoh") != std::string::npos) {
    throw InputError(fmt::format("RMW_IMPLEMENTATION is Zenoh, but `plait live` speaks DDS; {}", kUseTheNode));
  }
  if (!variable("ROS_DISCOVERY_SERVER").empty()) {
    throw InputError(fmt::format("ROS_DISCOVERY_SERVER is set, which only Fast DDS can use; {}", kUseTheNode));
  }
  if (variable("ROS_SECURITY_ENABLE") == "true") {
    throw InputError(
        fmt::format("ROS_SECURITY_ENABLE is set, but `plait live` does not support DDS Security; {}", kUseTheNode));
  }
  // A best-effort cloud arrives only if it fits in the socket's buffer. The kernel grants up to net.core.rmem_max.
  constexpr std::string_view kSizes =
      R"(<Internal><SocketReceiveBufferSize max="32MiB"/><MaxSampleSize>256MiB</MaxSampleSize></Internal>)";
  return {domain_id(), fmt::format("<CycloneDDS><Domain>{}{}</Domain></CycloneDDS>,{}", reach(), kSizes,
                                   variable("CYCLONEDDS_URI"))};
}

}  // namespace plait::dds
