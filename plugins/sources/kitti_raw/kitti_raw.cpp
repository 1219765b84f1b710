#include <fmt/format.h>

#include <algorithm>

#include "drive.hpp"
#include "plait/plugin.hpp"
#include "plugins/sources/decoding/file.hpp"
#include "plugins/sources/decoding/image_decoder.hpp"
#include "plugins/sources/decoding/timeline.hpp"

namespace plait::kitti_raw {

class KittiRaw final : public Source {
 public:
  bool recognises(const std::filesystem::path& recording) const override { return !drives_at(recording).empty(); }

  void open(const std::filesystem::path& recording) override {
    const std::vector<std::filesystem::path> drives = drives_at(recording);
    if (drives.size() != 1) {
      throw InputError(
          fmt::format("{} holds {} KITTI drives; name one drive's folder", recording.string(), drives.size()));
    }
    drive_ = drives.front();
    folders_ = read_folders(drive_);
  }

  std::vector<Topic> topics() override {
    std::vector<Topic> topics;
    for (const Folder& folder : folders_) topics.push_back(folder.topic);
    return topics;
  }

  std::optional<Rig> rig() override { return read_rig(drive_, folders_); }

  void select(const Rig& rig, const Selection& selection) override {
    sources::Interval whole;
    for (const Folder& folder : folders_) {
      if (!folder.items.empty()) whole.include({folder.topic.first, folder.topic.last});
    }
    const sources::Interval selected = sources::selected_part(whole, selection, drive_);
    streams_.clear();
    queue_.clear();
    damage_.clear();
    read_ = 0;
    for (const int index : selection.sensors) {
      streams_.push_back(start_stream(rig.sensors.at(static_cast<std::size_t>(index)), selection.colour));
      for (const Folder::Item& item : streams_.back().folder->items) {
        if (selected.holds(item.end)) queue_.emplace_back(streams_.size() - 1, &item);
      }
    }
    std::ranges::stable_sort(queue_, {}, [](const auto& entry) { return entry.second->end; });
  }

  std::optional<Message> next() override {
    while (read_ < queue_.size()) {
      const auto [stream, item] = queue_[read_++];
      try {
        return read(streams_[stream], *item);
      } catch (const InputError& error) {
        damage_.emplace_back(error.what());
      }
    }
    return std::nullopt;
  }

  double progress() const override {
    return queue_.empty() ? 0 : static_cast<double>(read_) / static_cast<double>(queue_.size());
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    for (const Stream& stream : streams_) {
      const std::string& name = stream.sensor->name;
      if (stream.sensor->type == kLidar) {
        notes.push_back(name + ": point times are derived from their azimuth, between each sweep's start and end.");
      }
      if (stream.folder->absent > 0)
        notes.push_back(fmt::format("{}: {} frame(s) lack a time or a file.", name, stream.folder->absent));
    }
    if (!damage_.empty())
      notes.push_back(fmt::format("{} damaged file(s) were skipped, first {}.", damage_.size(), damage_.front()));
    return notes;
  }

 private:
  struct Stream {
    const Sensor* sensor;
    const Folder* folder;
    std::optional<sources::ImageDecoder> images;
  };

  const Folder& folder_for(const Sensor& sensor) const {
    std::vector<std::string> fitting;
    for (const Folder& folder : folders_) {
      if (folder.topic.sensor_type != sensor.type || folder.items.empty()) continue;
      if (folder.topic.name == sensor.topic) return folder;
      fitting.push_back(folder.topic.name);
    }
    throw InputError(fmt::format("{} has no data for sensor `{}` in a folder `{}`; its {} folders are: [{}]",
                                 drive_.string(), sensor.name, sensor.topic, sensor.type, fmt::join(fitting, ", ")));
  }

  Stream start_stream(const Sensor& sensor, bool colour) const {
    Stream stream{&sensor, &folder_for(sensor), std::nullopt};
    sources::Hints hints(sensor);
    if (sensor.type == kCamera) stream.images.emplace(sensor, hints, colour);
    hints.refuse_others();
    read(stream, stream.folder->items.front());
    if (stream.images) stream.images->check_resolution();
    return stream;
  }

  static Message read(Stream& stream, const Folder::Item& item) {
    const int index = stream.sensor->index;
    try {
      if (stream.sensor->type == kImu) return {index, read_oxts(item)};
      if (!stream.images) return {index, std::make_shared<Scan>(read_sweep(item))};
      sources::File file(item.file);
      auto image = std::make_shared<Image>(stream.images->from_file(file.view(0, file.size())));
      image->stamp = item.end;
      return {index, std::move(image)};
    } catch (const sources::Damage& damage) {
      throw InputError(fmt::format("{}: {}", item.file.string(), damage.what()));
    }
  }

  std::filesystem::path drive_;
  std::vector<Folder> folders_;
  std::vector<Stream> streams_;
  std::vector<std::pair<std::size_t, const Folder::Item*>>
      queue_;  ///< Streams and their items, in the order of arrival.
  std::size_t read_ = 0;
  std::vector<std::string> damage_;
};

}  // namespace plait::kitti_raw

PLAIT_PLUGIN(plait::kitti_raw::KittiRaw, "kitti_raw",
             "Reads a drive of KITTI's raw data, with its calibration as the rig")
