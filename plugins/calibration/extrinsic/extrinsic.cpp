#include <numbers>
#include <string>

#include "plait/plugin.hpp"
#include "plait/support/calibration/gated_calibration.hpp"

namespace plait::extrinsic {

/// A correction to the rig's T_imu_sensor for one sensor.
class Extrinsic final : public GatedCalibration {
 public:
  void declare(Declaration& declaration) override {
    GatedCalibration::declare(declaration);
    declaration.parameter("rotation_sigma", rotation_sigma_, "How far the rig's rotation may be off, about each axis.")
        .in("°")
        .between(0, 20);
    declaration.parameter("position_sigma", position_sigma_, "How far the rig's position may be off, along each axis.")
        .in("m")
        .between(0, 10);
    declaration.parameter("drift", drift_, "How fast the mounting may change, as a share of those two.")
        .in("1/√s")
        .between(0, 1);
  }

  void commit(const Estimate& posterior) override {
    constexpr double kTooFar = 5;  // In σ. A rig that claims to be better than usual gets the usual room.
    Vec6 usual;
    usual << Vec3::Constant(kDegree * rotation_sigma_), Vec3::Constant(position_sigma_);
    strayed_ = (posterior.state().block(block()).array().abs() > kTooFar * sigma_.cwiseMax(usual).array()).any();
  }

  void report(Report& report) const override {
    GatedCalibration::report(report);
    if (!strayed_) return;
    report.note(sensor().name +
                ": its mounting moved too far from the rig's to trust refined_rig.yaml; `plait calibrate` finds it and "
                "checks it.");
  }

 private:
  static constexpr double kDegree = std::numbers::pi / 180;

  Vec3 sigmas(const std::string& key, double otherwise) const {
    const double all = sensor().sigma(key, otherwise);
    return {sensor().sigma(key + "_x", all), sensor().sigma(key + "_y", all), sensor().sigma(key + "_z", all)};
  }

  BlockId add_block(Setup& setup) override {
    sigma_ << kDegree * sigmas("rotation", rotation_sigma_), sigmas("position", position_sigma_);
    if (is_reference(setup.rig())) sigma_.setZero();
    return setup.add_mounting(sensor(), {"mounting", VecX::Zero(6), sigma_, drift_ * sigma_});
  }

  double rotation_sigma_ = 2;
  double position_sigma_ = 0.03;
  double drift_ = 1e-3;

  Vec6 sigma_ = Vec6::Zero();
  bool strayed_ = false;
};

}  // namespace plait::extrinsic

PLAIT_PLUGIN(plait::extrinsic::Extrinsic, "extrinsic",
             "Refines a sensor's mounting on the IMU, and holds it while the motion cannot observe it.")
