#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plait/camera.hpp"
#include "plait/geometry.hpp"

namespace plait {

/// The sensor types whose messages the host decodes. Any other type's messages are Records.
inline constexpr std::string_view kImu = "imu";
inline constexpr std::string_view kLidar = "lidar";
inline constexpr std::string_view kCamera = "camera";

/// Continuous-time densities, as in Kalibr. The defaults suit a consumer MEMS unit.
struct ImuNoise {
  double gyroscope_noise_density = 5e-4;      ///< rad/s/√Hz
  double accelerometer_noise_density = 4e-3;  ///< m/s²/√Hz
  double gyroscope_random_walk = 4e-5;        ///< rad/s²/√Hz
  double accelerometer_random_walk = 8e-4;    ///< m/s³/√Hz
};

/// A box along a sensor's own axes.
struct Box {
  Vec3 min = Vec3::Zero();
  Vec3 max = Vec3::Zero();
};

struct Sensor {
  int index = 0;  ///< Its place in the rig, which messages carry.
  std::string name;
  std::string type;
  std::string topic;
  Pose T_imu_sensor;
  double time_offset = 0;  ///< Seconds: true time = stamp − time_offset.

  ImuNoise noise;                            ///< IMU.
  std::optional<double> acceleration_unit;   ///< IMU: m/s² in one reported unit; inferred when absent.
  std::optional<double> angular_rate_unit;   ///< IMU: rad/s in one reported unit; inferred when absent.
  std::optional<Box> crop_box;               ///< LiDAR: returns inside it hit the robot, and are dropped.
  std::optional<Camera> camera;              ///< Camera: the model of the images that the estimator gets.
  std::optional<Camera> recorded_camera;     ///< Camera: the model of the images as recorded, before `shrink`.
  int shrink = 1;                            ///< Camera: recorded images are this many times wider than used ones.
  std::string mask_file;                     ///< Camera: where the mask came from.
  std::map<std::string, std::string> hints;  ///< Keys that tell a source how to read this sensor.
  double readout = 0;  ///< Camera: seconds from its first row to its last. A stamp is the middle row's.
  /// How well the rig knows its values, by the keys and in the units of the rig file's `sigma`.
  std::map<std::string, double> sigmas{};

  /// IMU: these multiply its readings, to undo the errors of its scales and axes.
  Mat3 gyroscope_matrix = Mat3::Identity();
  Mat3 accelerometer_matrix = Mat3::Identity();

  double sigma(const std::string& key, double otherwise) const {
    return sigmas.contains(key) ? sigmas.at(key) : otherwise;
  }
};

/// What the hardware is. It has at most one IMU, whose frame and clock everything else refers to.
struct Rig {
  std::vector<Sensor> sensors;
  std::optional<Vec3> forward;  ///< The vehicle's direction of travel in the IMU's frame, if it is known.

  bool has_imu() const { return !of_type(kImu).empty(); }
  /// Throws InputError if there is none.
  const Sensor& imu() const;
  const Sensor* find(std::string_view name) const;
  std::vector<const Sensor*> of_type(std::string_view type) const;
  /// Appends a sensor and sets its index.
  Sensor& add(Sensor sensor);
};

}  // namespace plait
