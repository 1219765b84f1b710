#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "plait/installation.hpp"
#include "plait/testkit/checks.hpp"
#include "plait/testkit/trial.hpp"

namespace plait::testkit {
namespace {

Rig rig_with_wheels() {
  Rig rig = small_rig();
  Sensor wheels;
  wheels.name = "wheels";
  wheels.type = "wheel_odometry";
  wheels.T_imu_sensor = {from_angles(0.1, -0.2, 1.3), {-0.8, 0.3, -0.5}};
  rig.add(wheels);
  return rig;
}

Measurement& add_wheels(Fixture& fixture) {
  return static_cast<Measurement&>(
      fixture.add(std::unique_ptr<Node>(load_plugin("wheel_odometry").create()), "wheels"));
}

/// The true velocity, in the fields below `path`.
void feed_twist(Fixture& fixture, const std::string& path) {
  const Stamp stamp = fixture.frame().end - from_seconds(0.04);
  const auto at = [&](double later) { return fixture.true_pose("wheels", stamp + from_seconds(later)); };
  const Vec3 v = at(0).R.transpose() * (at(1e-4).p - at(-1e-4).p) / 2e-4;
  fixture.feed("wheels", Record{stamp, "a/Twist", {{path + ".x", v.x()}, {path + ".y", v.y()}, {path + ".z", v.z()}}});
}

TEST(WheelOdometry, ReadsEveryTwistMessageAndHasTheRightJacobians) {
  for (const std::string path : {"twist.twist.linear", "twist.linear", "linear"}) {
    Fixture fixture(rig_with_wheels());
    Measurement& wheels = add_wheels(fixture);
    fixture.add_time_offset("wheels");
    fixture.add_mounting("wheels");
    fixture.next_frame();
    feed_twist(fixture, path);
    EXPECT_EQ(check_forms(fixture.estimate(), wheels), Problems{}) << path;
    EXPECT_EQ(reported(fixture.run_frame(), "wheels.used"), 3) << path;
  }
}

TEST(WheelOdometry, KeepsTheRulesOfAMeasurement) {
  const auto feed = [](Fixture& fixture) { feed_twist(fixture, "linear"); };
  EXPECT_EQ(check_measurement({.add = add_wheels, .feed = feed, .rig = rig_with_wheels()}), Problems{});
}

TEST(WheelOdometry, NamesAMessageThatIsNoTwist) {
  Fixture fixture(rig_with_wheels());
  add_wheels(fixture);
  fixture.next_frame();
  feed_twist(fixture, "position");
  EXPECT_THAT([&] { fixture.run_frame(); }, testing::ThrowsMessage<std::exception>(testing::HasSubstr("a/Twist")));
}

/// A trolley with no camera, whose wheels report 3% too much.
Scenario trolley() {
  Scenario scenario = scenario_of("corridor");
  scenario.cameras.clear();
  scenario.lidars[0].points = 4000;
  scenario.sway = 0;
  scenario.wheels.emplace().scale = 1.03;
  return scenario;
}

TEST(WheelOdometry, HoldsADarkCorridorToHalfAPercentThroughSlip) {
  Scenario scenario = trolley();
  scenario.length = 80;
  scenario.wheels->slips = {{15, 16}, {28, 30}};
  const Simulation simulation(scenario);
  const std::vector<Message> messages = record(simulation);
  for (const std::string name : {"default", "sa-livo", "sequential"}) {
    Pipeline pipeline = Pipeline::load(name);
    pipeline.set("fusion.noise_margin=5").with("wheels");
    if (name == "default") pipeline.set("intensity.enabled=false");  // It would hold the corridor by itself.
    const Trial trial = run_trial(pipeline, simulation, messages);
    const FrameResult& first = trial.frames.front();
    const FrameResult& last = trial.frames.back();
    const double length = (simulation.truth(last.stamp).pose.p - simulation.truth(first.stamp).pose.p).norm();
    const double error = (last.navigation.pose.p - first.navigation.pose.p).norm() - length;
    fmt::print("{}: {:.3f} m off after {:.0f} m, scale {:.4f}\n", name, error, length, reported(last, "wheels.scale"));
    EXPECT_LT(std::abs(error), 0.005 * length);
    EXPECT_NEAR(reported(last, "wheels.scale"), 1.03, 0.005);
  }
}

TEST(WheelOdometry, TimeOffsetWorksOnItUnchanged) {
  Scenario scenario = trolley();
  scenario.surge = 0.4;
  scenario.wheels->time_offset = 0.03;
  Pipeline pipeline = Pipeline::load("default");
  pipeline.with("wheels").set("wheel_offset.plugin=time_offset").set("wheel_offset.sensor=wheels");
  const FrameResult last = run_trial(pipeline, Simulation(scenario)).frames.back();
  const double offset = reported(last, "wheel_offset.offset");
  const double sigma = reported(last, "wheel_offset.offset_sigma");
  fmt::print("{:.1f} ± {:.1f} ms\n", 1e3 * offset, 1e3 * sigma);
  EXPECT_NEAR(offset, 0.03, 3 * sigma);
  EXPECT_LT(sigma, 0.003);
}

}  // namespace
}  // namespace plait::testkit
