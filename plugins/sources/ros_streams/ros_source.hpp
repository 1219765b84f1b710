#pragma once

#include <deque>
#include <memory>
#include <utility>

#include "plait/source.hpp"
#include "plugins/sources/ros_streams/stream.hpp"

namespace plait::ros_streams {

/// Reads the ROS messages in a container: a recording, or what was just heard on a network.
class RosSource final : public Source {
 public:
  RosSource() = default;
  /// In place of open(). Errors call the container `name`.
  RosSource(std::shared_ptr<sources::Container> container, std::string name)
      : path_(std::move(name)), recording_(std::move(container)) {}

  bool recognises(const std::filesystem::path& recording) const override { return sources::is_recording(recording); }
  void open(const std::filesystem::path& recording) override;
  std::vector<Topic> topics() override;
  std::optional<Rig> rig() override;
  void select(const Rig& rig, const Selection& selection) override;
  std::optional<Message> next() override;
  double progress() const override;
  std::vector<std::string> notes() const override;

  /// Gives up the selected sensors' streams, to decode packets that the container will never hold.
  std::vector<Stream> take_streams() { return std::exchange(streams_, {}); }

 private:
  Stream start_stream(const Sensor& sensor, const Selection& selection, const Stream* reference);
  std::optional<Stream> reference_stream(const Rig& rig, const Selection& selection);

  std::filesystem::path path_;
  std::shared_ptr<sources::Container> recording_;
  std::optional<std::vector<Topic>> topics_;
  std::vector<std::string> rig_notes_;
  std::vector<Stream> streams_;
  std::deque<Message> decoded_;
  sources::Interval selected_;
  Stamp reached_ = 0;
};

/// Runs `work`, and names the recording and the sensor in whatever it finds wrong.
template <class Work>
std::invoke_result_t<Work> naming(const std::filesystem::path& recording, const Sensor& sensor, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(recording.string() + ": sensor `" + sensor.name + "` on " + sensor.topic + ": " + error.what());
  }
}

}  // namespace plait::ros_streams
