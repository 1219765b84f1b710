#include "plait/plugin.hpp"
#include "plait/support/calibration/gated_calibration.hpp"
#include "plait/support/inertial/strapdown.hpp"

namespace plait::imu_scale {

/// The errors of the IMU's scales, and of the angles between its axes.
class ImuScale final : public GatedCalibration {
 public:
  ImuScale() : GatedCalibration(kImu) {}

  void declare(Declaration& declaration) override {
    GatedCalibration::declare(declaration);
    declaration.parameter("sigma", sigma_, "The share by which each may be off.").between(0, 0.2);
  }

  void refine(const State& last, Rig& rig) const override {
    // Each column of a matrix is a reading, which the block corrects like any other.
    Sensor& imu = rig.sensors[sensor().index];
    for (int column = 0; column < 3; ++column) {
      const ImuSample reading{0, imu.gyroscope_matrix.col(column), imu.accelerometer_matrix.col(column)};
      const ImuSample corrected = inertial::scaled({&reading, 1}, last, sensor()).front();
      imu.gyroscope_matrix.col(column) = corrected.angular_rate;
      imu.accelerometer_matrix.col(column) = corrected.specific_force;
    }
  }

 private:
  BlockId add_block(Setup& setup) override {
    const VecX zero = VecX::Zero(inertial::kScaleSize);
    const VecX sigma = zero.array() + sensor().sigma("scale", sigma_);
    return setup.add_calibration(sensor(), inertial::kScale, {"scale", zero, sigma, zero});
  }

  double sigma_ = 0.004;
};

}  // namespace plait::imu_scale

PLAIT_PLUGIN(plait::imu_scale::ImuScale, "imu_scale", "Estimates the errors of the IMU's scales and axes.")
