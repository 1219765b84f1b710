#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <numbers>
#include <utility>

#include "config/names.hpp"
#include "config/pipeline_spec.hpp"
#include "config/rig_keys.hpp"
#include "config/sensor_type.hpp"
#include "plait/installation.hpp"
#include "plait/messages.hpp"
#include "plait/partial_rig.hpp"
#include "plait/rig_file.hpp"

namespace plait {
namespace {

constexpr std::size_t kMaxRigSensors = 64;
constexpr int kMaxImageSide = 16384;

double read_positive(const Yaml& value) {
  if (value.number() <= 0) value.fail(fmt::format("`{}` must be above zero", value.key()));
  return value.number();
}

double read_unit(const Yaml& value, const std::map<std::string, double>& units) {
  const auto found = units.find(lower_case(value.text()));
  if (found != units.end()) return found->second;
  if (value.text().find_first_of("0123456789.+-") == 0) return read_positive(value);
  std::vector<std::string> names;
  names.reserve(units.size());
  for (const auto& unit : units) names.push_back(unit.first);
  value.fail(fmt::format("unknown unit `{}`; {}", value.text(), suggest(value.text(), names)));
}

Mat3 read_scale_matrix(const Yaml& value) {
  if (value.items().size() != 3) value.fail(fmt::format("`{}` must be three rows of three numbers", value.key()));
  Mat3 matrix;
  for (int row = 0; row < 3; ++row) matrix.row(row) = read_vector(value.items()[row]);
  if ((matrix - Mat3::Identity()).cwiseAbs().maxCoeff() > 0.5) {
    value.fail(
        fmt::format("`{}` must be within 0.5 of the identity; units have their own keys, and the hint `axes` "
                    "swaps axes",
                    value.key()));
  }
  return matrix;
}

void read_imu(const Yaml& entry, Sensor& sensor) {
  sensor.noise = read_noise(entry);
  for (const auto& [key, member] : kMatrixKeys) {
    if (const Yaml* matrix = entry.find(key)) sensor.*member = read_scale_matrix(*matrix);
  }
  if (const Yaml* unit = entry.find("acceleration_unit")) {
    sensor.acceleration_unit = read_unit(*unit, {{"m/s^2", 1}, {"g", kStandardGravity}});
  }
  if (const Yaml* unit = entry.find("angular_rate_unit")) {
    sensor.angular_rate_unit = read_unit(*unit, {{"rad/s", 1}, {"deg/s", std::numbers::pi / 180}});
  }
  if (sensor.time_offset != 0 || !sensor.T_imu_sensor.R.isIdentity(0) || !sensor.T_imu_sensor.p.isZero(0)) {
    entry.fail("the IMU's frame and clock are the reference; give the mounting or time offset to the other sensors");
  }
}

Box read_box(const Yaml& value) {
  value.allow_only({"min", "max"});
  Box box{read_vector(value.at("min")), read_vector(value.at("max"))};
  if ((box.max - box.min).minCoeff() <= 0) value.fail("in `crop_box`, `min` must be below `max` along each axis");
  return box;
}

/// Takes the two numbers of a double sphere or of an EUCM, which `place` holds.
void set_sphere_lens(bool two_spheres, double first, double second, const Yaml& place,
                     Camera::Calibration& calibration) {
  if (two_spheres && (first <= -1 || first > 1 || second < 0 || second > 1)) {
    place.fail("a double sphere takes [xi, alpha], with xi from -1 to 1 and alpha from 0 to 1");
  }
  if (!two_spheres && (first < 0 || first > 1 || second <= 0)) {
    place.fail("an EUCM takes [alpha, beta], with alpha from 0 to 1 and beta above 0");
  }
  calibration.model = two_spheres ? Camera::Model::kDoubleSphere : Camera::Model::kEucm;
  calibration.distortion = {first, second};
}

void read_distortion(const Yaml& entry, Camera::Calibration& calibration) {
  const Yaml* const coefficients = entry.find("distortion_coeffs");
  if (coefficients == nullptr && entry.find("distortion_model") == nullptr) return;
  const Yaml& model = entry.at("distortion_model");
  const std::string name = lower_case(model.text());
  std::vector<double> values = coefficients == nullptr ? std::vector<double>() : coefficients->numbers();
  if (name == "equidistant" || name == "fisheye") {
    calibration.model = Camera::Model::kEquidistant;
    values = entry.at("distortion_coeffs").numbers(4);
  } else if (name == "radtan" || name == "plumb_bob") {
    if (values.size() != 4 && values.size() != 5) {
      entry.at("distortion_coeffs").fail("radtan takes `distortion_coeffs: [k1, k2, p1, p2]`, and k3 if you have it");
    }
  } else if (name == "rational" || name == "rational_polynomial") {
    calibration.model = Camera::Model::kRational;
    values = entry.at("distortion_coeffs").numbers(8);
    std::copy(values.begin() + 5, values.end(), calibration.divisor.begin());
    values.resize(5);
  } else if (name == "double_sphere" || name == "eucm") {
    values = entry.at("distortion_coeffs").numbers(2);
    set_sphere_lens(name != "eucm", values[0], values[1], entry.at("distortion_coeffs"), calibration);
  } else if (name == "none") {
    if (std::erase(values, 0.0); !values.empty()) model.fail("the model `none` takes no `distortion_coeffs`");
  } else {
    model.fail(fmt::format("unknown distortion model `{}`; {}", name,
                           suggest(name, {"radtan", "equidistant", "rational", "double_sphere", "eucm", "none"})));
  }
  std::ranges::copy(values, calibration.distortion.begin());
}

std::shared_ptr<const Camera::Mask> read_mask(const std::string& file, const Camera::Calibration& calibration) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_image*)> release(&png, &png_image_free);
  const auto require = [&](int succeeded) {
    if (succeeded == 0) throw InputError(fmt::format("cannot read the mask {} as PNG: {}", file, &png.message[0]));
  };
  require(png_image_begin_read_from_file(&png, file.c_str()));
  if (std::cmp_not_equal(png.width, calibration.width) || std::cmp_not_equal(png.height, calibration.height)) {
    throw InputError(fmt::format("the mask {} is {}x{}, but the camera's resolution is {}x{}", file, png.width,
                                 png.height, calibration.width, calibration.height));
  }
  png.format = PNG_FORMAT_GRAY;
  auto mask = std::make_shared<Camera::Mask>(std::size_t{png.width} * png.height);
  require(png_image_finish_read(&png, nullptr, mask->data(), 0, nullptr));
  return mask;
}

