#include "drive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "plugins/sources/decoding/file.hpp"
#include "plugins/sources/decoding/returns.hpp"
#include "plugins/sources/decoding/timeline.hpp"
#include "text_files.hpp"

namespace plait::kitti_raw {
namespace {

namespace fs = std::filesystem;

struct FolderKind {
  std::string_view name;
  std::string_view sensor_type;
  std::string_view extension;
};

constexpr std::array<FolderKind, 6> kKinds{{{"oxts", kImu, "txt"},
                                            {"velodyne_points", kLidar, "bin"},
                                            {"image_00", kCamera, "png"},
                                            {"image_01", kCamera, "png"},
                                            {"image_02", kCamera, "png"},
                                            {"image_03", kCamera, "png"}}};

/// The unit itself is far quieter. These cover what sampling a car's shaking ten times a second folds into the signal.
constexpr ImuNoise kNoiseAt10Hz{2.5e-3, 0.06, 1e-5, 1e-3};

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool is_drive(const fs::path& path) { return is_folder(path / "velodyne_points") || is_folder(path / "oxts"); }

Folder read_folder(const fs::path& path, const FolderKind& kind) {
  const bool sweeps = kind.sensor_type == kLidar;
  const auto ends = read_times(path / (sweeps ? "timestamps_end.txt" : "timestamps.txt"));
  const auto starts = sweeps ? read_times(path / "timestamps_start.txt") : ends;
  Folder folder;
  for (std::size_t frame = 0; frame < std::min(starts.size(), ends.size()); ++frame) {
    const fs::path file = path / "data" / fmt::format("{:010}.{}", frame, kind.extension);
    const auto [start, end] = std::pair(starts[frame], ends[frame]);
    if (start && end && *start <= *end && to_seconds(*end - *start) < 1 && fs::exists(file)) {
      folder.items.push_back({file, *start, *end});
    }
  }
  folder.absent = ends.size() - folder.items.size();
  std::ranges::stable_sort(folder.items, {}, &Folder::Item::end);

  std::vector<Stamp> times;
  for (const Folder::Item& item : folder.items) times.push_back(item.end);
  folder.topic =
      sources::topic_of(std::string(kind.name), fmt::format("kitti/{}", kind.extension), kind.sensor_type, times);
  return folder;
}

/// The files print seven digits, so their matrices are rotations only nearly.
Mat3 rotation_in(const fs::path& file, const std::string& key) {
  const Mat3 matrix = Mat3(read_entry(file, key, 9).data()).transpose();
  Mat3 rotation = Eigen::Quaterniond(matrix).normalized().toRotationMatrix();
  if (!((rotation - matrix).norm() < 1e-3))
    throw InputError(fmt::format("{}: `{}` is not a rotation matrix", file.string(), key));
  return rotation;
}

Pose pose_in(const fs::path& file) { return {rotation_in(file, "R"), Vec3(read_entry(file, "T", 3).data())}; }

/// A rectified camera's projection is K [I | t], from the rectified frame of camera 0.
void calibrate_camera(const fs::path& calibration, const Pose& T_imu_lidar, Sensor& sensor) {
  const fs::path file = calibration / "calib_cam_to_cam.txt";
  const std::string number = sensor.topic.substr(sensor.topic.size() - 2);
  const std::vector<double> size = read_entry(file, "S_rect_" + number, 2);
  const std::vector<double> p = read_entry(file, "P_rect_" + number, 12);
  if (std::min({size[0], size[1], p[0], p[5]}) < 2 || std::max(size[0], size[1]) > 1e5) {
    throw InputError(fmt::format("{}: camera {} has no usable size or focal length", file.string(), number));
  }
  sensor.camera = sensor.recorded_camera = Camera(
      {Camera::Model::kRadtan, static_cast<int>(size[0]), static_cast<int>(size[1]), {p[0], p[5], p[2], p[6]}, {}});
  const Pose T_camera_first{rotation_in(file, "R_rect_00"),
                            {(p[3] - p[2] * p[11]) / p[0], (p[7] - p[6] * p[11]) / p[5], p[11]}};
  sensor.T_imu_sensor = T_imu_lidar * (T_camera_first * pose_in(calibration / "calib_velo_to_cam.txt")).inverse();
}

}  // namespace

std::vector<fs::path> drives_at(const fs::path& path) {
  if (is_drive(path)) return {path};
  std::vector<fs::path> drives;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    if (is_drive(entry.path())) drives.push_back(entry.path());
  }
  std::ranges::sort(drives);
  return drives;
}

