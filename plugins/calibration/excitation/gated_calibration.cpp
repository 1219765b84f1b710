#include "plugins/calibration/excitation/gated_calibration.hpp"

#include <fmt/format.h>

#include <utility>

#include "plait/error.hpp"

namespace plait {
namespace {

/// A value counts as settled once its σ is this share of the prior's.
constexpr double kSettled = 0.2;

}  // namespace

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
  excitation_ = excitation(imu_, noise);
  if (is_held()) prior.hold(block_);
  // The first scans and images are never revised, so they should enter the map under what the warm-up found.
  if (std::exchange(restarted_, false) && learnt_.size() > 0) prior.set(block_, learnt_);
}

void GatedCalibration::commit(const Estimate& posterior) {
  const BlockSpec& spec = posterior.state().layout().spec(block_);
  const VecX sigma = posterior.covariance(posterior.variable(block_)).diagonal().cwiseSqrt();
  if (learnt_.size() == 0) learnt_ = spec.prior;
  learnt_ = (sigma.array() < kSettled * spec.prior_sigma.array()).select(posterior.state().block(block_), learnt_);
}

void GatedCalibration::restart() {
  imu_.clear();
  restarted_ = true;
}

void GatedCalibration::report(Report& report) const {
  report.add("excitation", excitation_);
  report.add("held", is_held() ? 1 : 0);
}

}  // namespace plait
