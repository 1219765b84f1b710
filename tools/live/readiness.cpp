#include "tools/live/readiness.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plait/ros_messages.hpp"

namespace plait::live {

std::string what_is_missing(const std::vector<const Sensor*>& sensors, const Subscriptions& subscriptions,
                            const Recent& recent) {
  for (const std::string_view type : {kImu, kLidar}) {
    const std::vector<std::string> offered = subscriptions.topics_for(type);
    std::vector<std::string> topics;
    for (const Sensor* sensor : sensors) {
      if (sensor->type == type) topics.push_back(sensor->topic);
    }
    if (sensors.empty() && type == kLidar) {
      topics = offered;
      std::erase_if(topics, [&](const std::string& topic) { return !recent.find(topic); });
      if (topics.empty() && offered.empty()) return "no node publishes a LiDAR's point clouds";
      if (topics.empty())
        return fmt::format("no point clouds are published in the namespace, only on {}", fmt::join(offered, ", "));
    }
    const auto is_heard = [&](const std::string& topic) { return recent.can_study(topic); };
    if (topics.empty() || std::ranges::any_of(topics, is_heard)) continue;
    std::string reason = subscriptions.explain_silence(topics.front());
    if (offered.empty() || recent.find(topics.front())) return reason;
    return fmt::format("{}; set the sensor's `topic` to one of: {}", reason, fmt::join(offered, ", "));
  }
  return "";
}

bool is_all_heard(const std::vector<const Sensor*>& sensors, const Recent& recent) {
  for (const sources::Channel& channel : recent.channels()) {
    const bool matters = is_lasting(channel.topic, channel.type) || !ros_messages::sensor_type_of(channel.type).empty();
    if (matters && !recent.can_study(channel.topic)) return false;
  }
  return std::ranges::all_of(sensors, [&](const Sensor* sensor) { return recent.can_study(sensor->topic); });
}

}  // namespace plait::live