std::vector<Folder> read_folders(const fs::path& drive) {
  std::vector<Folder> folders;
  for (const FolderKind& kind : kKinds) {
    if (is_folder(drive / kind.name)) folders.push_back(read_folder(drive / kind.name, kind));
  }
  return folders;
}

Rig read_rig(const fs::path& drive, const std::vector<Folder>& folders) {
  constexpr std::string_view kMounting = "calib_imu_to_velo.txt";
  const fs::path calibration = fs::exists(drive / kMounting) ? drive : (fs::absolute(drive) / "..").lexically_normal();
  if (!fs::exists(calibration / kMounting)) {
    throw InputError(fmt::format("{} is missing; unpack the day's calibration archive there, or give --rig",
                                 (calibration / kMounting).string()));
  }
  const Pose T_imu_lidar = pose_in(calibration / kMounting).inverse();
  Rig rig;
  rig.forward = Vec3::UnitX();
  for (const std::string_view type : {kImu, kLidar, kCamera}) {
    const auto folder = std::ranges::find_if(
        folders, [&](const Folder& one) { return one.topic.sensor_type == type && !one.items.empty(); });
    if (folder == folders.end() && type == kCamera) continue;
    if (folder == folders.end()) {
      throw InputError(
          fmt::format("{} has no {} data; download the drive's `synced+rectified` archive", drive.string(), type));
    }
    Sensor sensor;
    sensor.name = sensor.type = type;
    sensor.topic = folder->topic.name;
    if (type == kImu) sensor.noise = kNoiseAt10Hz;
    if (type == kLidar) sensor.T_imu_sensor = T_imu_lidar;
    if (type == kCamera) calibrate_camera(calibration, T_imu_lidar, sensor);
    rig.add(std::move(sensor));
  }
  return rig;
}

ImuSample read_oxts(const Folder::Item& item) {
  constexpr std::size_t kForce = 11;
  constexpr std::size_t kRate = 17;
  const std::vector<std::string> lines = read_lines(item.file);
  const std::vector<double> values = numbers_in(lines.empty() ? "" : lines.front());
  if (values.size() < kRate + 3) throw sources::Damage("it has fewer than the 30 numbers of an OXTS reading");
  return {item.end, Vec3(&values[kRate]), Vec3(&values[kForce])};
}

Scan read_sweep(const Folder::Item& item) {
  using Values = std::array<float, 4>;
  // The LiDAR spins clockwise, and faces backwards when a sweep starts.
  constexpr float kStartAzimuth = 0.5F;
  constexpr float kFullReflectance = 255;
  sources::File file(item.file);
  if (file.size() % sizeof(Values) != 0) throw sources::Damage("it ends in the middle of a 16-byte point");
  sources::check_limit(file.size() / sizeof(Values), sources::kMaxPoints, "the cloud", "points");
  Scan scan;
  scan.stamp = item.start;
  scan.points.reserve(file.size() / sizeof(Values));
  const auto period = static_cast<float>(item.end - item.start);
  for (sources::Cursor cursor(file.view(0, file.size())); cursor.remaining() > 0;) {
    const auto [x, y, z, reflectance] = cursor.read<Values>();
    if (!sources::is_return(x, y, z) || !std::isfinite(kFullReflectance * reflectance)) continue;
    const float offset = period * sources::clockwise_turn(kStartAzimuth, {x, y, z});
    scan.points.push_back({{x, y, z}, kFullReflectance * reflectance, static_cast<std::int32_t>(offset)});
  }
  sort_by_time(scan);
  return scan;
}

}  // namespace plait::kitti_raw
