#include "plugins/calibration/excitation/gated_calibration.hpp"

#include <fmt/format.h>

#include "plait/error.hpp"

namespace plait {

void GatedCalibration::declare(Declaration& declaration) {
  declaration.sensor("", sensor_);
  declaration.parameter("window", window_, "The motion is judged over this long.").in("s").between(0.3, 30);
  declaration
      .parameter("min_excitation", min_excitation_,
                 "The estimate is held unless the IMU's readings vary by this many times their noise.")
      .between(0, 1e9);
}

void GatedCalibration::start(Setup& setup) {
  if (sensor_->type == kImu) {
    throw InputError(fmt::format("node `{}` cannot calibrate `{}`: the IMU is the reference; name another sensor",
                                 identity().node, sensor_->name));
  }
  block_ = add_block(setup, *sensor_);
}

void GatedCalibration::prepare(Prior& prior) {
  const ImuNoise& noise = prior.estimate().rig().imu().noise;
  imu_.slide(prior.estimate().frame(), window_);
  excitation_ = excitation(imu_.angular_rate(noise), imu_.specific_force(noise));
  if (is_held()) prior.hold(block_);
}

void GatedCalibration::report(Report& report) const {
  report.add("excitation", excitation_);
  report.add("held", is_held() ? 1 : 0);
}

}  // namespace plait
