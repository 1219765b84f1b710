#include "tools/rig_import/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/pipeline.hpp"
#include "plait/rig_file.hpp"

namespace plait::rig_import {
namespace {

bool is_yaml(const std::filesystem::path& file) {
  const std::string extension = file.extension();
  return (same_word(extension, ".yaml") || same_word(extension, ".yml") || same_word(extension, ".txt")) &&
         file.filename() != "metadata.yaml" && file.stem().extension() != ".sim";
}

/// JSON is YAML, once it has lost its comments.
Yaml load_json(const std::string& file) {
  std::error_code error;
  if (std::filesystem::file_size(file, error) > Yaml::kMaxBytes) return Yaml::load(file);  // It says what is wrong.
  const auto shallow = [](int depth, auto /*event*/, const auto& /*value*/) {
    return std::cmp_less(depth, Yaml::kMaxDepth);
  };
  try {
    return Yaml::argument(nlohmann::json::parse(std::ifstream(file), shallow, true, true).dump(), file, "");
  } catch (const nlohmann::json::exception& wrong) {
    throw InputError(fmt::format("{} is not JSON: {}", file, wrong.what()));
  }
}

/// Nothing if the input is to be opened as a recording.
std::optional<Draft> read_description(const std::string& input) {
  const std::string file = std::filesystem::path(input).filename();
  if (std::ranges::count(config_names("rigs"), input) > 0 && !std::filesystem::exists(input)) {
    return draft_of(load_rig(input), "From the shipped rig " + input + ".");
  }
  const bool is_json = same_word(std::filesystem::path(input).extension(), ".json");
  if (!is_json && !is_yaml(input)) return std::nullopt;
  const Yaml document = is_json ? load_json(input) : Yaml::load(input);
  if (!is_json && document.is_map() && document.find("sensors") != nullptr)
    return draft_of(read_partial_rig(document, std::filesystem::path(input).parent_path()), "From " + file + ".");
  if (std::optional<Draft> draft = read_calibration_file(document, file)) return draft;
  throw InputError(fmt::format(
      "{} is no calibration that Plait knows: it has none of `cam0`, `imu0` or `gyroscope_noise_density` (Kalibr), "
      "`lid_topic` or `cam_fx` (FAST-LIO and its kin), `pointCloudTopic` (LIO-SAM), `T_lidar_imu` or `glim_ros` "
      "(GLIM), or `sensors` (a rig)",
      input));
}

}  // namespace

Draft draft_of(const Rig& rig, const std::string& origin) {
  Draft draft{.sensors = {}, .forward = rig.forward, .notes = {}, .without_imu = rig.of_type(kImu).empty()};
  for (const Sensor& sensor : rig.sensors) {
    DraftSensor& known = draft.add({sensor.name, sensor.type, sensor.topic});
    known.sensor = sensor;
    known.topicless = sensor.topic.empty();
    known.origins = {{Part::kMounting, origin}, {Part::kTimeOffset, origin}, {Part::kNoise, origin}};
    if (const auto& camera = sensor.recorded_camera ? sensor.recorded_camera : sensor.camera) {
      known.set_camera(camera->calibration(), origin);
    }
  }
  return draft;
}

Draft draft_of(const PartialRig& partial, const std::string& origin) {
  Draft draft = draft_of(partial.rig, origin);
  for (const int index : partial.unmounted) draft.sensors[index].origins.erase(Part::kMounting);
  return draft;
}

Draft import_rig(const std::vector<std::string>& inputs) {
  Draft draft;
  std::unique_ptr<Source> source;
  for (const std::string& input : inputs) {
    if (const std::optional<Draft> described = read_description(input)) {
      draft.merge(*described);
      continue;
    }
    if (source) throw InputError(fmt::format("{} would be a second recording; give one, with any YAML files", input));
    source = open_source(input);
  }
  if (source) fill_from_recording(draft, *source);
  draft.complete();
  return draft;
}

}  // namespace plait::rig_import
