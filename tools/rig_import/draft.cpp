#include "tools/rig_import/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace plait::rig_import {

DraftSensor::DraftSensor(std::string name, std::string_view type, std::string topic) {
  sensor.name = std::move(name);
  sensor.type = type;
  sensor.topic = std::move(topic);
}

void DraftSensor::set_mounting(const Pose& T_imu_sensor, std::string origin) {
  sensor.T_imu_sensor = T_imu_sensor;
  origins[Part::kMounting] = std::move(origin);
}

void DraftSensor::set_time_offset(double seconds, std::string origin) {
  sensor.time_offset = seconds;
  origins[Part::kTimeOffset] = std::move(origin);
}

void DraftSensor::set_camera(const Camera::Calibration& calibration, const std::string& origin) {
  sensor.recorded_camera = Camera(calibration);
  origins[Part::kResolution] = origin;
  origins[Part::kLens] = origin;
}

void DraftSensor::take_parts(const DraftSensor& other) {
  if (!other.sensor.topic.empty()) sensor.topic = other.sensor.topic;
  if (other.knows(Part::kMounting)) sensor.T_imu_sensor = other.sensor.T_imu_sensor;
  if (other.knows(Part::kTimeOffset)) sensor.time_offset = other.sensor.time_offset;
  if (other.knows(Part::kNoise)) sensor.noise = other.sensor.noise;
  if (other.knows(Part::kResolution)) sensor.recorded_camera = other.sensor.recorded_camera;
  if (other.sensor.shrink != 1) sensor.shrink = other.sensor.shrink;
  if (other.sensor.crop_box) sensor.crop_box = other.sensor.crop_box;
  if (!other.sensor.mask_file.empty()) sensor.mask_file = other.sensor.mask_file;
  if (other.sensor.acceleration_unit) sensor.acceleration_unit = other.sensor.acceleration_unit;
  if (other.sensor.angular_rate_unit) sensor.angular_rate_unit = other.sensor.angular_rate_unit;
  if (other.chain) chain = other.chain;
  for (const auto& [key, hint] : other.sensor.hints) sensor.hints[key] = hint;
  for (const auto& [part, origin] : other.origins) origins[part] = origin;
}

bool same_stream(const std::string& a, const std::string& b) {
  const auto core = [](std::string_view topic) {
    constexpr std::string_view kCompressed = "/compressed";
    if (topic.starts_with('/')) topic.remove_prefix(1);
    if (topic.ends_with('/')) topic.remove_suffix(1);
    if (topic.ends_with(kCompressed)) topic.remove_suffix(kCompressed.size());
    return topic;
  };
  return core(a) == core(b);
}

DraftSensor& Draft::add(DraftSensor sensor) {
  const std::string stem = sensor.sensor.name;
  const auto taken = [&](const DraftSensor& other) { return other.sensor.name == sensor.sensor.name; };
  for (int number = 2; std::ranges::any_of(sensors, taken); ++number) {
    sensor.sensor.name = fmt::format("{}_{}", stem, number);
  }
  return sensors.emplace_back(std::move(sensor));
}

void Draft::merge(const Draft& other) {
  std::vector<bool> open(sensors.size(), true);  // Two sensors of one file are never the same.
  for (const DraftSensor& added : other.sensors) {
    const auto is_same = [&](const Sensor& a, const Sensor& b) {
      return a.type == b.type &&
             (a.type == kImu || a.topic.empty() || b.topic.empty() || same_stream(a.topic, b.topic));
    };
    std::size_t i = 0;
    while (i < open.size() && !(open[i] && is_same(sensors[i].sensor, added.sensor))) ++i;
    if (i == open.size()) {
      add(added);
      continue;
    }
    open[i] = false;
    const std::string topic = sensors[i].sensor.topic;
    sensors[i].take_parts(added);
    if (same_stream(topic, sensors[i].sensor.topic)) {
      sensors[i].sensor.topic = topic;
    } else if (!topic.empty()) {
      notes.push_back(fmt::format("The files name two IMUs, {} and {}. A rig has one: every mounting must refer to it.",
                                  topic, added.sensor.topic));
    }
  }
  if (other.forward) forward = other.forward;
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
}

void Draft::complete() {
  const auto type_of = [](const DraftSensor& draft) { return std::string_view(draft.sensor.type); };
  for (const std::string_view type : {kLidar, kImu}) {
    if (std::ranges::find(sensors, type, type_of) == sensors.end()) add({std::string(type), type, ""});
    std::stable_partition(sensors.begin(), sensors.end(),
                          [&](const DraftSensor& draft) { return type_of(draft) == type; });
  }
  for (DraftSensor& draft : sensors) {
    if (draft.knows(Part::kMounting) || !draft.chain) continue;
    const DraftSensor::Chain& chain = *draft.chain;
    const auto other = std::ranges::find_if(sensors, [&](const DraftSensor& candidate) {
      return candidate.knows(Part::kMounting) && same_stream(candidate.sensor.topic, chain.topic);
    });
    if (other != sensors.end()) draft.set_mounting(other->sensor.T_imu_sensor * chain.T_other_sensor, chain.origin);
  }
}

}  // namespace plait::rig_import
