// One thing goes wrong in a walk. `default` rides it out, and counts it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iostream>
#include <numbers>

#include "plait/testkit/random.hpp"
#include "plait/testkit/trial.hpp"

namespace plait::testkit {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Key;

class Mishap : public testing::Test {
 protected:
  static Scenario walk() {
    Scenario scenario = scenario_of("room");
    scenario.sway = 2;
    scenario.duration = 9;
    return scenario;
  }

  /// The messages of one kind from 5 s on, for some seconds.
  template <class Data>
  std::vector<Data*> during(double seconds) {
    std::vector<Data*> found;
    for (Message& message : messages) {
      const double age = seconds_at(message.stamp()) - 5;
      if (auto* data = std::get_if<Data>(&message.data); data && age >= 0 && age < seconds) found.push_back(data);
    }
    return found;
  }

  /// Changes a copy of each scan or image from 5 s on.
  template <class Reading, class Change>
  void spoil(double seconds, const Change& change) {
    for (auto* reading : during<std::shared_ptr<const Reading>>(seconds)) {
      Reading spoilt = **reading;
      change(spoilt);
      *reading = std::make_shared<const Reading>(std::move(spoilt));
    }
  }

  void expect_ridden_out(const std::string& fault, const std::string& pipeline = "default") const {
    const Trial trial = run_trial(Pipeline::load(pipeline), simulation, messages);
    std::cout << describe(trial) << "\n";
    EXPECT_LT(trial.error, 0.006);
    EXPECT_EQ(trial.frames.back().segment, 0);
    EXPECT_LT(4 * trial.degraded, std::ssize(trial.frames));
    EXPECT_THAT(trial.outcome.faults, Contains(Key(HasSubstr(fault))));
  }

