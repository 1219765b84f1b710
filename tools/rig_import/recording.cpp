#include <fmt/format.h>

#include <algorithm>

#include "plait/error.hpp"
#include "plugins/sources/described_rig/described_rig.hpp"
#include "tools/inspect/probe.hpp"
#include "tools/rig_import/import.hpp"

namespace plait::rig_import {
namespace {

/// The sensors of a recording, with what its TF and CameraInfo say.
Draft draft_of_topics(const sources::DescribedRig& described) {
  Draft draft;
  draft.without_imu = described.rig.of_type(kImu).empty();
  for (const Sensor& sensor : described.rig.sensors) {
    const sources::DescribedRig::Gaps& gaps = described.gaps.at(sensor.name);
    if (gaps.repeat) continue;
    DraftSensor& added = draft.add({sensor.name, sensor.type, sensor.topic});
    added.sensor.hints = sensor.hints;
    if (sensor.index == 0 && sensor.type == kLidar) {
      added.set_mounting(Pose(), "With no IMU, this sensor's frame stands for the IMU's.");
    } else if (gaps.imu_frame) {
      added.set_mounting(
          sensor.T_imu_sensor,
          fmt::format("Assumed, since it names the IMU's own frame, {}. Correct it if it sits elsewhere.", gaps.frame));
    } else if (!gaps.extrinsic) {
      added.set_mounting(sensor.T_imu_sensor, fmt::format("From the TF of the frame {}.", gaps.frame));
    }
    if (sensor.camera) added.set_camera(sensor.camera->calibration(), "From its CameraInfo.");
  }
  return draft;
}

/// A recording that is no bag, such as a KITTI drive, has a whole rig and no TF.
Draft draft_of_recording(Source& source, const sources::DescribedRig& described) {
  Draft draft = draft_of_topics(described);
  // With no IMU, the first LiDAR is placed by definition.
  const auto is_placed = [](const DraftSensor& found) {
    return found.sensor.type != kImu && found.knows(Part::kMounting);
  };
  if (std::ranges::count_if(draft.sensors, is_placed) > (draft.without_imu ? 1 : 0)) return draft;
  if (draft.without_imu && draft.sensors.size() == 1) return draft;
  try {
    const std::optional<Rig> rig = source.rig();
    if (rig && (!draft.without_imu || rig->sensors.size() >= draft.sensors.size()))
      return draft_of(*rig, "From the recording.");
  } catch (const InputError&) {
    return draft;
  }
  return draft;
}

/// The topic of the sensor's type that has its name or, failing that, is the only one that could be meant.
const Topic* topic_for(const DraftSensor& wanted, const Draft& draft, const std::vector<Topic>& topics) {
  const Sensor& sensor = wanted.sensor;
  std::vector<const Topic*> fitting;
  for (const Topic& topic : topics) {
    if (topic.sensor_type == sensor.type && topic.name == sensor.topic) return &topic;
    if (topic.sensor_type == sensor.type) fitting.push_back(&topic);
  }
  for (const Topic* topic : fitting) {
    if (same_stream(topic->name, sensor.topic)) return topic;
  }
  const auto rivals =
      std::ranges::count(draft.sensors, sensor.type, [](const auto& other) { return other.sensor.type; });
  return fitting.size() == 1 && rivals == 1 ? fitting.front() : nullptr;
}

void settle_topics(Draft& draft, const std::vector<Topic>& topics) {
  for (DraftSensor& wanted : draft.sensors) {
    Sensor& sensor = wanted.sensor;
    if (sensor.type != kImu && sensor.type != kLidar && sensor.type != kCamera) continue;
    const Topic* const topic = topic_for(wanted, draft, topics);
    if (!sensor.topic.empty() && (topic == nullptr || !same_stream(topic->name, sensor.topic))) {
      draft.notes.push_back(fmt::format("The recording has no {} for `{}`{}.", sensor.topic, sensor.name,
                                        topic == nullptr ? "" : fmt::format("; {} is taken instead", topic->name)));
    }
    if (topic != nullptr) sensor.topic = topic->name;
  }
}

void settle_resolution(DraftSensor& camera, const Topic& topic, Source& source, std::vector<std::string>& notes) {
  const inspect::Probe first = inspect::probe(source, topic, 1);
  const auto* const image = first.first<Image>();
  if (image == nullptr) return;
  std::optional<Camera>& model = camera.sensor.recorded_camera;
  if (!model) {
    model = blank_camera(image->width, image->height);
    camera.origins[Part::kResolution] = "From its first image.";
  } else if (model->width() != image->width || model->height() != image->height) {
    notes.push_back(fmt::format("`{}` is calibrated at {}x{}, but its images are {}x{}.", camera.sensor.name,
                                model->width(), model->height(), image->width, image->height));
  }
}

/// Every topic that no sensor reads, but for those that describe the rig.
void note_unused(Draft& draft, const std::vector<Topic>& topics, const sources::DescribedRig& described) {
  std::vector<std::string> unused;
  for (const Topic& topic : topics) {
    const auto reads_it = [&](const DraftSensor& user) { return user.sensor.topic == topic.name; };
    const bool describes = topic.message_type.starts_with("tf") || topic.message_type == "sensor_msgs/CameraInfo";
    if (topic.messages == 0 || describes || std::ranges::any_of(draft.sensors, reads_it)) continue;
    const auto depth = described.depth.find(topic.name);
    unused.push_back(
        fmt::format("{} ({})", topic.name, depth == described.depth.end() ? topic.message_type : depth->second));
  }
  if (!unused.empty())
    draft.notes.push_back(fmt::format("Topics that are not in the rig: {}.", fmt::join(unused, ", ")));
}

}  // namespace

void fill_from_recording(Draft& draft, Source& source) {
  const sources::DescribedRig described = sources::describe_rig(source);
  const auto topic_of = [](const DraftSensor& sensor) -> const std::string& { return sensor.sensor.topic; };
  const auto named = [&](const std::string& topic) { return std::ranges::count(draft.sensors, topic, topic_of) > 0; };
  std::vector<Topic> topics = source.topics();
  std::erase_if(topics, [&](const Topic& topic) {
    return topic.messages == 0 || topic.sensor_type.empty() ||
           (described.depth.contains(topic.name) && !named(topic.name));
  });
  settle_topics(draft, topics);

  Draft recorded = draft_of_recording(source, described);
  const auto has_type = [&](std::string_view type) {
    return std::ranges::any_of(draft.sensors, [&](const DraftSensor& known) { return known.sensor.type == type; });
  };
  // The recording's mountings refer to the IMU that it chose, so they say nothing about another.
  const bool other_imu = has_type(kImu) && std::ranges::none_of(recorded.sensors, [&](const DraftSensor& found) {
                           return found.sensor.type == kImu && (found.topicless || named(found.sensor.topic));
                         });
  std::erase_if(recorded.sensors,
                [&](const DraftSensor& found) { return has_type(found.sensor.type) && !named(found.sensor.topic); });
  for (DraftSensor& found : recorded.sensors) {
    if (other_imu) found.origins.erase(Part::kMounting);
  }
  recorded.merge(draft);
  draft = std::move(recorded);

  for (const Topic& topic : topics) {
    const auto user = std::ranges::find(draft.sensors, topic.name, topic_of);
    if (user != draft.sensors.end() && topic.sensor_type == kCamera)
      settle_resolution(*user, topic, source, draft.notes);
  }
  note_unused(draft, source.topics(), described);
  for (const std::string_view type : {kImu, kLidar}) {
    if (std::ranges::count(topics, type, &Topic::sensor_type) == 0) {
      draft.notes.push_back(fmt::format("The recording has no {} topic that Plait can read.", type));
    }
  }
}

}  // namespace plait::rig_import
