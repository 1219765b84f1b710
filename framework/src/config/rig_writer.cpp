#include <fmt/format.h>

#include "config/rig_keys.hpp"
#include "plait/rig_file.hpp"

namespace plait {
namespace {

std::string vector_to_yaml(const Vec3& vector) { return yaml_list({vector.data(), 3}); }

std::string mounting_to_yaml(const Pose& T) {
  std::string yaml = "    T_imu_sensor:\n";
  for (int row = 0; row < 3; ++row) {
    yaml += fmt::format("      - {}\n", yaml_list(std::array{T.R(row, 0), T.R(row, 1), T.R(row, 2), T.p(row)}));
  }
  return yaml + "      - [0, 0, 0, 1]\n";
}

std::string imu_to_yaml(const Sensor& sensor) {
  std::string yaml;
  for (const auto& [key, member] : kNoiseKeys)
    yaml += fmt::format("    {}: {}\n", key, yaml_number(sensor.noise.*member));
  for (const auto& [key, member] : kMatrixKeys) {
    const Mat3& matrix = sensor.*member;
    if (matrix.isIdentity(0)) continue;
    yaml += fmt::format("    {}:\n", key);
    for (int row = 0; row < 3; ++row) yaml += fmt::format("      - {}\n", vector_to_yaml(matrix.row(row)));
  }
  if (sensor.acceleration_unit)
    yaml += fmt::format("    acceleration_unit: {}\n", yaml_number(*sensor.acceleration_unit));
  if (sensor.angular_rate_unit)
    yaml += fmt::format("    angular_rate_unit: {}\n", yaml_number(*sensor.angular_rate_unit));
  return yaml;
}

std::string camera_to_yaml(const Camera& camera) {
  const Camera::Calibration& calibration = camera.calibration();
  // In the order of Camera::Model, each with its number of coefficients.
  constexpr std::array<std::pair<std::string_view, std::size_t>, 5> kModels{
      {{"radtan", 5}, {"equidistant", 4}, {"rational", 8}, {"double_sphere", 2}, {"eucm", 2}}};
  const auto [model, count] = kModels.at(static_cast<std::size_t>(calibration.model));
  std::vector<double> coefficients(calibration.distortion.begin(), calibration.distortion.end());
  coefficients.insert(coefficients.end(), calibration.divisor.begin(), calibration.divisor.end());
  coefficients.resize(count == 5 && coefficients[4] == 0 ? 4 : count);
  return fmt::format(
      "    resolution: [{}, {}]\n    intrinsics: {}\n    distortion_model: {}\n    distortion_coeffs: {}\n",
      calibration.width, calibration.height, yaml_list(calibration.intrinsics), model, yaml_list(coefficients));
}

std::string sensor_to_yaml(const Sensor& sensor) {
  std::string yaml = fmt::format("  {}:\n    type: {}\n", yaml_text(sensor.name), yaml_text(sensor.type));
  if (!sensor.topic.empty()) yaml += fmt::format("    topic: {}\n", yaml_text(sensor.topic));
  yaml += sensor.type == kImu ? imu_to_yaml(sensor) : mounting_to_yaml(sensor.T_imu_sensor);
  if (sensor.time_offset != 0) yaml += fmt::format("    time_offset: {}\n", yaml_number(sensor.time_offset));
  if (sensor.crop_box) {
    yaml += fmt::format("    crop_box: {{min: {}, max: {}}}\n", vector_to_yaml(sensor.crop_box->min),
                        vector_to_yaml(sensor.crop_box->max));
  }
  if (const auto& camera = sensor.recorded_camera ? sensor.recorded_camera : sensor.camera) {
    yaml += camera_to_yaml(*camera);
  }
  if (sensor.recorded_camera && sensor.shrink != 1) yaml += fmt::format("    shrink: {}\n", sensor.shrink);
  if (!sensor.mask_file.empty()) yaml += fmt::format("    mask: {}\n", yaml_text(sensor.mask_file));
  if (sensor.readout != 0) yaml += fmt::format("    readout: {}\n", yaml_number(sensor.readout));
  if (!sensor.sigmas.empty()) yaml += "    sigma:\n";
  for (const auto& [key, value] : sensor.sigmas) yaml += fmt::format("      {}: {}\n", key, yaml_number(value));
  if (!sensor.hints.empty()) yaml += "    hints:\n";
  for (const auto& [key, value] : sensor.hints) yaml += fmt::format("      {}: {}\n", yaml_text(key), yaml_text(value));
  return yaml;
}

}  // namespace

std::string rig_to_yaml(const Rig& rig) {
  std::string yaml = rig.forward ? fmt::format("forward: {}\n", vector_to_yaml(*rig.forward)) : "";
  yaml += "sensors:\n";
  for (const Sensor& sensor : rig.sensors) yaml += sensor_to_yaml(sensor);
  return yaml;
}

}  // namespace plait