  Simulation simulation{walk()};
  std::vector<Message> messages = record(simulation);
};

TEST_F(Mishap, ACameraRepeatsItsImage) {
  const Image stuck = **during<std::shared_ptr<const Image>>(1).front();
  spoil<Image>(0.6, [&](Image& image) { image.grey = stuck.grey; });
  expect_ridden_out("image repeated");
}

TEST_F(Mishap, AnImuRepeatsItsReading) {
  const auto samples = during<ImuSample>(1);
  for (ImuSample* sample : samples) *sample = {sample->stamp, samples[0]->angular_rate, samples[0]->specific_force};
  expect_ridden_out("without the IMU");
}

TEST_F(Mishap, OneSampleIsWild) {
  during<ImuSample>(1).front()->angular_rate.z() += 30;
  expect_ridden_out("spike");
}

TEST_F(Mishap, AnImuFallsSilentForTwoSeconds) {
  std::erase_if(messages, [](const Message& message) {
    return std::holds_alternative<ImuSample>(message.data) && std::abs(seconds_at(message.stamp()) - 6) < 1;
  });
  expect_ridden_out("without the IMU");
}

TEST_F(Mishap, AllSensorsPauseForUnderASecond) {
  std::erase_if(messages, [](const Message& message) { return std::abs(seconds_at(message.stamp()) - 5.35) < 0.35; });
  const Trial trial = run_trial(Pipeline::load("lio"), simulation, messages);
  EXPECT_EQ(trial.lost, 0);
  EXPECT_LT(trial.error, 0.02);
}

TEST_F(Mishap, AnImuOnItsSideHasAGapInTheFirstFrame) {
  Scenario scenario = walk();
  scenario.imu.R_body_imu = exp_so3({std::numbers::pi / 2, 0, 0});
  scenario.imu.outages = {{0.03, 0.3}};
  const Simulation sideways(scenario);
  const Trial trial = run_trial(Pipeline::load("lio"), sideways, record(sideways));
  EXPECT_EQ(trial.lost, 0);
  EXPECT_LT(trial.frames.back().navigation.gravity.head<2>().norm(), 0.2);
}

TEST_F(Mishap, AnImuFreezesInTheFirstSecondWithNothingToStandIn) {
  const ImuSample* stuck = nullptr;
  for (Message& message : messages) {
    auto* sample = std::get_if<ImuSample>(&message.data);
    if (sample == nullptr || std::abs(seconds_at(sample->stamp) - 0.6) > 0.25) continue;
    if (stuck == nullptr) stuck = sample;
    *sample = {sample->stamp, stuck->angular_rate, stuck->specific_force};
  }
  const Trial trial = run_trial(Pipeline::load("lio").set("without_imu.enabled=false"), simulation, messages);
  EXPECT_THAT(trial.outcome.faults, Contains(Key(HasSubstr("dropped"))));
  EXPECT_EQ(trial.frames.back().status, Status::kGood);
}

TEST_F(Mishap, AnImuIsStampedInBursts) {
  const auto samples = during<ImuSample>(100);
  constexpr std::size_t kBurst = 11;
  for (std::size_t i = 0; i + kBurst < samples.size(); ++i) {
    const std::size_t last = i / kBurst * kBurst + kBurst - 1;
    samples[i]->stamp = samples[last]->stamp - static_cast<Stamp>(2000 * (last - i));
  }
  expect_ridden_out("burst");
}

TEST_F(Mishap, AHandCoversTheLidar) {
  Random random;
  spoil<Scan>(1.5, [&](Scan& scan) {
    for (LidarPoint& point : scan.points) {
      point.position = point.position.normalized() * static_cast<float>(0.6 + 0.02 * random.normal());
    }
  });
  expect_ridden_out("view blocked");
}

TEST_F(Mishap, ALidarRepeatsItsScan) {
  const Scan stuck = **during<std::shared_ptr<const Scan>>(1).front();
  spoil<Scan>(0.8, [&](Scan& scan) { scan.points = stuck.points; });
  expect_ridden_out("scan repeated");
}

TEST_F(Mishap, ALidarSeesNothingMoveThoughNoScanRepeats) {
  const Scan stuck = **during<std::shared_ptr<const Scan>>(1).front();
  Random random;
  spoil<Scan>(0.8, [&](Scan& scan) {
    scan.points = stuck.points;
    for (LidarPoint& point : scan.points) point.position.x() += static_cast<float>(0.003 * random.normal());
  });
  expect_ridden_out("`lidar` was outvoted");
}

TEST_F(Mishap, ALidarsClockStepsForward) {
  spoil<Scan>(100, [](Scan& scan) { scan.stamp += from_seconds(0.1); });
  expect_ridden_out("the clock of `lidar` stepped");
}

TEST_F(Mishap, ALidarsClockStepsBackWithNoCameraToTell) {
  spoil<Scan>(100, [](Scan& scan) { scan.stamp -= from_seconds(0.3); });
  expect_ridden_out("the clock of `lidar` stepped", "lio");
}

TEST_F(Mishap, ACamerasClockSteps) {
  spoil<Image>(100, [](Image& image) { image.stamp += from_seconds(0.3); });
  expect_ridden_out("the clock of `camera` stepped");
}

TEST_F(Mishap, ALidarsClockIsPulled) {
  spoil<Scan>(100, [](Scan& scan) { scan.stamp += from_seconds(0.02 * (seconds_at(scan.stamp) - 5)); });
  expect_ridden_out("clock pulled");
}

TEST_F(Mishap, ALidarIsKnocked) {
  const Eigen::Matrix3f turn = exp_so3({0.02, 0.03, 0.04}).cast<float>();
  spoil<Scan>(100, [&](Scan& scan) {
    for (LidarPoint& point : scan.points) point.position = turn * point.position;
  });
  expect_ridden_out("moved on its mounting");
}

TEST_F(Mishap, AGyroscopesBiasJumps) {
  for (ImuSample* sample : during<ImuSample>(100)) sample->angular_rate.z() += 0.1;
  expect_ridden_out("the motion model was outvoted");
}

TEST_F(Mishap, AGyroscopeAloneFreezes) {
  const auto samples = during<ImuSample>(1);
  for (ImuSample* sample : samples) sample->angular_rate = samples[0]->angular_rate;
  expect_ridden_out("without the IMU");
}

TEST_F(Mishap, ACameraFallsSilentAndThenDies) {
  std::erase_if(messages, [](const Message& message) {
    const double time = seconds_at(message.stamp());
    return std::holds_alternative<std::shared_ptr<const Image>>(message.data) && time > 3 && (time < 5 || time > 7);
  });
  const Trial trial = run_trial(Pipeline::load("default"), simulation, messages);
  EXPECT_THAT(trial.outcome.faults, Contains(Key("camera: fell silent for a while")));
  EXPECT_THAT(trial.outcome.notes, Contains(HasSubstr("its images end")));
}

TEST(Mishaps, AfterAllSensorsPauseTheRigIsFoundAgainInItsMap) {
  Scenario scenario = scenario_of("town");
  scenario.cameras.clear();
  scenario.duration = 14;
  scenario.imu.outages = scenario.lidars[0].outages = {{7, 9}};
  const Trial trial = run_trial(Pipeline::load("default"), Simulation(scenario));
  EXPECT_EQ(trial.frames.back().segment, 1);
  EXPECT_GT(trial.odometry_error, 0.1);
  EXPECT_LT(trial.error, 0.03);
}

TEST(Mishaps, OneLidarOfTwoIsOutvotedAndTakenBack) {
  Scenario scenario = scenario_of("room");
  scenario.cameras.clear();
  scenario.duration = 9;
  scenario.lidars.push_back(scenario.lidars[0]);
  scenario.lidars[1].name = "second";
  const Simulation simulation(scenario);
  std::vector<Message> messages = record(simulation);
  for (Message& message : messages) {
    if (message.sensor != simulation.rig().find("second")->index || std::abs(seconds_at(message.stamp()) - 5) > 1)
      continue;
    auto& scan = std::get<std::shared_ptr<const Scan>>(message.data);
    Scan shrunk = *scan;
    for (LidarPoint& point : shrunk.points) point.position *= 0.93F;
    scan = std::make_shared<const Scan>(std::move(shrunk));
  }
  const Trial trial = run_trial(Pipeline::load("lio"), simulation, messages);
  EXPECT_LT(trial.error, 0.006);
  EXPECT_EQ(trial.lost, 0);
  EXPECT_THAT(trial.outcome.faults, Contains(Key(HasSubstr("`second` was outvoted"))));
  EXPECT_THAT(trial.frames.back().faults, testing::IsEmpty());
}

TEST(Mishaps, ACameraIsStampedLateByAThirdOfASecond) {
  Scenario scenario = scenario_of("room");
  scenario.duration = 10;
  scenario.cameras[0].time_offset = 0.3;
  const Simulation simulation(scenario);
  const Trial trial = run_trial(Pipeline::load("default"), simulation);
  EXPECT_LT(trial.error, 0.006);
  EXPECT_NEAR(trial.outcome.rig.find("camera")->time_offset, 0.3, 0.003);
}

TEST(Mishaps, AStartAtSpeedInABareCorridorIsNotTakenForRest) {
  Scenario scenario = scenario_of("corridor");
  scenario.length = 120;
  scenario.sway = 0;
  scenario.surge = 0.03;
  scenario.duration = 23;
  scenario.cameras.clear();
  const Simulation simulation(scenario);
  Playback playback(simulation, {.sensors = {0, 1}, .start = from_seconds(15), .duration = std::nullopt});
  std::vector<Message> messages;
  while (std::optional<Message> message = playback.next()) messages.push_back(std::move(*message));
  const Trial trial = run_trial(Pipeline::load("lio"), simulation, messages);
  EXPECT_THAT(trial.outcome.faults, Contains(Key(HasSubstr(kDeadReckoning))));
  EXPECT_GT(10 * trial.degraded, 9 * std::ssize(trial.frames));
}

TEST(Mishaps, AStartInAMovingLiftSpoilsTheRun) {
  Scenario scenario = scenario_of("lift");
  scenario.cameras.clear();
  const Simulation simulation(scenario);
  std::vector<Message> messages = record(simulation);
  const auto is_rising = [&](const Message& message) { return simulation.truth(message.stamp()).velocity.z() > 0.8; };
  messages.erase(messages.begin(), std::ranges::find_if(messages, is_rising));
  const Trial trial = run_trial(Pipeline::load("lio"), simulation, messages);
  EXPECT_THAT(trial.outcome.faults, Contains(Key(HasSubstr(kDeadReckoning))));
}

TEST(Mishaps, ALidarThatEndsEarlySpoilsTheRun) {
  Scenario scenario = scenario_of("room");
  scenario.cameras.clear();
  scenario.duration = 40;
  scenario.lidars[0].outages = {{5, 100}};
  const Trial trial = run_trial(Pipeline::load("lio"), Simulation(scenario));
  EXPECT_THAT(trial.outcome.faults, Contains(Key(HasSubstr(kDeadReckoning))));
}

}  // namespace
}  // namespace plait::testkit
