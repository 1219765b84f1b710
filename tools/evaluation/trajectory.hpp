#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "plait/geometry.hpp"

namespace plait::evaluation {

struct Trajectory {
  std::vector<StampedPose> poses;   ///< In order of time.
  std::string name = "trajectory";  ///< For messages: its file.
  std::string format = "poses";     ///< How its columns were read.
  bool has_times = true;            ///< KITTI's files have none; their poses are then stamped 0.1 s apart.
  bool has_orientation = true;      ///< Surveyed points and prisms have none.
  std::vector<Stamp> breaks{};      ///< The poses from each of these on are not tied to those before.
  bool w_first = false;             ///< How its quaternions were read.
};

/// Reads a TUM, KITTI, EuRoC, NTU VIRAL, Newer College or HILTI file, or any table whose header names its columns.
/// Throws InputError.
Trajectory read_trajectory(const std::filesystem::path& file);

/// The poses from one moment to another, both included.
Trajectory between(Trajectory trajectory, Stamp from, Stamp to);

/// The seconds from one pose to the next that this share of the steps do not exceed.
double usual_step(const Trajectory& trajectory, double share);

/// How far the last position lies from the first, in metres.
double end_to_start(const Trajectory& trajectory);

}  // namespace plait::evaluation
