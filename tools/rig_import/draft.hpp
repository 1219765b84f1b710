#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plait/rig.hpp"

namespace plait::rig_import {

/// The parts of a sensor that may come from different files.
enum class Part { kMounting, kTimeOffset, kNoise, kResolution, kLens };

/// A sensor of which only some parts may be known.
struct DraftSensor {
  DraftSensor(std::string name, std::string_view type, std::string topic);

  Sensor sensor;                               ///< A camera's model is in `recorded_camera`.
  std::map<Part, std::string> origins;         ///< Where each known part came from, as a comment for the rig file.
  std::map<std::string, std::string> remarks;  ///< Comments, by the keys of `sigma`.

  /// A mounting on another camera. Once either camera's own is known, it gives the other's.
  struct Chain {
    std::size_t other = 0;  ///< Its place in Draft::sensors.
    Pose T_other_sensor;
    std::string origin;
  };
  std::optional<Chain> chain;
  bool topicless = false;  ///< Its recording needs no topic to find it.

  bool knows(Part part) const { return origins.contains(part); }
  void set_mounting(const Pose& T_imu_sensor, std::string origin);
  void set_time_offset(double seconds, std::string origin);
  void set_camera(const Camera::Calibration& calibration, const std::string& origin);
  /// Takes every part that `other` knows, but for its chain.
  void take_parts(const DraftSensor& other);
};

/// A camera of which only the size is known.
Camera blank_camera(int width, int height);

/// Whether two words differ in letter case at most.
bool same_word(const std::string& a, const char* b);

/// Whether two topics are one, but for outer slashes and the `/compressed` of an image transport.
bool same_stream(const std::string& a, const std::string& b);

/// What some files say about a rig.
struct Draft {
  std::vector<DraftSensor> sensors;
  std::optional<Vec3> forward;
  std::vector<std::string> notes;  ///< What was not carried over, a sentence each.
  bool without_imu = false;        ///< A whole rig or a recording has none, so none is missing.

  /// Lays another over this one. All IMUs are the same, and so are sensors of one type and topic. Where a topic is
  /// missing, they are paired by name, and then in order.
  void merge(const Draft& other);
  /// Appends a sensor, under a name that no other has.
  DraftSensor& add(DraftSensor sensor);
  /// Adds an IMU and a LiDAR if they are missing, puts the IMU first and follows the chains.
  void complete();
};

struct RigText {
  std::string yaml;
  std::vector<std::string> missing;  ///< The placeholders in it, as in "lidar.topic".
};

/// A commented rig file. Its heading says that `plait COMMAND` made it from `inputs`.
RigText write_draft(const Draft& draft, const std::vector<std::string>& inputs, std::string_view command = "rig");

}  // namespace plait::rig_import
