#include "plugins/sources/ros_streams/split_imu.hpp"

#include <algorithm>

#include "plugins/sources/described_rig/content.hpp"
#include "plugins/sources/ros_streams/channels.hpp"

namespace plait::ros_streams {
namespace {

using sources::ImuHalf;
using sources::kForce;
using sources::kRate;

constexpr std::size_t kMostWaiting = 4096;
constexpr double kLongestForceGap = 0.1;  ///< Seconds. Across more, the IMU counts as silent.

/// It has no fields if it cannot be read.
Record first_record_on(sources::Container& recording, std::size_t channel) {
  Sensor reader;
  reader.type = "record";
  try {
    ros_messages::Decoder decoder(reader, type_of(recording.channels()[channel]));
    select_channel(recording, channel);
    const std::optional<sources::Packet> packet = recording.next();
    const std::optional<Message> message = packet ? decoder.decode(packet->data, packet->recorded) : std::nullopt;
    return message ? *std::get<std::shared_ptr<const Record>>(message->data) : Record();
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

std::optional<SplitImu> find_halves(sources::Container& recording, std::size_t channel) {
  const std::vector<sources::Channel>& channels = recording.channels();
  const Record own = first_record_on(recording, channel);
  // A gyroscope that reads zero may be at rest. An accelerometer never does.
  const bool lacks_force = ImuHalf(own, kForce).zero;
  if (!lacks_force && !ImuHalf(own, kRate).zero) return std::nullopt;

  // Of several, the one whose topic has the longest start in common with this one's.
  std::optional<std::size_t> partner;
  std::ptrdiff_t most_shared = -1;
  for (std::size_t other = 0; other < channels.size(); ++other) {
    if (other == channel || ros_messages::sensor_type_of(channels[other].type) != kImu) continue;
    const Record first = first_record_on(recording, other);
    const bool fits = ImuHalf(first, kForce).zero ? !lacks_force : lacks_force && ImuHalf(first, kRate).zero;
    const std::string& topic = channels[other].topic;
    const std::ptrdiff_t shared = std::ranges::mismatch(topic, channels[channel].topic).in1 - topic.begin();
    if (!fits || shared <= most_shared) continue;
    partner = other;
    most_shared = shared;
  }
  if (partner) return lacks_force ? SplitImu{channel, *partner} : SplitImu{*partner, channel};
  if (!ImuHalf(own, lacks_force ? kForce : kRate).marked) return std::nullopt;
  throw InputError(fmt::format(
      "its messages are marked as having no {}, and no other topic holds that half. Record both halves of the IMU, or "
      "delete it from the rig",
      lacks_force ? "acceleration" : "angular rate"));
}

void ImuJoiner::add_rate(const ImuSample& sample) {
  if (rates_.size() == kMostWaiting) rates_.pop_front();
  rates_.push_back(sample);
}

void ImuJoiner::add_force(const ImuSample& sample) {
  if (forces_.size() == kMostWaiting) forces_.pop_front();
  forces_.push_back(sample);
}

std::optional<ImuSample> ImuJoiner::take() {
  while (!rates_.empty()) {
    ImuSample sample = rates_.front();
    const auto seconds_to = [&](const ImuSample& force) { return to_seconds(force.stamp - sample.stamp); };
    const auto is_past = [&] { return forces_[1].stamp < sample.stamp || forces_[1].stamp < forces_[0].stamp; };
    // A stray stamp far ahead must not use up the accelerometer's samples.
    const bool stray = rates_.size() > 1 && rates_[1].stamp < sample.stamp;
    while (!stray && forces_.size() > 1 && is_past()) forces_.pop_front();
    if (!stray && forces_.size() < 2) break;
    rates_.pop_front();
    if (stray) continue;
    const double before = seconds_to(forces_[0]);
    const double after = seconds_to(forces_[1]);
    if (before > 0 || after - before > kLongestForceGap) continue;
    const double share = after > before ? before / (before - after) : 0;
    sample.specific_force = (1 - share) * forces_[0].specific_force + share * forces_[1].specific_force;
    return sample;
  }
  return std::nullopt;
}

}  // namespace plait::ros_streams
