#include "tools/calibrate/unknowns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "plait/support/inertial/strapdown.hpp"
#include "plait/support/vision/optics.hpp"

namespace plait::calibrate {
namespace {

constexpr double kDegrees = 180 / std::numbers::pi;
/// A position that nobody has measured may be this many times farther off.
constexpr double kUnmeasured = 3;

Eigen::Vector4d intrinsics_of(const Sensor& sensor) {
  if (!sensor.recorded_camera) return Eigen::Vector4d::Zero();
  return Eigen::Vector4d(sensor.recorded_camera->calibration().intrinsics.data());
}

void set_intrinsics(Sensor& sensor, const Eigen::Vector4d& intrinsics) {
  Camera::Calibration calibration = sensor.recorded_camera.value().calibration();
  std::copy_n(intrinsics.data(), 4, calibration.intrinsics.begin());
  const Camera recorded(calibration, sensor.recorded_camera.value().mask());
  sensor.recorded_camera = recorded;
  sensor.camera = sensor.shrink == 1 ? recorded : recorded.shrunk(sensor.shrink);
}

/// The matrix S of inertial::kScale for one of its values, which is named as in "xy".
Mat3 scale_entry(Kind kind, std::string_view name) {
  Mat3 S = Mat3::Zero();
  S(name[0] - 'x', name[1] - 'x') = 1;
  return kind == Kind::kGyroscope ? S : Mat3(S.cwiseMax(S.transpose()));
}

Mat3 Sensor::*matrix_of(Kind kind) {
  return kind == Kind::kGyroscope ? &Sensor::gyroscope_matrix : &Sensor::accelerometer_matrix;
}

std::vector<Kind> kinds_of(const Sensor& sensor, const Rig& rig) {
  using enum Kind;
  if (sensor.type == kImu) return {kGyroscope, kAccelerometer};
  if (sensor.type == kCamera) return {kRotation, kPosition, kOffset, kFocalLength, kCentre, kReadout};
  // With no IMU, the first LiDAR is the reference.
  if (sensor.type != kLidar || (!rig.has_imu() && &sensor == rig.of_type(kLidar).front())) return {};
  return {kRotation, kPosition, kOffset};
}

Unknown unknown_of(const Sensor& sensor, Kind kind, int axis, bool mounted) {
  const Traits& traits = traits_of(kind);
  const bool is_lens = traits.aspect == vision::kLens;
  const double size = is_lens ? intrinsics_of(sensor)[0] : 1;
  Unknown unknown{.sensor = sensor.index,
                  .kind = kind,
                  .axis = axis,
                  .stated = mounted || traits.aspect != kMounting,
                  .prior = size * traits.prior,
                  .useful = size * traits.useful,
                  .floor = size * traits.floor};
  if (kind == Kind::kRotation) unknown.per_block = kDegrees;
  if (kind == Kind::kFocalLength) unknown.per_block = size;
  if (kind == Kind::kCentre) unknown.per_block = sensor.shrink;
  if (kind == Kind::kPosition && !mounted) unknown.prior *= kUnmeasured;
  return unknown;
}

}  // namespace

const Traits& traits_of(Kind kind) {
  using enum Kind;
  constexpr std::string_view kTurn = "Turn the rig about all three axes, by 30° or more each way.";
  constexpr std::string_view kSwing = "Turn the rig briskly to and fro about all three axes.";
  constexpr std::string_view kLever =
      "Turn the rig briskly about the other axes: a turn hides what lies along its own.";
  constexpr std::string_view kLook = "Turn and walk the rig where the camera sees texture, near and far.";
  constexpr std::string_view kTilt = "Tilt the rig far over to each side, and turn it briskly about every axis.";
  // clang-format off
  static const std::vector<Traits> kAll{
      {kRotation, "rotation", "rotation", {"x", "y", "z"}, kMounting, 0, "°", 1, 3, 0.5, 0.02, kTurn},
      {kPosition, "position", "position", {"x", "y", "z"}, kMounting, 3, "mm", 1e3, 0.1, 0.02, 0.003, kLever},
      {kOffset, "time offset", "time_offset", {""}, kTimeOffset, 0, "ms", 1e3, 0.03, 0.005, 2e-4, kSwing},
      {kFocalLength, "focal length", "focal_length", {""}, vision::kLens, 0, "px", 1, 0.03, 0.005, 3e-4, kLook},
      {kCentre, "principal point", "principal_point", {"x", "y"}, vision::kLens, 1, "px", 1, 0.005, 0.002, 3e-4, kLook},
      {kReadout, "readout", "readout", {""}, vision::kShutter, 0, "ms", 1e3, 0.02, 0.005, 3e-4, kSwing},
      {kGyroscope, "gyroscope scale", "scale", {"xx", "xy", "xz", "yx", "yy", "yz", "zx", "zy", "zz"},
       inertial::kScale, 0, "%", 100, 0.006, 0.004, 3e-4, kTilt},
      {kAccelerometer, "accelerometer scale", "scale", {"xx", "yy", "zz", "xy", "yz", "zx"},
       inertial::kScale, 9, "%", 100, 0.006, 0.004, 3e-4, kTilt}};
  // clang-format on
  return kAll.at(static_cast<std::size_t>(kind));
}

VecX difference(Kind kind, const Sensor& a, const Sensor& b) {
  switch (kind) {
    case Kind::kRotation:
      return kDegrees * boxminus(a.T_imu_sensor, b.T_imu_sensor).head<3>();
    case Kind::kPosition:
      return a.T_imu_sensor.p - b.T_imu_sensor.p;
    case Kind::kOffset:
      return VecX::Constant(1, a.time_offset - b.time_offset);
    case Kind::kFocalLength:
      return (intrinsics_of(a) - intrinsics_of(b)).head<1>();
    case Kind::kCentre:
      return (intrinsics_of(a) - intrinsics_of(b)).tail<2>();
    case Kind::kReadout:
      return VecX::Constant(1, a.readout - b.readout);
    default:
      const Mat3 S = b.*matrix_of(kind) - a.*matrix_of(kind);
      VecX values(traits_of(kind).axes.size());
      for (int i = 0; i < values.size(); ++i) {
        const Mat3 entry = scale_entry(kind, traits_of(kind).axes[i]);
        values[i] = S.cwiseProduct(entry).sum() / entry.sum();
      }
      return values;
  }
}

void shift(Kind kind, Sensor& sensor, const VecX& change) {
  Eigen::Vector4d intrinsics = intrinsics_of(sensor);
  switch (kind) {
    case Kind::kRotation:
      sensor.T_imu_sensor.R = exp_so3(change / kDegrees) * sensor.T_imu_sensor.R;
      return;
    case Kind::kPosition:
      sensor.T_imu_sensor.p += change;
      return;
    case Kind::kOffset:
      sensor.time_offset += change[0];
      return;
    case Kind::kFocalLength:
      intrinsics.head<2>() *= 1 + change[0] / intrinsics[0];
      return set_intrinsics(sensor, intrinsics);
    case Kind::kCentre:
      intrinsics.tail<2>() += change;
      return set_intrinsics(sensor, intrinsics);
    case Kind::kReadout:
      sensor.readout += change[0];
      return;
    default:
      for (int i = 0; i < change.size(); ++i)
        sensor.*matrix_of(kind) -= change[i] * scale_entry(kind, traits_of(kind).axes[i]);
  }
}

std::string Unknown::own_key() const {
  const Traits& traits = traits_of(kind);
  return traits.aspect == kMounting ? fmt::format("{}_{}", traits.key, traits.axes[axis]) : std::string(traits.key);
}

std::optional<double> Unknown::sigma_in(const Rig& rig) const {
  const std::map<std::string, double>& sigmas = rig.sensors[sensor].sigmas;
  for (const std::string& key : {own_key(), std::string(traits_of(kind).key)}) {
    if (sigmas.contains(key)) return sigmas.at(key);
  }
  return std::nullopt;
}

Unknowns::Unknowns(const PartialRig& given) {
  for (const Sensor& sensor : given.rig.sensors) {
    for (const Kind kind : kinds_of(sensor, given.rig)) {
      for (int axis = 0; axis < std::ssize(traits_of(kind).axes); ++axis) {
        const Unknown unknown = unknown_of(sensor, kind, axis, !given.unmounted.contains(sensor.index));
        if (unknown.sigma_in(given.rig) != 0.0 || !unknown.stated) all_.push_back(unknown);
      }
    }
  }
}

std::vector<int> Unknowns::places(int sensor, Kind kind) const {
  std::vector<int> found;
  for (int i = 0; i < size(); ++i) {
    if (all_[i].sensor == sensor && all_[i].kind == kind) found.push_back(i);
  }
  return found;
}

std::vector<std::vector<int>> Unknowns::quantities() const {
  std::vector<std::vector<int>> found;
  for (int i = 0; i < size(); i = found.back().back() + 1) found.push_back(places(all_[i].sensor, all_[i].kind));
  return found;
}

VecX Unknowns::each(double Unknown::*member) const {
  VecX values(size());
  for (int i = 0; i < size(); ++i) values[i] = all_[i].*member;
  return values;
}

VecX Unknowns::minus(const Rig& a, const Rig& b) const {
  VecX change(size());
  for (int i = 0; i < size(); ++i) {
    const Unknown& one = all_[i];
    change[i] = difference(one.kind, a.sensors[one.sensor], b.sensors[one.sensor])[one.axis];
  }
  return change;
}

Rig Unknowns::plus(Rig rig, const VecX& change) const {
  for (const std::vector<int>& quantity : quantities()) {
    const Unknown& first = all_[quantity.front()];
    VecX own = VecX::Zero(std::ssize(traits_of(first.kind).axes));
    for (const int i : quantity) own[all_[i].axis] = change[i];
    shift(first.kind, rig.sensors[first.sensor], own);
  }
  return rig;
}

Rig Unknowns::with_sigmas(Rig rig, const VecX& sigmas) const {
  for (const Unknown& one : all_) rig.sensors[one.sensor].sigmas[one.own_key()] = 0;
  for (int i = 0; i < size(); ++i) {
    double& sigma = rig.sensors[all_[i].sensor].sigmas[all_[i].own_key()];
    sigma = std::max(sigma, sigmas[i]);
  }
  return rig;
}

}  // namespace plait::calibrate