void read_camera(const Yaml& entry, const std::filesystem::path& folder, Sensor& sensor) {
  const Camera::Calibration calibration = read_calibration(entry);
  std::shared_ptr<const Camera::Mask> mask;
  if (const Yaml* file = entry.find("mask")) {
    sensor.mask_file = std::filesystem::absolute(folder / file->text()).lexically_normal();
    mask = placed_at(*file, [&] { return read_mask(sensor.mask_file, calibration); });
  }
  if (const Yaml* shrink = entry.find("shrink")) {
    sensor.shrink = shrink->integer();
    const int most = std::min({16, calibration.width, calibration.height});
    if (sensor.shrink < 1 || sensor.shrink > most) shrink->fail(fmt::format("`shrink` must be from 1 to {}", most));
  }
  if (const Yaml* readout = entry.find("readout")) {
    sensor.readout = readout->number();
    if (std::abs(sensor.readout) > 0.2) readout->fail("`readout` is in seconds, and must be within ±0.2");
  }
  const Camera recorded(calibration, mask);
  sensor.camera = sensor.shrink == 1 ? recorded : recorded.shrunk(sensor.shrink);
  sensor.recorded_camera = recorded;
}

/// With no type, the keys of every type.
std::vector<std::string> keys_of_type(std::string_view type) {
  std::vector<std::string> keys{"type", "topic", "T_imu_sensor", "T_sensor_imu", "time_offset", "hints", "sigma"};
  if (type.empty() || type == kImu) {
    for (const auto& noise : kNoiseKeys) keys.emplace_back(noise.first);
    for (const auto& matrix : kMatrixKeys) keys.emplace_back(matrix.first);
    keys.insert(keys.end(), {"acceleration_unit", "angular_rate_unit"});
  }
  if (type.empty() || type == kLidar) keys.emplace_back("crop_box");
  if (type.empty() || type == kCamera) {
    keys.insert(keys.end(), {"resolution", "intrinsics", "distortion_model", "distortion_coeffs", "shrink", "mask"});
    keys.emplace_back("readout");
  }
  return keys;
}

