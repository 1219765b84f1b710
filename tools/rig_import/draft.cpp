#include "tools/rig_import/draft.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <utility>

namespace plait::rig_import {
namespace {

/// What speaks for two entries being one sensor, the best reason first.
enum class Kinship { kTopic, kName, kType, kNone };

Kinship kinship_of(const Sensor& a, const Sensor& b) {
  if (a.type != b.type) return Kinship::kNone;
  if (a.type == kImu) return Kinship::kTopic;
  if (a.topic.empty() || b.topic.empty()) return a.name == b.name ? Kinship::kName : Kinship::kType;
  return same_stream(a.topic, b.topic) ? Kinship::kTopic : Kinship::kNone;
}

/// For each sensor of `added`, the one of `draft` that it is, if any. Two sensors of one file are never the same.
std::vector<std::optional<std::size_t>> pair_up(Draft& draft, const Draft& added) {
  std::vector<std::optional<std::size_t>> partners(added.sensors.size());
  std::vector<bool> taken(draft.sensors.size());
  for (const Kinship kinship : {Kinship::kTopic, Kinship::kName, Kinship::kType}) {
    for (std::size_t a = 0; a < partners.size(); ++a) {
      const Sensor& sensor = added.sensors[a].sensor;
      for (std::size_t i = 0; i < taken.size() && !partners[a]; ++i) {
        const Sensor& known = draft.sensors[i].sensor;
        if (taken[i] || kinship_of(known, sensor) != kinship) continue;
        partners[a] = i;
        taken[i] = true;
        const auto is_rival = [&](const DraftSensor& other) { return other.sensor.type == sensor.type; };
        const auto entries =
            std::ranges::count_if(draft.sensors, is_rival) + std::ranges::count_if(added.sensors, is_rival);
        if (kinship != Kinship::kType || entries == 2) continue;
        draft.notes.push_back(
            fmt::format("`{}` and `{}` are taken for one sensor, by their order alone. If they are not, give each its "
                        "topic (`rostopic` in a Kalibr file).",
                        known.name, sensor.name));
      }
    }
  }
  return partners;
}

/// Places each camera that a chain joins to one that is placed, in either direction.
void follow_chains(std::vector<DraftSensor>& sensors) {
  for (bool placed = true; std::exchange(placed, false);) {
    for (DraftSensor& draft : sensors) {
      if (!draft.chain) continue;
      const DraftSensor::Chain& chain = *draft.chain;
      DraftSensor& other = sensors.at(chain.other);
      if (draft.knows(Part::kMounting) == other.knows(Part::kMounting)) continue;
      if (other.knows(Part::kMounting)) {
        draft.set_mounting(other.sensor.T_imu_sensor * chain.T_other_sensor, chain.origin);
      } else {
        other.set_mounting(draft.sensor.T_imu_sensor * chain.T_other_sensor.inverse(), chain.origin);
      }
      placed = true;
    }
  }
  for (DraftSensor& draft : sensors) draft.chain.reset();
}

}  // namespace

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
  if (other.sensor.readout != 0) sensor.readout = other.sensor.readout;
  if (!other.sensor.gyroscope_matrix.isIdentity(0)) sensor.gyroscope_matrix = other.sensor.gyroscope_matrix;
  if (!other.sensor.accelerometer_matrix.isIdentity(0)) sensor.accelerometer_matrix = other.sensor.accelerometer_matrix;
  // A σ is of the value that came with it.
  if (!other.sensor.sigmas.empty() || other.knows(Part::kMounting) || other.knows(Part::kLens))
    sensor.sigmas = other.sensor.sigmas;
  for (const auto& [key, hint] : other.sensor.hints) sensor.hints[key] = hint;
  for (const auto& [part, origin] : other.origins) origins[part] = origin;
}

bool same_word(const std::string& a, const char* b) { return ::strcasecmp(a.c_str(), b) == 0; }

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
  const std::vector<std::optional<std::size_t>> partners = pair_up(*this, other);
  std::vector<std::size_t> places;
  for (const DraftSensor& added : other.sensors) {
    const std::size_t i = places.emplace_back(partners[places.size()].value_or(sensors.size()));
    if (i == sensors.size()) {
      add(added);
      continue;
    }
    const std::string topic = sensors[i].sensor.topic;
    sensors[i].take_parts(added);
    if (same_stream(topic, sensors[i].sensor.topic)) {
      sensors[i].sensor.topic = topic;
    } else if (!topic.empty()) {
      notes.push_back(fmt::format("The files name two IMUs, {} and {}. A rig has one: every mounting must refer to it.",
                                  topic, added.sensor.topic));
    }
  }
  for (std::size_t a = 0; a < places.size(); ++a) {
    if (const auto& chain = other.sensors[a].chain) {
      sensors[places[a]].chain = {places[chain->other], chain->T_other_sensor, chain->origin};
    }
  }
  without_imu = without_imu || other.without_imu;
  if (other.forward) forward = other.forward;
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
}

void Draft::complete() {
  follow_chains(sensors);
  const auto type_of = [](const DraftSensor& draft) { return std::string_view(draft.sensor.type); };
  for (const std::string_view type : {kLidar, kImu}) {
    const bool needed = type != kImu || !without_imu;
    if (needed && std::ranges::find(sensors, type, type_of) == sensors.end()) add({std::string(type), type, ""});
    std::stable_partition(sensors.begin(), sensors.end(),
                          [&](const DraftSensor& draft) { return type_of(draft) == type; });
  }
}

}  // namespace plait::rig_import
