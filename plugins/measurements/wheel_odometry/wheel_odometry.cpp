#include <string>

#include "plait/autodiff.hpp"
#include "plait/error.hpp"
#include "plait/plugin.hpp"

namespace plait::wheel_odometry {
namespace {

/// From nav_msgs/Odometry or any of geometry_msgs' twists, which nest the same field to different depths.
Vec3 linear_velocity(const Record& message) {
  for (const std::string field : {"twist.twist.linear", "twist.linear", "linear"}) {
    if (message.has(field + ".x")) return message.vector(field);
  }
  throw InputError("wheel_odometry needs nav_msgs/Odometry or a geometry_msgs twist, but its sensor's topic has " +
                   message.type + "; correct the topic in the rig file");
}

}  // namespace

/// The wheels measure the velocity of the vehicle's base, up to a scale. The rig gives the base's mounting.
class WheelOdometry final : public SimpleMeasurement {
 public:
  WheelOdometry() : SimpleMeasurement("wheel_odometry") {}

  void declare(Declaration& declaration) override {
    SimpleMeasurement::declare(declaration);
    declaration.parameter("speed_sigma", speed_sigma_, "The noise of one message's forward speed.")
        .in("m/s")
        .between(1e-4, 100);
    declaration.parameter("sideways_sigma", sideways_sigma_, "How far the true sideways speed is from the reported.")
        .in("m/s")
        .between(1e-4, 1e6);
    declaration.parameter("vertical_sigma", vertical_sigma_, "How fast the base may bounce on its wheels.")
        .in("m/s")
        .between(1e-4, 1e6);
    declaration.parameter("scale_sigma", scale_sigma_, "How far the wheels' scale may be from 1 at the start.")
        .between(0, 1);
    declaration.parameter("scale_walk", scale_walk_, "How fast the scale may change.").in("1/√s").between(0, 1);
  }

  void start(Setup& setup) override { scale_ = add_value(setup, "scale", 1, scale_sigma_, scale_walk_); }

 private:
  void observe(const Record& message, const SensorState& base, Residuals& residuals) const override {
    const Vec3 measured = linear_velocity(message);
    const Dual& scale = base.block(scale_);
    // One residual each, so that a wheel that spins does not take the other two directions with it.
    residuals.add(scale * base.velocity.x() - measured.x(), speed_sigma_);
    residuals.add(scale * base.velocity.y() - measured.y(), sideways_sigma_);
    residuals.add(base.velocity.z() - measured.z(), vertical_sigma_);
  }

  double speed_sigma_ = 0.03;
  double sideways_sigma_ = 0.2;
  double vertical_sigma_ = 0.2;
  double scale_sigma_ = 0.05;
  double scale_walk_ = 2e-5;
  BlockId scale_{};
};

}  // namespace plait::wheel_odometry

PLAIT_PLUGIN(plait::wheel_odometry::WheelOdometry, "wheel_odometry",
             "The vehicle's velocity from its wheels, with an estimated scale and a gate against slip.")