/// `plait rig` writes this for what a recording does not tell.
bool is_placeholder(const Yaml& value) { return value.is_scalar() && value.text() == "FILL_IN"; }

bool needs_mounting(std::string_view type) { return type == kLidar || type == kCamera; }

/// Nothing if the entry has none, or a placeholder.
std::optional<Pose> read_mounting(const Yaml& entry) {
  const Yaml* const inverse = entry.find("T_sensor_imu");
  const Yaml* const direct = entry.find("T_imu_sensor");
  if (inverse != nullptr && direct != nullptr) inverse->fail("give `T_imu_sensor` or `T_sensor_imu`, not both");
  const Yaml* const given = inverse != nullptr ? inverse : direct;
  if (given == nullptr || is_placeholder(*given)) return std::nullopt;
  return given == inverse ? read_pose(*given).inverse() : read_pose(*given);
}

void read_sigmas(const Yaml& sigmas, Sensor& sensor) {
  std::vector<std::string> keys{"rotation", "position", "time_offset"};
  for (const char* axis : {"_x", "_y", "_z"}) keys.insert(keys.end(), {keys[0] + axis, keys[1] + axis});
  if (sensor.type == kImu) keys = {"scale"};
  if (sensor.type == kCamera) keys.insert(keys.end(), {"focal_length", "principal_point", "readout"});
  sigmas.allow_only(keys);
  for (const Yaml& sigma : sigmas.entries()) {
    if (sigma.number() < 0 || sigma.number() > 100)
      sigma.fail("a `sigma` is from 0, for a value that is exact, to 100");
    sensor.sigmas[sigma.key()] = sigma.number();
  }
}

Sensor read_sensor(const Yaml& entry, const std::filesystem::path& folder) {
  Sensor sensor;
  sensor.name = entry.key();
  if (!is_plain_name(sensor.name)) {
    entry.fail(fmt::format("a sensor cannot be named `{}`; use letters, digits, `_` and `-`", sensor.name));
  }
  if (entry.find("type") == nullptr) entry.allow_only(keys_of_type(""));
  sensor.type = sensor_type(entry.at("type"));
  entry.allow_only(keys_of_type(sensor.type));

  if (const Yaml* topic = entry.find("topic")) sensor.topic = topic->text();
  sensor.T_imu_sensor = read_mounting(entry).value_or(Pose());
  if (const Yaml* offset = entry.find("time_offset")) {
    sensor.time_offset = offset->number();
    if (std::abs(sensor.time_offset) > 4e9) offset->fail("`time_offset` is in seconds, and must be within ±4e9");
  }
  if (const Yaml* hints = entry.find("hints")) {
    for (const Yaml& hint : hints->entries()) sensor.hints[hint.key()] = hint.text();
  }
  if (const Yaml* sigmas = entry.find("sigma")) read_sigmas(*sigmas, sensor);
  if (const Yaml* box = entry.find("crop_box")) sensor.crop_box = read_box(*box);
  if (sensor.type == kImu) read_imu(entry, sensor);
  if (sensor.type == kCamera) read_camera(entry, folder, sensor);
  return sensor;
}

void refuse_placeholders(const Yaml& value) {
  if (is_placeholder(value))
    value.fail(fmt::format("`{}` is a placeholder: fill it in, or delete the sensor", value.key()));
  if (value.is_scalar()) return;
  const Yaml* const type = value.is_map() ? value.find("type") : nullptr;
  const bool can_be_found = type != nullptr && type->is_scalar() && needs_mounting(lower_case(type->text()));
  for (const Yaml& child : value.is_map() ? value.entries() : value.items()) {
    const bool is_mounting = child.key() == "T_imu_sensor" || child.key() == "T_sensor_imu";
    if (!(can_be_found && is_mounting && is_placeholder(child))) refuse_placeholders(child);
  }
}

Vec3 read_direction(const Yaml& value) {
  const Vec3 direction = read_vector(value);
  if (direction.norm() < 1e-6) value.fail("`forward` is a direction, and cannot be zero");
  return std::abs(direction.norm() - 1) < kExactEnough ? direction : direction.normalized();
}

}  // namespace

