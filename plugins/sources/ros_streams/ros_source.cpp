#include "plugins/sources/ros_streams/ros_source.hpp"

#include <algorithm>
#include <iterator>

#include "plugins/sources/decoding/timeline.hpp"
#include "plugins/sources/described_rig/described_rig.hpp"

namespace plait::ros_streams {
namespace {

bool is_selected(const Sensor& sensor, const Selection& selection) {
  return std::ranges::find(selection.sensors, sensor.index) != selection.sensors.end();
}

}  // namespace

void RosSource::open(const std::filesystem::path& recording) {
  path_ = recording;
  recording_ = sources::open_recording(recording);
}

std::vector<Topic> RosSource::topics() {
  if (topics_) return *topics_;
  std::vector<std::vector<Stamp>> times(recording_->channels().size());
  recording_->list([&](std::size_t channel, Stamp recorded) { times[channel].push_back(recorded); });
  std::vector<Topic> topics;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const sources::Channel& channel = recording_->channels()[i];
    topics.push_back(sources::topic_of(channel.topic, ros_messages::plain_type_name(channel.type),
                                       ros_messages::sensor_type_of(channel.type), std::move(times[i])));
  }
  std::ranges::stable_sort(topics, {}, &Topic::name);
  return topics_.emplace(std::move(topics));
}

std::optional<Rig> RosSource::rig() {
  sources::DescribedRig described = sources::describe_rig(*this);
  streams_.clear();
  rig_notes_ = described.notes;
  return sources::complete_rig(std::move(described), path_);
}

void RosSource::select(const Rig& rig, const Selection& selection) {
  streams_.clear();
  decoded_.clear();
  const std::optional<Stream> reference = reference_stream(rig, selection);
  std::vector<bool> wanted(recording_->channels().size());
  for (const int index : selection.sensors) {
    const Sensor& sensor = rig.sensors.at(static_cast<std::size_t>(index));
    streams_.push_back(start_stream(sensor, selection, reference ? &*reference : nullptr));
    streams_.back().mark_channels(wanted);
  }
  selected_ = sources::selected_part(recording_->interval(), selection, path_);
  reached_ = selected_.first;
  recording_->select(wanted, selected_);
}

std::optional<Message> RosSource::next() {
  while (decoded_.empty()) {
    const std::optional<sources::Packet> packet = recording_->next();
    reached_ = packet ? packet->recorded : selected_.last + 1;
    if (!packet) return std::nullopt;
    // Sensors may share a topic, so every stream gets a look at every packet.
    for (Stream& stream : streams_) naming(path_, stream.sensor(), [&] { stream.decode(*packet, decoded_); });
  }
  Message message = std::move(decoded_.front());
  decoded_.pop_front();
  return message;
}

double RosSource::progress() const {
  if (selected_.empty()) return 0;
  return std::clamp(to_seconds(reached_ - selected_.first) / to_seconds(selected_.last + 1 - selected_.first), 0.0,
                    1.0);
}

std::vector<std::string> RosSource::notes() const {
  std::vector<std::string> notes = recording_->notes();
  notes.insert(notes.end(), rig_notes_.begin(), rig_notes_.end());
  for (const Stream& stream : streams_) std::ranges::move(stream.notes(), std::back_inserter(notes));
  return notes;
}

Stream RosSource::start_stream(const Sensor& sensor, const Selection& selection, const Stream* reference) {
  return naming(path_, sensor, [&] {
    if (reference != nullptr && &reference->sensor() == &sensor) reference = nullptr;
    Stream stream(*recording_, sensor, selection.colour, reference);
    if (reference != nullptr && is_selected(reference->sensor(), selection)) stream.check_clock(*reference);
    return stream;
  });
}

/// The others are judged by the clock of the IMU, selected or not, or else by that of the first LiDAR.
std::optional<Stream> RosSource::reference_stream(const Rig& rig, const Selection& selection) {
  std::vector<const Sensor*> keepers = rig.of_type(kImu);
  if (keepers.empty() && selection.sensors.size() > 1) keepers = rig.of_type(kLidar);
  try {
    if (!keepers.empty()) return start_stream(*keepers.front(), selection, nullptr);
  } catch (const InputError&) {
    // If it is selected, its turn comes to say what is wrong.
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace plait::ros_streams
