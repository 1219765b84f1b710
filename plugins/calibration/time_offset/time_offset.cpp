#include <algorithm>
#include <cmath>

#include "plait/plugin.hpp"
#include "plugins/calibration/excitation/gated_calibration.hpp"

namespace plait::time_offset {

/// Between samples farther apart than this, in seconds, interpolation errs by more than any offset would show.
constexpr double kSlowestImu = 0.025;

/// A random walk that is added to the rig's time offset for one sensor.
class TimeOffset final : public GatedCalibration {
 public:
  void declare(Declaration& declaration) override {
    GatedCalibration::declare(declaration);
    declaration.parameter("sigma", sigma_, "How far the offset may be from the rig's at the start.")
        .in("s")
        .between(0, 1);
    declaration.parameter("random_walk", random_walk_, "How fast the offset may drift.").in("s/√s").between(0, 0.1);
    declaration.parameter("limit", limit_, "The largest correction. Keep it within frames.max_time_offset.")
        .in("s")
        .between(1e-4, 1);
  }

  void project(State& state) const override {
    double& offset = state.block(block())[0];
    offset = std::clamp(offset, -limit_, limit_);
  }

  void commit(const Estimate& posterior) override {
    GatedCalibration::commit(posterior);
    at_limit_ = std::abs(posterior.state().block(block())[0]) >= limit_;
  }

  void report(Report& report) const override {
    GatedCalibration::report(report);
    if (at_limit_) {
      report.doubt(Status::kDegraded, "the offset is at its limit; give the sensor a nearer time_offset in the rig");
    }
  }

 private:
  BlockId add_block(Setup& setup, const Sensor& sensor) const override {
    return setup.add_time_offset(sensor,
                                 {"offset", VecX::Zero(1), VecX::Constant(1, sigma_), VecX::Constant(1, random_walk_)});
  }

  /// A shift in time looks like a shift of the world under a steady turn, and like a change of velocity under a steady
  /// acceleration. Either reading must change.
  double excitation(const ImuWindow& imu, const ImuNoise& noise) const override {
    if (imu.period() > kSlowestImu) return 0;
    return std::max(imu.angular_rate(noise).excitation()[0], imu.specific_force(noise).excitation()[0]);
  }

  double sigma_ = 0.02;
  double random_walk_ = 2e-5;
  double limit_ = 0.06;
  bool at_limit_ = false;
};

}  // namespace plait::time_offset

PLAIT_PLUGIN(plait::time_offset::TimeOffset, "time_offset",
             "Estimates a sensor's time offset against the IMU, and holds it while the motion cannot observe it.")
