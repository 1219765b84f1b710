#include "tools/live/recent.hpp"

#include <algorithm>
#include <utility>

#include "plugins/sources/ros_streams/stream.hpp"

namespace plait::live {
namespace {

constexpr double kRecentSeconds = 6;
constexpr std::size_t kRecentBytes = std::size_t{512} << 20;
constexpr std::size_t kMostStaticTfs = 1000;
constexpr std::ptrdiff_t kToStudy = 5;  ///< As many as are studied in a recording.

}  // namespace

bool is_static_tf(std::string_view topic, std::string_view type) {
  return topic.ends_with("tf_static") && type.ends_with("/TFMessage");
}

bool is_lasting(std::string_view topic, std::string_view type) {
  return is_static_tf(topic, type) || type.ends_with("/CameraInfo");
}

std::size_t Recent::channel_of(const Endpoint& endpoint) {
  if (const std::optional<std::size_t> known = find(endpoint.topic)) return *known;
  add_channel({endpoint.topic, endpoint.type, "cdr", ""});
  return channels().size() - 1;
}

std::optional<std::size_t> Recent::find(std::string_view topic) const {
  for (std::size_t channel = 0; channel < channels().size(); ++channel) {
    if (ros_streams::is_same_topic(channels()[channel].topic, topic)) return channel;
  }
  return std::nullopt;
}

void Recent::add(Parcel parcel) {
  widen_interval({parcel.arrival, parcel.arrival});
  parcels_.push_back(std::move(parcel));
}

void Recent::prune() {
  std::vector<std::size_t> later(channels().size());
  std::size_t bytes = 0;
  set_interval({});
  for (std::deque<Parcel> all = std::exchange(parcels_, {}); !all.empty(); all.pop_back()) {
    Parcel& parcel = all.back();
    const sources::Channel& channel = channels()[parcel.channel];
    const std::size_t lasting = is_static_tf(channel.topic, channel.type) ? kMostStaticTfs : 1;
    const bool lasts = is_lasting(channel.topic, channel.type) && later[parcel.channel]++ < lasting;
    bytes += parcel.message.bytes.size();
    if (!lasts && (bytes > kRecentBytes || seconds_since(parcel.received) > kRecentSeconds)) continue;
    widen_interval({parcel.arrival, parcel.arrival});
    parcels_.push_front(std::move(parcel));
  }
}

std::deque<Parcel> Recent::extract(const std::vector<bool>& wanted) {
  std::deque<Parcel> extracted;
  for (Parcel& parcel : std::exchange(parcels_, {})) {
    (wanted.at(parcel.channel) ? extracted : parcels_).push_back(std::move(parcel));
  }
  return extracted;
}

bool Recent::can_study(std::string_view topic) const {
  const std::optional<std::size_t> channel = find(topic);
  if (!channel) return false;
  const std::string_view sensor = ros_messages::sensor_type_of(channels()[*channel].type);
  return std::ranges::count(parcels_, *channel, &Parcel::channel) >=
         (sensor == kImu || sensor == kLidar ? kToStudy : 1);
}

void Recent::list(const Visitor& visit) {
  for (const Parcel& parcel : parcels_) visit(parcel.channel, parcel.arrival);
}

void Recent::select(const std::vector<bool>& wanted, const sources::Interval& interval) {
  wanted_ = wanted;
  selected_ = interval;
  next_ = 0;
}

std::optional<sources::Packet> Recent::next() {
  while (next_ < parcels_.size()) {
    const Parcel& parcel = parcels_[next_++];
    if (wanted_.at(parcel.channel) && selected_.holds(parcel.arrival)) return parcel.packet();
  }
  return std::nullopt;
}

}  // namespace plait::live
