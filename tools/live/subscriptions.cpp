#include "tools/live/subscriptions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "plait/rig.hpp"
#include "plugins/sources/ros_streams/stream.hpp"

namespace plait::live {

std::unique_ptr<Reader> Subscriptions::subscribe(const Endpoint& endpoint) {
  constexpr Network::Depth kFewLarge = 20;
  constexpr Network::Depth kManySmall = 1000;
  const std::string_view sensor = ros_messages::sensor_type_of(endpoint.type);
  return network_->subscribe(endpoint, sensor == kLidar || sensor == kCamera ? kFewLarge : kManySmall,
                             [inbox = inbox_, channel = recent_->channel_of(endpoint)](Serialised message) {
                               inbox->put({channel, std::move(message)});
                             });
}

std::size_t Subscriptions::listen_to(const Endpoint& endpoint) {
  standing_.push_back(subscribe(endpoint));
  return recent_->channel_of(endpoint);
}

void Subscriptions::clear() {
  topics_.clear();
  standing_.clear();
}

void Subscriptions::update(const Wanted& wanted) {
  writers_ = network_->writers();
  std::erase_if(topics_, [&](const auto& topic) { return !wanted(topic.second.endpoint); });
  for (const Endpoint& writer : writers_) {
    if (topics_.contains(writer.topic) || !wanted(writer)) continue;
    topics_[writer.topic].endpoint = writer;
    last_news_ = Clock::now();
  }
  for (auto& [name, topic] : topics_) match(topic);
}

/// A reliable reader gets nothing from a best-effort writer, and a best-effort one loses large messages. A sensor's
/// topic gets one reader that all its writers can serve. What describes the rig may as well come twice, so it gets one
/// for each kind of writer.
void Subscriptions::match(Topic& topic) {
  const bool lasting = is_lasting(topic.endpoint.topic, topic.endpoint.type);
  std::set<std::pair<bool, bool>> kinds;
  for (const Endpoint& writer : writers_) {
    if (writer.topic != topic.endpoint.topic || writer.type != topic.endpoint.type) continue;
    kinds.emplace(writer.reliable, lasting && writer.latched);
  }
  if (kinds.empty()) return;
  if (!lasting) kinds = {*kinds.begin()};
  std::erase_if(topic.readers, [&](const auto& reader) { return !kinds.contains(reader.first); });
  for (const auto& [reliable, latched] : kinds) {
    const auto [reader, is_new] = topic.readers.try_emplace({reliable, latched});
    try {
      if (is_new) reader->second = subscribe({topic.endpoint.topic, topic.endpoint.type, reliable, latched});
    } catch (const std::exception& error) {
      topic.refusal = error.what();
    }
  }
}

std::string Subscriptions::explain_silence(const std::string& topic) const {
  const auto is_it = [&](const Endpoint& writer) { return ros_streams::is_same_topic(writer.topic, topic); };
  const auto writer = std::ranges::find_if(writers_, is_it);
  if (writer == writers_.end()) return "no node publishes " + topic;
  if (const auto known = topics_.find(writer->topic); known != topics_.end()) {
    if (known->second.endpoint.type != writer->type) return topic + " has changed its type to " + writer->type;
    for (const auto& [kind, reader] : known->second.readers) {
      if (!reader) return topic + " cannot be read: " + known->second.refusal;
      if (const std::string policy = reader->mismatch(); !policy.empty()) {
        return fmt::format("{} has a publisher whose QoS policy `{}` Plait cannot match", topic, policy);
      }
    }
  }
  return topic + " has a publisher, but nothing usable arrives";
}

std::vector<std::string> Subscriptions::topics_for(std::string_view sensor_type) const {
  std::set<std::string> topics;
  for (const Endpoint& writer : writers_) {
    if (ros_messages::sensor_type_of(writer.type) == sensor_type && !is_plaits_own(writer.topic))
      topics.insert(writer.topic);
  }
  return {topics.begin(), topics.end()};
}

}  // namespace plait::live
