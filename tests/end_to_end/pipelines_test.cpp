// Whole pipelines against the simulator's truth, in this process.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>

#include "plait/installation.hpp"
#include "plait/parallel.hpp"
#include "plait/testkit/trial.hpp"

namespace plait::testkit {
namespace {

Scenario short_walk(double seconds = 6) {
  Scenario scenario = scenario_of("room");
  scenario.duration = seconds;
  return scenario;
}

Scenario without_camera(Scenario scenario) {
  scenario.cameras.clear();
  return scenario;
}

void expect_tracking(const Trial& trial, double max_error) {
  std::cout << describe(trial) << "\n";
  EXPECT_LT(trial.error, max_error);
  EXPECT_GT(trial.coverage, 0.95);
  EXPECT_EQ(trial.lost, 0);
  EXPECT_LT(trial.tilt, 1 * kDegree);
}

/// How many frames between two times have this status.
std::ptrdiff_t count_frames(const Trial& trial, const Span& span, Status status) {
  return std::ranges::count_if(trial.frames, [&](const FrameResult& frame) {
    return frame.stamp > stamp_at(span.from) && frame.stamp <= stamp_at(span.to) && frame.status == status;
  });
}

class PipelineTest : public testing::TestWithParam<std::string> {
 protected:
  static Trial run(const Scenario& scenario) { return run_trial(Pipeline::load(GetParam()), Simulation(scenario)); }
};

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

class EveryPipeline : public PipelineTest {};
INSTANTIATE_TEST_SUITE_P(EndToEnd, EveryPipeline, testing::ValuesIn(config_names("pipelines")), test_name);

TEST_P(EveryPipeline, FollowsAWalkRoundARoom) {
  const Trial trial = run(short_walk(8));
  expect_tracking(trial, 0.01);
  EXPECT_LE(trial.degraded, 2);
}

/// The paper's pipeline and Plait's own, which share little but the host.
class MainPipeline : public PipelineTest {};
INSTANTIATE_TEST_SUITE_P(EndToEnd, MainPipeline, testing::Values("sa-livo", "default"), test_name);

TEST_P(MainPipeline, CrossesTheCorridorsDegenerateStretch) { expect_tracking(run(scenario_of("corridor")), 0.05); }

TEST_P(MainPipeline, TakesAnImuInGOrUpsideDownAtAnyRate) {
  const ImuOptions in_g{.in_g = true};
  const ImuOptions upside_down{.R_body_imu = from_angles(180 * kDegree, 0, 1)};
  const ImuOptions slow{.rate = 10};
  const ImuOptions fast{.rate = 1000};
  for (const ImuOptions& imu : {in_g, upside_down, slow, fast}) {
    Scenario scenario = without_camera(short_walk());
    scenario.imu = imu;
    const Trial trial = run(scenario);
    expect_tracking(trial, 0.01);
    EXPECT_LT(trial.tilt, 0.5 * kDegree);
  }
}

TEST_P(MainPipeline, StartsInMotionInAnUprightWorld) {
  Scenario scenario = scenario_of("flight");
  scenario.duration = 5;
  const Simulation simulation(scenario);
  const Trial trial = run_trial(Pipeline::load(GetParam()), simulation);
  expect_tracking(trial, 0.05);
  const FrameResult& first = trial.frames.at(0);
  EXPECT_NEAR(first.navigation.velocity.norm(), simulation.truth(first.stamp).velocity.norm(), 0.2);
}

TEST_P(MainPipeline, UsesTwoCamerasAndTwoLidars) {
  Scenario scenario = short_walk();
  scenario.lidars.resize(2);
  scenario.lidars[0].outages = {{3, 6}};
  scenario.lidars[1].pattern = LidarOptions::Pattern::kDome;
  scenario.lidars[1].T_body_sensor = {from_angles(0.5, 0, 2), {-0.2, 0.1, 0}};
  scenario.cameras.resize(2);
  scenario.cameras[1].T_body_sensor = Pose{from_angles(0, 0, 2.5), Vec3::Zero()} * scenario.cameras[0].T_body_sensor;
  scenario.cameras[1].fisheye = true;
  scenario.cameras[1].field = 120 * kDegree;
  scenario.cameras[1].phase = 0.07;
  const Trial trial = run(scenario);
  expect_tracking(trial, 0.01);

  const FrameResult& frame = trial.frames.at(25);
  int sensors_in_use = 0;
  for (std::size_t i = 0; i < frame.values.size(); ++i) {
    const std::string& name = (*frame.names)[i];
    if ((name.starts_with("fusion.share.lidar") || name.starts_with("fusion.share.camera")) && frame.values[i] > 0)
      ++sensors_in_use;
  }
  EXPECT_EQ(sensors_in_use, 4);
}

TEST_P(MainPipeline, RidesOutASecondWithoutLidar) {
  Scenario scenario = without_camera(short_walk());
  scenario.lidars[0].outages = {{3, 4}};
  const Trial trial = run(scenario);
  expect_tracking(trial, 0.02);
  EXPECT_EQ(count_frames(trial, {3.1, 3.9}, Status::kGood), 0);
  EXPECT_EQ(count_frames(trial, {4.5, 5.9}, Status::kDegraded), 0);
}

TEST_P(MainPipeline, RidesOutACameraThatDiesAndReturns) {
  Scenario scenario = short_walk();
  scenario.cameras[0].outages = {{2.5, 4}};
  const Trial trial = run(scenario);
  expect_tracking(trial, 0.01);
  EXPECT_GE(count_frames(trial, {2.5, 4}, Status::kGood), 12);
  EXPECT_GT(reported(trial.frames.at(trial.frames.size() - 5), "fusion.share.camera"), 0);
}

TEST_P(MainPipeline, RidesOutAQuarterOfASecondWithoutImu) {
  Scenario scenario = without_camera(short_walk());
  scenario.imu.outages = {{3.5, 3.75}};
  const Trial trial = run(scenario);
  expect_tracking(trial, 0.01);
  EXPECT_FALSE(trial.outcome.faults.empty());
}

TEST_P(MainPipeline, StaysPutAtRest) {
  Scenario scenario = short_walk().at_rest(15);
  scenario.cameras[0].width = 160;
  scenario.cameras[0].height = 120;
  const Trial trial = run(scenario);
  expect_tracking(trial, 0.005);
  const Vec3 start = trial.frames.at(0).navigation.pose.p;
  for (const FrameResult& frame : trial.frames) ASSERT_LT((frame.navigation.pose.p - start).norm(), 0.005);
}

TEST(EndToEnd, EachOfSaLivosAblationsIsOneSettingThatChangesTheResult) {
  Scenario scenario = scenario_of("corridor");
  scenario.duration = 9;
  scenario.cameras[0].exposure_swing = 0.2;
  const Simulation simulation(scenario);
  const std::vector<Message> messages = record(simulation);
  // The published gate lies below this LiDAR's noise and never acts, so there would be nothing to take away.
  const Pipeline gated = Pipeline::load("sa-livo").set("fusion.sigma_min=100");
  const Trial whole = run_trial(gated, simulation, messages);
  expect_tracking(whole, 0.01);

  const Trial blind = run_trial(Pipeline(gated).set("camera.enabled=false"), simulation, messages);
  expect_tracking(blind, 0.03);
  EXPECT_GT(blind.error, 1.5 * whole.error);
  EXPECT_GT(blind.degraded, 4 * whole.degraded);
  // These are worth less than the spread of so short a run.
  for (const char* setting : {"brightness.enabled=false", "fusion.sigma_min=0", "camera.window=1"}) {
    SCOPED_TRACE(setting);
    const Trial ablated = run_trial(Pipeline(gated).set(setting), simulation, messages);
    expect_tracking(ablated, 0.012);
    EXPECT_NE(ablated.error, whole.error);
  }
}

TEST(EndToEnd, IntensityHoldsASmoothPipeWithNoCamera) {
  const Simulation simulation(without_camera(scenario_of("pipe")));
  const std::vector<Message> messages = record(simulation);
  const Trial with = run_trial(Pipeline::load("lio"), simulation, messages);
  expect_tracking(with, 0.05);
  const Trial without = run_trial(Pipeline::load("lio").set("intensity.enabled=false"), simulation, messages);
  EXPECT_LT(with.error, without.error / 2);
  EXPECT_GT(without.degraded, 5 * with.degraded);
}

TEST(EndToEnd, ClosedLoopsGiveTheSameBitsOnAnyNumberOfThreads) {
  Scenario scenario = without_camera(scenario_of("town"));
  scenario.lidars[0].points = 4000;
  // With a map that soon forgets, this leaves the loops some drift to correct.
  scenario.lidars[0].mounting_error.head<3>() = kDegree * Vec3(0, 1, 1);
  const Simulation simulation(scenario);
  const std::vector<Message> messages = record(simulation);
  const auto corrected_positions = [&](const Pipeline& pipeline, int threads) {
    const ThreadLimit limit(threads);
    const Trial trial = run_trial(pipeline, simulation, messages);
    EXPECT_GT(trial.outcome.correction.loops.size(), 0U);
    EXPECT_LT(trial.error, trial.odometry_error);
    std::vector<Vec3> positions;
    for (const FrameResult& frame : trial.frames) {
      positions.push_back(frame.T_map_odom * frame.navigation.pose.p);
      positions.push_back(trial.outcome.correction.apply(frame.stamp, frame.navigation.pose).p);
    }
    return positions;
  };
  for (const char* name : {"default", "spatiotemporal"}) {
    const Pipeline pipeline = Pipeline::load(name).set("map.retention=10").set("lidar.max_range=25");
    EXPECT_TRUE(corrected_positions(pipeline, 1) == corrected_positions(pipeline, 4)) << name;
  }
}

}  // namespace
}  // namespace plait::testkit
