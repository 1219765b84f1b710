#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "plait/live.hpp"
#include "plugins/sources/containers/container.hpp"

namespace plait::live {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point time) {
  return std::chrono::duration<double>(Clock::now() - time).count();
}
/// On the computer's clock, which a recorder would go by.
Stamp time_of_day();

/// A message as it arrived.
struct Parcel {
  std::size_t channel = 0;
  Serialised message;
  Stamp arrival = time_of_day();
  Clock::time_point received = Clock::now();

  sources::Packet packet() const {
    return {channel, arrival, {reinterpret_cast<const std::uint8_t*>(message.bytes.data()), message.bytes.size()}};
  }
};

/// Takes parcels from the network's threads to the session's, or hands the urgent ones over on the spot.
class Inbox {
 public:
  using Express = std::function<void(const Parcel&)>;

  /// Never waits for the session.
  void put(Parcel parcel);
  /// Nothing if none has come by then.
  std::optional<Parcel> take(Clock::time_point deadline);
  /// From now on, put() itself calls `express` for the parcels of `channels`, one at a time, after those that wait.
  /// Once this returns, the earlier function is not called again.
  void divert(std::set<std::size_t> channels, Express express);

  /// By channel: how many parcels found the inbox full.
  std::map<std::size_t, std::size_t> refused() const;

 private:
  std::mutex express_mutex_;
  std::set<std::size_t> diverted_;
  Express express_;

  mutable std::mutex mutex_;
  std::condition_variable has_parcels_;
  std::deque<Parcel> parcels_;
  std::size_t bytes_ = 0;
  std::map<std::size_t, std::size_t> refused_;
};

}  // namespace plait::live