std::string sensor_type(const Yaml& value) {
  const std::vector<std::string> built_in{std::string(kImu), std::string(kLidar), std::string(kCamera)};
  std::string type = lower_case(value.text());
  const std::string* const near = nearest_name(type, built_in, 1);
  if (near != nullptr && *near != type) value.fail(fmt::format("unknown type `{}`; did you mean `{}`?", type, *near));
  if (!is_plain_name(type)) value.fail("a sensor's type is one word, such as imu, lidar or camera");
  return type;
}

ImuNoise read_noise(const Yaml& entry) {
  ImuNoise noise;
  for (const auto& [key, member] : kNoiseKeys) {
    if (const Yaml* value = entry.find(key)) noise.*member = read_positive(*value);
  }
  return noise;
}

Camera::Calibration read_calibration(const Yaml& entry) {
  Camera::Calibration calibration;
  const Yaml& resolution = entry.at("resolution");
  if (const auto [low, high] = std::ranges::minmax(resolution.numbers(2)); low < 1 || high > kMaxImageSide) {
    resolution.fail(fmt::format("`resolution` is [width, height], each from 1 to {}", kMaxImageSide));
  }
  calibration.width = resolution.items()[0].integer();
  calibration.height = resolution.items()[1].integer();

  const Yaml& intrinsics = entry.at("intrinsics");
  // Kalibr names these two lenses in `camera_model`, and puts their numbers before the other intrinsics.
  const Yaml* const kalibr_model = entry.find("camera_model");
  const std::string model = kalibr_model == nullptr ? "" : lower_case(kalibr_model->text());
  const bool is_sphere = model == "ds" || model == "eucm";
  const std::vector<double> values = intrinsics.numbers(is_sphere ? 6 : 4);
  std::copy(values.end() - 4, values.end(), calibration.intrinsics.begin());
  const auto [fx, fy, cx, cy] = calibration.intrinsics;
  if (std::min(fx, fy) < 1 || std::min(cx, cy) < 0 || cx > calibration.width || cy > calibration.height) {
    intrinsics.fail(fmt::format("`intrinsics` is [fx, fy, cx, cy] in pixels, with the centre inside the {}x{} image",
                                calibration.width, calibration.height));
  }
  read_distortion(entry, calibration);
  if (!is_sphere) return calibration;
  if (calibration.distortion != Camera::Calibration().distortion) kalibr_model->fail("this model takes no distortion");
  set_sphere_lens(model == "ds", values[0], values[1], intrinsics, calibration);
  return calibration;
}

PartialRig read_partial_rig(const Yaml& document, const std::filesystem::path& folder) {
  document.allow_only({"sensors", "forward"});
  refuse_placeholders(document);
  const Yaml& sensors = document.at("sensors");
  if (sensors.entries().size() > kMaxRigSensors)
    sensors.fail(fmt::format("a rig has at most {} sensors", kMaxRigSensors));
  PartialRig partial;
  Rig& rig = partial.rig;
  for (const Yaml& entry : sensors.entries()) {
    const Sensor& sensor = rig.add(read_sensor(entry, folder));
    if (needs_mounting(sensor.type) && !read_mounting(entry)) partial.unmounted.insert(sensor.index);
    if (rig.of_type(kImu).size() > 1) entry.fail("this is a second IMU; a rig has one, so keep the better");
  }
  if (!rig.has_imu() && rig.of_type(kLidar).empty())
    sensors.fail("a rig needs an IMU or a LiDAR; add a sensor with `type: imu` or `type: lidar`");
  if (const Yaml* forward = document.find("forward")) rig.forward = read_direction(*forward);
  return partial;
}

Rig read_rig(const Yaml& document, const std::filesystem::path& folder) {
  PartialRig partial = read_partial_rig(document, folder);
  if (partial.unmounted.empty()) return std::move(partial.rig);
  const Yaml& entry = document.at("sensors").entries()[*partial.unmounted.begin()];
  const Yaml* const placeholder = entry.find("T_imu_sensor");
  (placeholder != nullptr ? *placeholder : entry)
      .fail(fmt::format("`T_imu_sensor` is {}: fill it in, or let `plait calibrate` find it",
                        placeholder != nullptr ? "a placeholder" : "missing"));
}

Rig load_rig(const std::string& name_or_file) {
  const std::filesystem::path file = find_config(name_or_file, {"rigs"});
  return read_rig(Yaml::load(file), file.parent_path());
}

}  // namespace plait
