#include "stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "plugins/sources/ros_messages/definition.hpp"

namespace plait::ros_recording {
namespace {

using namespace sources;

constexpr std::size_t kMessagesToStudy = 5;
constexpr std::size_t kImagesToStudy = 2;
constexpr std::size_t kMessagesToTry = 200;
constexpr double kLongestDelay = 5;       ///< Seconds. No driver or network holds a message for longer.
constexpr double kLongestImuDelay = 0.2;  ///< Seconds. Beyond it the IMU and the recorder have different clocks.

std::string_view without_slash(std::string_view topic) { return topic.substr(topic.starts_with('/') ? 1 : 0); }

std::size_t channel_for(const std::vector<Channel>& channels, const Sensor& sensor) {
  auto found = std::ranges::find(channels, sensor.topic, &Channel::topic);
  if (found == channels.end()) {
    found = std::ranges::find(channels, without_slash(sensor.topic),
                              [](const Channel& channel) { return without_slash(channel.topic); });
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

WireFormat format_of(const Channel& channel) {
  if (channel.encoding == "ros1") return WireFormat::kRos1;
  if (channel.encoding == "cdr") return WireFormat::kCdr;
  throw InputError(fmt::format("its messages are encoded as `{}`, and only ros1 and cdr are read", channel.encoding));
}

std::string in_words(double seconds) {
  constexpr double kDay = 86400;
  if (seconds > 365.25 * kDay) return fmt::format("{:.1f} years", seconds / (365.25 * kDay));
  if (seconds > kDay) return fmt::format("{:.1f} days", seconds / kDay);
  return seconds > 3600 ? fmt::format("{:.1f} hours", seconds / 3600) : fmt::format("{:.1f} s", seconds);
}

}  // namespace

Stream::Stream(Container& recording, const Sensor& sensor, bool colour)
    : recording_(&recording),
      sensor_(&sensor),
      channel_(channel_for(recording.channels(), sensor)),
      format_(format_of(recording.channels()[channel_])) {
  const Channel& channel = recording.channels()[channel_];
  Hints hints(sensor);
  on_recorder_clock_ = hints.choice("clock", {"header", "recorder"}) == 1;
  keep_every_ = static_cast<std::size_t>(hints.number("keep_every", 1, 1000).value_or(1));
  decoder_ = make_decoder(sensor, hints, channel.type, channel.definition, format_, colour);
  hints.refuse_others();
}

bool Stream::study(const Packet& packet, const Stream* imu) {
  Wire header(packet.data, format_);
  const Stamp stamp = decoder_->stamp_of(header);
  const Timing timing{to_seconds(on_recorder_clock_ ? packet.recorded : stamp) - sensor_->time_offset,
                      to_seconds(packet.recorded)};
  // A tool that writes a recording from files gives each message its stamp as its arrival, which tells nothing.
  std::optional<Stamp> age;
  if (stamp != packet.recorded && !on_recorder_clock_) {
    const double imu_delay = imu != nullptr && !imu->timings_.empty() ? imu->typical_timing().delay() : 0;
    const double seconds = timing.delay() - (imu_delay >= 0 && imu_delay < kLongestImuDelay ? 0 : imu_delay);
    if (std::abs(seconds) < kLongestDelay) age = from_seconds(seconds);
  }
  Wire wire(packet.data, format_);
  if (!decoder_->study(wire, age)) return false;
  const bool is_record = sensor_->type != kImu && sensor_->type != kLidar && sensor_->type != kCamera;
  if (stamp != 0 || !is_record) timings_.push_back(timing);
  return true;
}

void Stream::study(const Stream* imu) {
  std::vector<bool> wanted(recording_->channels().size());
  wanted[channel_] = true;
  recording_->select(wanted, Interval::always());
  const std::size_t enough = sensor_->type == kCamera ? kImagesToStudy : kMessagesToStudy;
  std::size_t tried = 0;
  std::size_t studied = 0;
  std::vector<std::string> damage;
  for (; tried < kMessagesToTry && studied < enough && damage.size() < kMessagesToStudy; ++tried) {
    const auto packet = recording_->next();
    if (!packet) break;
    try {
      studied += study(*packet, imu) ? 1 : 0;
    } catch (const Damage& error) {
      damage.emplace_back(error.what());
    }
  }
  if (tried == 0) throw InputError(fmt::format("it has no messages. {}", fmt::join(recording_->notes(), " ")));
  if (studied == 0 && !damage.empty()) throw InputError("its first message cannot be read: " + damage.front());
  decoder_->decide();
}

Stream::Timing Stream::typical_timing() const {
  std::vector<Timing> sorted = timings_;
  std::ranges::sort(sorted, {}, &Timing::delay);
  return sorted[(sorted.size() - 1) / 2];
}

void Stream::check_clock(const Stream& imu) const {
  // A lone message may be a latched one, from long before the recording.
  if (timings_.empty() || imu.timings_.empty() || (timings_.size() == 1 && sensor_->type != kLidar)) return;
  const Timing reference = imu.typical_timing();
  const auto is_near = [&](const Timing& timing) {
    return std::abs(timing.delay() - reference.delay()) < kLongestDelay ||
           std::abs(timing.measured - reference.measured) < kLongestDelay;
  };
  if (std::ranges::any_of(timings_, is_near)) return;
  const double ahead = reference.delay() - typical_timing().delay();
  throw InputError(fmt::format(
      "its stamps are {} {} those of the IMU, so the two are on different clocks. Synchronise the sensors, or give it "
      "`time_offset: {:.3f}` in the rig (as measured from the times of arrival, so it includes its delay), or give the "
      "sensor whose clock is wrong the hint `clock: recorder`",
      in_words(std::abs(ahead)), ahead > 0 ? "ahead of" : "behind", ahead + sensor_->time_offset));
}

std::optional<Message> Stream::decode(const Packet& packet) {
  if (packets_++ % keep_every_ != 0) return std::nullopt;
  try {
    Wire wire(packet.data, format_);
    return Message{sensor_->index, decoder_->decode(wire, {packet.recorded, on_recorder_clock_})};
  } catch (const Damage& damage) {
    if (damaged_++ == 0) first_damage_ = damage.what();
    return std::nullopt;
  }
}

std::vector<std::string> Stream::notes() const {
  std::vector<std::string> notes;
  if (const auto note = decoder_->note()) notes.push_back(fmt::format("{}: {}.", sensor_->name, *note));
  if (damaged_ > 0) {
    notes.push_back(fmt::format("{}: {} damaged message(s) were skipped; in the first, {}.", sensor_->name, damaged_,
                                first_damage_));
  }
  return notes;
}

}  // namespace plait::ros_recording
