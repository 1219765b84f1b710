// Feeds Plait from a recording, as a robot's drivers would, and prints the pose of its base at the IMU's rate.
#include <iostream>
#include <plait/live_odometry.hpp>
#include <plait/output.hpp>
#include <plait/rig_file.hpp>

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: embed RECORDING RIG PIPELINE");
  const plait::Rig rig = plait::load_rig(argv[2]);
  const plait::Pipeline pipeline = plait::Pipeline::load(argv[3]);

  plait::LiveOptions options;
  options.T_imu_body.p = {0, 0, -0.3};        // The base lies 30 cm below the IMU.
  options.overflow = plait::Overflow::kWait;  // A robot, whose drivers must not wait, sets real_time.
  options.on_state = [](const plait::BodyState& state) {
    if (state.status != plait::Status::kLost) std::cout << plait::tum_line({state.stamp, state.pose});
  };
  plait::LiveOdometry odometry(pipeline, rig, options);

  plait::Selection everything;
  for (const plait::Sensor& sensor : rig.sensors) everything.sensors.push_back(sensor.index);
  const auto source = pipeline.open_source(argv[1]);
  source->select(rig, everything);
  while (auto message = source->next()) odometry.push(*message);  // Any thread may do this.

  const plait::Outcome outcome = odometry.finish();
  for (const auto& [fault, count] : outcome.faults) std::cerr << fault << ": " << count << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
