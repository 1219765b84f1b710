// A draft is written by the host's rig writer, and then gone through key by key for comments and placeholders.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "plait/rig_file.hpp"
#include "tools/rig_import/draft.hpp"

namespace plait::rig_import {
namespace {

constexpr std::string_view kPlaceholder = "FILL_IN";

struct KeyHelp {
  std::string_view key;
  Part part;
  std::string_view meaning;
  std::string_view if_missing;  ///< Empty if the key has a default.
};

constexpr std::array kKeyHelp{
    KeyHelp{"T_imu_sensor", Part::kMounting, "Maps this sensor's points into the IMU's frame, in metres.",
            "Four rows of four numbers, or {translation: [x, y, z], quaternion_xyzw: [x, y, z, w]}."},
    KeyHelp{"time_offset", Part::kTimeOffset, "Seconds: the IMU's time is this sensor's stamp less this.", ""},
    KeyHelp{"gyroscope_noise_density", Part::kNoise, "Continuous-time densities, as in Kalibr.", ""},
    KeyHelp{"resolution", Part::kResolution, "", "[width, height]"},
    KeyHelp{"intrinsics", Part::kLens, "fx, fy, cx, cy in pixels.", "As in [520, 520, 320, 240]."},
    KeyHelp{"distortion_model", Part::kLens, "", "radtan, equidistant, rational, double_sphere, eucm or none"},
    KeyHelp{"distortion_coeffs", Part::kLens, "", "[k1, k2, p1, p2] for radtan, [k1, k2, k3, k4] for equidistant"},
};

/// File names and topics are the user's text, and must stay inside their comment.
std::string comment(std::string_view indent, std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, ' ');
  return text.empty() ? text : fmt::format("{}# {}\n", indent, text);
}

/// The sensor with stand-ins for what is unknown, and without the last digits that products of matrices leave.
Sensor writable(const DraftSensor& draft) {
  Sensor sensor = draft.sensor;
  const auto tidy = [](double value) { return std::round(value * 1e9) / 1e9 + 0.0; };
  sensor.T_imu_sensor = {sensor.T_imu_sensor.R.unaryExpr(tidy), sensor.T_imu_sensor.p.unaryExpr(tidy)};
  for (double* value : {&sensor.time_offset, &sensor.readout}) *value = tidy(*value);
  for (Mat3* matrix : {&sensor.gyroscope_matrix, &sensor.accelerometer_matrix}) *matrix = matrix->unaryExpr(tidy);
  if (sensor.type == kCamera && !sensor.recorded_camera) sensor.recorded_camera = blank_camera(16, 16);
  return sensor;
}

std::string comment_on(const KeyHelp& help, const DraftSensor& draft) {
  if (help.meaning.empty()) return "";
  const auto origin = draft.origins.find(help.part);
  const std::string_view fallback = help.part == Part::kNoise ? "These suit a consumer MEMS unit." : "";
  return comment("    ", std::string(help.meaning)) +
         comment("    ", origin == draft.origins.end() ? std::string(fallback) : origin->second);
}

std::string remark_on(const std::string& line, const DraftSensor& draft) {
  for (const auto& [key, remark] : draft.remarks) {
    if (line.starts_with(fmt::format("      {}: ", key))) return "  # " + remark;
  }
  return "";
}

std::string optional_keys(const Sensor& sensor) {
  if (sensor.type == kLidar && !sensor.crop_box) {
    return comment("    ",
                   "crop_box: {min: [-0.5, -0.5, -0.5], max: [0.5, 0.5, 0.5]}  # Drops returns from the robot.");
  }
  if (sensor.type == kCamera && sensor.mask_file.empty()) {
    return comment("    ", "mask: mask.png  # Black where the camera sees the robot.");
  }
  return "";
}

void write_sensor(const DraftSensor& draft, RigText& text) {
  const auto place = [&](std::string_view key, std::string_view hint) {
    text.yaml += fmt::format("    {}: {}  # {}\n", key, kPlaceholder, hint);
    text.missing.push_back(fmt::format("{}.{}", draft.sensor.name, key));
  };
  std::istringstream lines(rig_to_yaml({.sensors = {writable(draft)}, .forward = {}}));
  std::string line;
  std::getline(lines, line);  // `sensors:`
  for (bool replaced = false; std::getline(lines, line);) {
    if (line.starts_with("      ") && replaced) continue;
    const auto help = std::ranges::find_if(
        kKeyHelp, [&](const KeyHelp& h) { return line.starts_with(fmt::format("    {}:", h.key)); });
    if (help != kKeyHelp.end()) text.yaml += comment_on(*help, draft);
    replaced = help != kKeyHelp.end() && !help->if_missing.empty() && !draft.knows(help->part);
    if (replaced) {
      place(help->key, help->if_missing);
    } else {
      text.yaml += line + remark_on(line, draft) + "\n";
    }
    if (line.starts_with("    type:") && draft.sensor.topic.empty() && !draft.topicless) {
      place("topic", "`plait inspect RECORDING` lists the topics.");
    }
  }
  for (const auto& [key, remark] : draft.remarks) {
    if (!draft.sensor.sigmas.contains(key)) text.yaml += comment("    ", fmt::format("{}: {}", key, remark));
  }
  text.yaml += optional_keys(draft.sensor);
}

}  // namespace

Camera blank_camera(int width, int height) {
  return Camera({.width = width, .height = height, .intrinsics = {1, 1, 0, 0}});
}

RigText write_draft(const Draft& draft, const std::vector<std::string>& inputs, std::string_view command) {
  RigText text;
  text.yaml = rig_to_yaml({.sensors = {}, .forward = draft.forward});
  Rig whole;
  for (const DraftSensor& sensor : draft.sensors) {
    write_sensor(sensor, text);
    whole.add(writable(sensor));
  }
  read_rig(Yaml::parse(rig_to_yaml(whole), fmt::format("the rig from {}", fmt::join(inputs, " and "))));

  std::string heading = comment("", fmt::format("Written by `plait {}` from {}.", command, fmt::join(inputs, ", ")));
  if (!text.missing.empty()) {
    heading += comment("", fmt::format("Replace each {}, or delete a sensor that you do not need.", kPlaceholder));
    heading += comment("", "`plait calibrate RECORDING --rig FILE --out DIR` finds the mountings that are left open.");
  }
  for (const std::string& note : draft.notes) heading += comment("", note);
  text.yaml.insert(0, heading);
  return text;
}

}  // namespace plait::rig_import
