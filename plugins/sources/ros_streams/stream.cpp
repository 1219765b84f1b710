#include "plugins/sources/ros_streams/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "plugins/sources/ros_streams/channels.hpp"

namespace plait::ros_streams {
namespace {

using namespace sources;
using namespace ros_messages;

constexpr int kPlacesToStudy = 24;
constexpr double kLongestDelay = 5;    ///< Seconds. No driver or network holds a message for longer.
constexpr double kLongestSweep = 1.1;  ///< Seconds.

/// Whether a sensor whose messages arrive so many seconds after their stamps is on the recorder's clock.
bool shares_recorders_clock(double delay) { return delay >= 0 && delay < 0.2; }

std::string_view without_slash(std::string_view topic) { return topic.substr(topic.starts_with('/') ? 1 : 0); }

std::size_t channel_for(const std::vector<Channel>& channels, const Sensor& sensor) {
  auto found = std::ranges::find(channels, sensor.topic, &Channel::topic);
  if (found == channels.end()) {
    found =
        std::ranges::find_if(channels, [&](const Channel& other) { return is_same_topic(other.topic, sensor.topic); });
  }
  if (found != channels.end()) return static_cast<std::size_t>(found - channels.begin());

  std::vector<std::string> fitting;
  std::vector<std::string> all;
  for (const Channel& channel : channels) {
    if (sensor_type_of(channel.type) == sensor.type) fitting.push_back(channel.topic);
    if (all.size() < 30) all.push_back(fmt::format("{} ({})", channel.topic, plain_type_name(channel.type)));
  }
  if (all.empty()) throw InputError("the recording has no topics at all");
  if (fitting.empty()) throw InputError(fmt::format("there is no such topic; there are: {}", fmt::join(all, ", ")));
  throw InputError(
      fmt::format("there is no such topic; set the sensor's `topic` to one of: {}", fmt::join(fitting, ", ")));
}

void study(Container& recording, std::size_t channel, Decoder& decoder, double clock_lead) {
  select_channel(recording, channel);
  std::optional<Packet> packet = recording.next();
  if (!packet) throw InputError(fmt::format("it has no messages. {}", fmt::join(recording.notes(), " ")));
  const auto [first, last] = recording.interval();
  for (int place = 0; packet; packet = recording.next()) {
    const Decoder::Wish wish = decoder.study(packet->data, packet->recorded, clock_lead);
    if (wish == Decoder::Wish::kNext) continue;
    if (wish == Decoder::Wish::kNone || ++place == kPlacesToStudy) break;
    select_channel(recording, channel, std::max(packet->recorded + 1, first + (last - first) / kPlacesToStudy * place));
  }
  decoder.decide();
}

std::string in_words(double seconds) {
  constexpr double kDay = 86400;
  if (seconds > 365.25 * kDay) return fmt::format("{:.1f} years", seconds / (365.25 * kDay));
  if (seconds > kDay) return fmt::format("{:.1f} days", seconds / kDay);
  return seconds > 3600 ? fmt::format("{:.1f} hours", seconds / 3600) : fmt::format("{:.1f} s", seconds);
}

}  // namespace

bool is_same_topic(std::string_view a, std::string_view b) { return without_slash(a) == without_slash(b); }

Stream::Stream(Container& recording, const Sensor& sensor, bool colour, const Stream* reference) : sensor_(&sensor) {
  const std::vector<Channel>& channels = recording.channels();
  std::vector own{channel_for(channels, sensor)};
  if (const auto halves = sensor.type == kImu ? find_halves(recording, own[0]) : std::nullopt) {
    own = {halves->gyroscope, halves->accelerometer};
    joiner_ = std::make_unique<ImuJoiner>();
    joined_ = fmt::format("{}: its angular rates come from {}, and its accelerations from {}.", sensor.name,
                          channels[own[0]].topic, channels[own[1]].topic);
  }
  const bool timed = reference != nullptr && !reference->feeds_[0].decoder.timings().empty();
  const double delay = timed ? reference->typical_timing().delay() : 0;
  for (const std::size_t channel : own) {
    feeds_.push_back({channel, Decoder(sensor, type_of(channels[channel]), colour)});
    study(recording, channel, feeds_.back().decoder, shares_recorders_clock(delay) ? 0 : delay);
  }
}

void Stream::mark_channels(std::vector<bool>& wanted) const {
  for (const Feed& feed : feeds_) wanted[feed.channel] = true;
}

Stream::Timing Stream::typical_timing() const {
  std::vector<Timing> sorted = feeds_[0].decoder.timings();
  std::ranges::sort(sorted, {}, &Timing::delay);
  return sorted[(sorted.size() - 1) / 2];
}

void Stream::check_clock(const Stream& reference) const {
  const std::vector<Timing>& timings = feeds_[0].decoder.timings();
  // A lone message may be a latched one, from long before the recording.
  if (timings.empty() || reference.feeds_[0].decoder.timings().empty()) return;
  if (timings.size() == 1 && sensor_->type != kLidar) return;
  const Timing usual = reference.typical_timing();
  const auto is_near = [&](const Timing& timing) {
    // Nothing arrives before it was measured, but a recording made from files has arrivals at the stamps.
    const bool from_the_future = std::min(timing.delay(), timing.delay() - usual.delay()) < -kLongestSweep;
    return !from_the_future && (std::abs(timing.delay() - usual.delay()) < kLongestDelay ||
                                std::abs(timing.measured - usual.measured) < kLongestDelay);
  };
  if (std::ranges::any_of(timings, is_near)) return;
  const double ahead = usual.delay() - typical_timing().delay();
  throw InputError(fmt::format(
      "its stamps are {} {} those of `{}`, so the two are on different clocks. Synchronise the sensors, or give it "
      "`time_offset: {:.3f}` in the rig (as measured from the times of arrival, so it includes its delay), or give the "
      "sensor whose clock is wrong the hint `clock: recorder`",
      in_words(std::abs(ahead)), ahead > 0 ? "ahead of" : "behind", reference.sensor_->name,
      ahead + sensor_->time_offset));
}

void Stream::decode(const Packet& packet, std::deque<Message>& messages) {
  const auto feed = std::ranges::find(feeds_, packet.channel, &Feed::channel);
  if (feed == feeds_.end()) return;
  std::optional<Message> message = feed->decoder.decode(packet.data, packet.recorded);
  if (!message) return;
  if (!joiner_) return messages.push_back(std::move(*message));
  const auto& half = std::get<ImuSample>(message->data);
  feed == feeds_.begin() ? joiner_->add_rate(half) : joiner_->add_force(half);
  while (const std::optional<ImuSample> sample = joiner_->take()) messages.push_back({sensor_->index, *sample});
}

std::size_t Stream::damaged() const {
  std::size_t count = 0;
  for (const Feed& feed : feeds_) count += feed.decoder.damaged();
  return count;
}

std::vector<std::string> Stream::notes() const {
  std::vector<std::string> notes;
  if (joiner_) notes.push_back(joined_);
  for (const Feed& feed : feeds_) std::ranges::move(feed.decoder.notes(), std::back_inserter(notes));
  return notes;
}

}  // namespace plait::ros_streams
