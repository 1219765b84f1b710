// `default` on rigs with flaws, in hard places, and with nothing but a LiDAR.
#include <gtest/gtest.h>

#include <iostream>

#include "plait/testkit/trial.hpp"

namespace plait::testkit {
namespace {

Trial run_default(const Simulation& simulation, const std::vector<std::string>& settings = {}) {
  Pipeline pipeline = Pipeline::load("default");
  for (const std::string& setting : settings) pipeline.set(setting);
  Trial trial = run_trial(pipeline, simulation);
  std::cout << describe(trial) << "\n";
  EXPECT_EQ(trial.lost, 0);
  EXPECT_GT(trial.coverage, 0.95);
  return trial;
}

Scenario swinging_walk() {
  Scenario scenario = scenario_of("room");
  scenario.sway = 2;
  scenario.duration = 14;
  return scenario;
}

/// How far the camera is from its true place against the LiDAR.
Vec6 camera_error(const Rig& found, const Rig& truth) {
  const auto against_lidar = [](const Rig& rig) {
    return rig.find("lidar")->T_imu_sensor.inverse() * rig.find("camera")->T_imu_sensor;
  };
  return boxminus(against_lidar(found), against_lidar(truth));
}

/// In `wood` and `lift` the pose's σ is known to be too small: see docs/performance.md.
std::vector<std::string> plain_scenes() {
  std::vector<std::string> names = scene_names();
  std::erase_if(names, [](const std::string& name) { return name == "wood" || name == "lift"; });
  return names;
}

class EveryScene : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Field, EveryScene, testing::ValuesIn(plain_scenes()),
                         [](const testing::TestParamInfo<std::string>& scene) { return scene.param; });

TEST_P(EveryScene, HasAnHonestCovarianceWithinAFactorOfThree) {
  constexpr int kSeeds = 2;
  double pose = 0;
  double velocity = 0;
  for (int seed = 11; seed < 11 + kSeeds; ++seed) {
    Scenario scenario = scenario_of(GetParam());
    scenario.seed = seed;
    const Trial trial = run_default(Simulation(scenario));
    pose += trial.pose_nees / kSeeds;
    velocity += trial.velocity_nees / kSeeds;
  }
  for (const double nees : {pose, velocity}) {
    EXPECT_GT(nees, 1.0 / 3);
    EXPECT_LT(nees, 3);
  }
}

TEST(Field, FindsTheFlawsOfARig) {
  const Simulation simulation(swinging_walk().with_flaws());
  const Trial trial = run_default(simulation);
  EXPECT_LT(trial.error, 0.005);
  const Sensor& found = *trial.outcome.rig.find("camera");
  const Sensor& truth = *simulation.true_rig().find("camera");
  EXPECT_NEAR(found.readout, simulation.scenario().cameras[0].readout, 0.001);
  EXPECT_NEAR(found.camera->focal_length() / truth.camera->focal_length(), 1, 0.0015);
  EXPECT_LT((found.camera->principal_point() - truth.camera->principal_point()).norm(), 0.5);
  EXPECT_NEAR(reported(trial.frames.back(), "camera_offset.scatter"), simulation.scenario().cameras[0].stamp_jitter,
              4e-4);
  const Vec6 error = camera_error(trial.outcome.rig, simulation.true_rig());
  EXPECT_LT(error.head<3>().norm(), 0.15 * kDegree);
  EXPECT_LT(error.tail<3>().norm(), 0.005);
}

TEST(Field, MountingsThatAreFourDegreesAndFiveCentimetresOffDoNoHarm) {
  Scenario scenario = swinging_walk();
  scenario.lidars[0].mounting_error << 4 * kDegree * Vec3(2, -1, 2) / 3, 0.05 * Vec3(-1, 2, 2) / 3;
  scenario.cameras[0].mounting_error << 4 * kDegree * Vec3(-2, 2, 1) / 3, 0.05 * Vec3(2, 2, -1) / 3;
  const Simulation simulation(scenario);
  const Trial trial = run_default(simulation);
  EXPECT_LT(trial.error, 0.01);
  EXPECT_LT(camera_error(trial.outcome.rig, simulation.true_rig()).head<3>().norm(), 0.2 * kDegree);
}

TEST(Field, HoldsInAWood) {
  Scenario scenario = scenario_of("wood");
  scenario.cameras.clear();
  EXPECT_LT(run_default(Simulation(scenario.with_flaws())).error, 0.02);
}

TEST(Field, FollowsTheBuildingInALift) {
  const Simulation simulation(scenario_of("lift"));
  for (const char* policy : {"noise_floor", "fixed_lag"}) {
    const Trial trial = run_default(simulation, {std::string("fusion.plugin=") + policy});
    EXPECT_LT(trial.error, 0.05);
    EXPECT_FALSE(trial.outcome.faults.contains("lift: " + std::string(kDeadReckoning)));
  }
}

TEST(Field, NeedsOnlyALidar) {
  Scenario scenario = scenario_of("room");
  scenario.has_imu = false;
  scenario.cameras.clear();
  EXPECT_LT(run_default(Simulation(scenario)).error, 0.01);
}

TEST(Field, TheSmootherIsNoWorseThanTheFilter) {
  Scenario scenario = scenario_of("room");
  scenario.cameras.clear();
  for (const bool has_imu : {true, false}) {
    scenario.has_imu = has_imu;
    const Simulation simulation(scenario);
    EXPECT_LT(run_default(simulation, {"fusion.plugin=fixed_lag"}).error, run_default(simulation).error);
  }
}

}  // namespace
}  // namespace plait::testkit
