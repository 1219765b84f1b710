#include "tools/rig_check/finding.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <sstream>

namespace plait::rig_check {

std::string describe(const Finding& finding) {
  std::string text = fmt::format("{}: {}", finding.sensor, finding.text);
  if (!finding.fix.empty()) text += " In the rig file, set:";
  std::istringstream lines(finding.fix);
  for (std::string line; std::getline(lines, line);) text += "\n  " + line;
  return text;
}

std::string fix_for(const Sensor& sensor, const Pose& T_imu_sensor, double extra_offset) {
  const auto& [R, p] = T_imu_sensor;
  std::string keys;
  if (!R.isApprox(sensor.T_imu_sensor.R, 1e-6)) {
    const auto tidy = [](double value) { return std::round(value * 1e6) / 1e6 + 0.0; };
    keys += "  T_imu_sensor:\n";
    for (int row = 0; row < 3; ++row) {
      keys += fmt::format("    - [{}, {}, {}, {}]\n", tidy(R(row, 0)), tidy(R(row, 1)), tidy(R(row, 2)), tidy(p[row]));
    }
    keys += "    - [0, 0, 0, 1]\n";
  }
  if (extra_offset != 0) keys += fmt::format("  time_offset: {:.3f}\n", sensor.time_offset + extra_offset);
  return keys.empty() ? keys : fmt::format("{}:\n{}", sensor.name, keys);
}

std::string describe_delay(double delay) {
  return fmt::format("{:.0f} ms {}", 1e3 * std::abs(delay), delay < 0 ? "early" : "late");
}

double degrees_between(const Mat3& a, const Mat3& b) {
  return log_so3(a * b.transpose()).norm() * 180 / std::numbers::pi;
}

}  // namespace plait::rig_check
