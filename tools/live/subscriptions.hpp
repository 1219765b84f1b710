#pragma once

#include <map>
#include <utility>

#include "tools/live/recent.hpp"

namespace plait::live {

/// Keeps a reader on each wanted topic, with a QoS that its writers of the moment can serve.
class Subscriptions {
 public:
  using Wanted = std::function<bool(const Endpoint&)>;

  /// `network` and `recent`, which numbers the channels, outlive it.
  Subscriptions(Network& network, Recent& recent, std::shared_ptr<Inbox> inbox)
      : network_(&network), recent_(&recent), inbox_(std::move(inbox)) {}

  /// Looks at the graph. A reader stays when its writer goes, so a driver that restarts is heard at once.
  void update(const Wanted& wanted);
  /// Listens for as long as this lives, whether or not there is a writer yet. Returns the channel.
  std::size_t listen_to(const Endpoint& endpoint);
  void clear();

  /// Seconds since it last came upon a new topic.
  double settled_for() const { return seconds_since(last_news_); }
  /// As a clause: why nothing may be arriving on a topic.
  std::string explain_silence(const std::string& topic) const;
  /// The topics that somebody publishes for a type of sensor.
  std::vector<std::string> topics_for(std::string_view sensor_type) const;

 private:
  struct Topic {
    Endpoint endpoint;
    /// By whether it is reliable, and latched. It is null if the middleware refused.
    std::map<std::pair<bool, bool>, std::unique_ptr<Reader>> readers{};
    std::string refusal{};
  };

  std::unique_ptr<Reader> subscribe(const Endpoint& endpoint);
  void match(Topic& topic);

  Network* network_;
  Recent* recent_;
  std::shared_ptr<Inbox> inbox_;
  std::vector<Endpoint> writers_;
  std::map<std::string, Topic> topics_;
  std::vector<std::unique_ptr<Reader>> standing_;
  Clock::time_point last_news_ = Clock::now();
};

}  // namespace plait::live
