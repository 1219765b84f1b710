#include "tools/rig_check/refined_rig.hpp"

#include <fmt/format.h>

#include "plait/rig_file.hpp"
#include "tools/rig_check/finding.hpp"

namespace plait::rig_check {

std::string refined_rig_to_yaml(const Rig& given, const Rig& refined) {
  std::string heading =
      "# A run's last estimates, which nothing has checked. `plait calibrate` gives each value a verdict and a σ.\n";
  for (const Sensor& sensor : refined.sensors) {
    if (sensor.type != kLidar && sensor.type != kCamera) continue;
    const Pose& before = given.sensors.at(sensor.index).T_imu_sensor;
    const double degrees = degrees_between(sensor.T_imu_sensor.R, before.R);
    const double millimetres = 1e3 * (sensor.T_imu_sensor.p - before.p).norm();
    const bool still = degrees < 1e-6 && millimetres < 1e-6;
    heading += fmt::format("# {}: its mounting {}.\n", sensor.name,
                           still ? "never moved" : fmt::format("moved by {:.2f}° and {:.0f} mm", degrees, millimetres));
  }
  return heading + rig_to_yaml(refined);
}

}  // namespace plait::rig_check
