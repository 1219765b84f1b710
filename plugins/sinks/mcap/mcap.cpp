#include <optional>

#include "mcap_file.hpp"
#include "plait/plugin.hpp"
#include "plait/ros_messages.hpp"
#include "plait/sink.hpp"
#include "plugins/sinks/ros_topics/broadcast.hpp"

namespace plait::mcap {

/// Writes what `plait live` would publish, with a pose for each frame.
class Mcap final : public Sink, ros_topics::Outlet {
 public:
  void declare(Declaration& declaration) override {
    declaration.parameter("name", name_, "The file's name in the run folder, without its extension.");
    declaration.parameter("scan_points", scan_points_, "A LiDAR's frame is sampled down to this many returns.")
        .between(100, 1e7);
    declaration.parameter("map_points", map_points_, "Beyond this many points, the map forgets its oldest.")
        .between(0, 1e7);
    declaration.parameter("resolution", options_.clouds.resolution, "The map has one point in each voxel of this size.")
        .in("m")
        .between(0.005, 8);
    declaration.parameter("map_period", options_.map_period, "The time between two maps.").in("s").between(0, 1e6);
  }

  void start(Setup& setup) override {
    options_.clouds.scan_points = static_cast<std::size_t>(scan_points_);
    options_.clouds.map_points = static_cast<std::size_t>(map_points_);
    broadcast_.emplace(static_cast<Outlet&>(*this), options_);
    file_.emplace(setup.output_folder() / (name_ + ".mcap"));
    for (const ros_topics::OutputTopic& topic : ros_topics::kOutputs) {
      channels_.push_back(
          file_->add_channel(topic.name_in(""), topic.type, ros_messages::built_in_definition(topic.type)));
    }
  }

  void write(const Estimate& posterior, const FrameResult& result) override {
    broadcast_->send_state(body_state(result, posterior, {}));
    broadcast_->send_frame(result, posterior);
  }

  void close(const Correction& /*correction*/) override {
    broadcast_->send_the_rest();
    file_->close();
  }

 private:
  void send(ros_topics::Output output, Stamp stamp, std::string_view message) override {
    file_->write(channels_[output], stamp, message);
  }

  std::string name_ = "topics";
  int scan_points_ = 10'000;
  int map_points_ = 200'000;
  ros_topics::Broadcast::Options options_;

  std::optional<McapFile> file_;
  std::vector<std::uint16_t> channels_;  ///< By Output.
  std::optional<ros_topics::Broadcast> broadcast_;
};

}  // namespace plait::mcap

PLAIT_PLUGIN(plait::mcap::Mcap, "mcap",
             "Writes the topics of `plait live` to an MCAP file, for Foxglove or Lichtblick.")
