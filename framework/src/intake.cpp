#include "intake.hpp"

#include <limits>
#include <utility>

namespace plait {

Intake::Intake(const Rig& rig, Output output)
    : rig_(&rig), output_(std::move(output)), latest_(rig.sensors.size(), std::numeric_limits<Stamp>::min()) {}

void Intake::push(Message message) {
  const auto index = static_cast<std::size_t>(message.sensor);
  const Sensor& sensor = rig_->sensors.at(index);
  if (message.stamp() <= latest_[index]) {
    ++faults_[sensor.name + ": stamp out of order"];
    return;
  }
  latest_[index] = message.stamp();
  if (auto* sample = std::get_if<ImuSample>(&message.data)) {
    if (acceleration_unit_ == 0) {
      acceleration_unit_ = sensor.acceleration_unit.value_or(sample->specific_force.norm() < 3 ? kStandardGravity : 1);
    }
    sample->specific_force *= acceleration_unit_;
    sample->angular_rate *= sensor.angular_rate_unit.value_or(1);
  }
  output_(std::move(message));
}

void Intake::flush() {}

}  // namespace plait
