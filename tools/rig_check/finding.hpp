#pragma once

#include <string>

#include "plait/rig.hpp"

namespace plait::rig_check {

/// A time offset from here up, in seconds, is a fault: it is well beyond what online estimation reaches.
inline constexpr double kLargeOffset = 0.08;

/// Opens a warning that names a fault without proof.
inline constexpr const char* kLikely = "This is likely, but not certain. ";

/// What a check has to say about one sensor.
struct Finding {
  enum class Level { kFine, kUnchecked, kWarning, kFault };

  Level level = Level::kFine;
  std::string sensor;
  std::string text;  ///< Whole sentences.
  std::string fix;   ///< The keys to put in the rig file, as YAML under `sensors:`. It may be empty.
};

/// The text, and the fix indented below it.
std::string describe(const Finding& finding);

/// The lines of a fix that give a sensor a mounting, a time offset, or both. What equals the sensor's own is left out.
std::string fix_for(const Sensor& sensor, const Pose& T_imu_sensor, double extra_offset);

/// As in "120 ms late".
std::string describe_delay(double delay);

double degrees_between(const Mat3& a, const Mat3& b);

}  // namespace plait::rig_check
