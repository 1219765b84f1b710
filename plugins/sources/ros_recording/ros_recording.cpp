#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "plait/plugin.hpp"
#include "plait/source.hpp"
#include "plugins/sources/decoding/timeline.hpp"
#include "plugins/sources/described_rig/described_rig.hpp"
#include "plugins/sources/ros_messages/definition.hpp"
#include "stream.hpp"

namespace plait::ros_recording {

class RosRecording final : public Source {
 public:
  bool recognises(const std::filesystem::path& recording) const override { return sources::is_recording(recording); }

  void open(const std::filesystem::path& recording) override {
    path_ = recording;
    recording_ = sources::open_recording(recording);
  }

  std::vector<Topic> topics() override {
    if (topics_) return *topics_;
    std::vector<std::vector<Stamp>> times(recording_->channels().size());
    recording_->list([&](std::size_t channel, Stamp recorded) { times[channel].push_back(recorded); });
    std::vector<Topic> topics;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const sources::Channel& channel = recording_->channels()[i];
      topics.push_back(sources::topic_of(channel.topic, sources::plain_type_name(channel.type),
                                         sources::sensor_type_of(channel.type), std::move(times[i])));
    }
    std::ranges::stable_sort(topics, {}, &Topic::name);
    return topics_.emplace(std::move(topics));
  }

  std::optional<Rig> rig() override {
    sources::DescribedRig described = sources::describe_rig(*this);
    streams_.clear();
    rig_notes_ = described.notes;
    return sources::complete_rig(std::move(described), path_);
  }

  void select(const Rig& rig, const Selection& selection) override {
    streams_.clear();
    packet_.reset();
    // The IMU comes first, selected or not: its clock is what the others are judged by.
    const std::optional<Stream> imu = reference_imu(rig, selection);
    std::vector<bool> wanted(recording_->channels().size());
    for (const int index : selection.sensors) {
      const Sensor& sensor = rig.sensors.at(static_cast<std::size_t>(index));
      streams_.push_back(start_stream(sensor, selection, imu ? &*imu : nullptr));
      wanted[streams_.back().channel()] = true;
    }
    selected_ = sources::selected_part(recording_->interval(), selection, path_);
    reached_ = selected_.first;
    recording_->select(wanted, selected_);
  }

  std::optional<Message> next() override {
    for (;;) {
      // Sensors may share a topic, so every stream gets a look at every packet.
      while (packet_ && offered_ < streams_.size()) {
        Stream& stream = streams_[offered_++];
        if (stream.channel() != packet_->channel) continue;
        if (auto message = stream.decode(*packet_)) return message;
      }
      packet_ = recording_->next();
      offered_ = 0;
      reached_ = packet_ ? packet_->recorded : selected_.last + 1;
      if (!packet_) return std::nullopt;
    }
  }

  double progress() const override {
    if (selected_.empty()) return 0;
    return std::clamp(to_seconds(reached_ - selected_.first) / to_seconds(selected_.last + 1 - selected_.first), 0.0,
                      1.0);
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes = recording_->notes();
    notes.insert(notes.end(), rig_notes_.begin(), rig_notes_.end());
    for (const Stream& stream : streams_) std::ranges::move(stream.notes(), std::back_inserter(notes));
    return notes;
  }

 private:
  static bool is_selected(const Sensor& sensor, const Selection& selection) {
    return std::ranges::find(selection.sensors, sensor.index) != selection.sensors.end();
  }

  Stream start_stream(const Sensor& sensor, const Selection& selection, const Stream* imu) {
    try {
      Stream stream(*recording_, sensor, selection.colour);
      stream.study(imu);
      if (imu != nullptr && is_selected(imu->sensor(), selection)) stream.check_clock(*imu);
      return stream;
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}: sensor `{}` on {}: {}", path_.string(), sensor.name, sensor.topic, error.what()));
    }
  }

  std::optional<Stream> reference_imu(const Rig& rig, const Selection& selection) {
    const std::vector<const Sensor*> imus = rig.of_type(kImu);
    try {
      if (!imus.empty()) return start_stream(*imus.front(), selection, nullptr);
    } catch (const InputError&) {
      // If it is selected, its turn comes to say what is wrong.
      return std::nullopt;
    }
    return std::nullopt;
  }

  std::filesystem::path path_;
  std::unique_ptr<sources::Container> recording_;
  std::optional<std::vector<Topic>> topics_;
  std::vector<std::string> rig_notes_;
  std::vector<Stream> streams_;
  std::optional<sources::Packet> packet_;
  std::size_t offered_ = 0;  ///< The streams that have seen it.
  sources::Interval selected_;
  Stamp reached_ = 0;
};

}  // namespace plait::ros_recording

PLAIT_PLUGIN(plait::ros_recording::RosRecording, "ros_recording",
             "Reads ROS 1 bags and ROS 2 db3 and MCAP recordings, with no ROS installed")
