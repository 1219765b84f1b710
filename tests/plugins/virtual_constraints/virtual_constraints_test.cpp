#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "plait/installation.hpp"
#include "plait/services/lidar_health.hpp"
#include "plait/services/scan_fit.hpp"
#include "plait/testkit/checks.hpp"
#include "plait/testkit/trial.hpp"

namespace plait::testkit {
namespace {

Node& add(Fixture& fixture, const std::string& plugin, const std::string& input) {
  return fixture.add(std::unique_ptr<Node>(load_plugin(plugin).create()), plugin, {.inputs = {{input, {input}}}});
}

struct GivenFit final : ScanFit {
  const Summary& scan_fit() const override { return fit; }
  Summary fit;
};

struct GivenHealth final : LidarHealth {
  const Verdict& lidar_health() const override { return verdict; }
  Verdict verdict;
};

/// A scan at `range` that has `weak` information along x, of which noise explains `floor`.
double health_of(double weak, double floor, double range = 5, int matches = 1000) {
  GivenFit scan;
  scan.fit = {1e6 * Mat6::Identity(), Mat6::Zero(), range, matches};
  scan.fit.information.topLeftCorner<3, 3>() *= range * range;
  scan.fit.information(3, 3) = weak;
  scan.fit.noise_floor(3, 3) = floor;
  Fixture fixture;
  fixture.offer<ScanFit>("scan", scan);
  add(fixture, "lidar_health", "scan");
  fixture.next_frame();
  return reported(fixture.run_frame(), "lidar_health.health");
}

TEST(LidarHealth, FallsWithEitherSigmoidAndIgnoresTheScenesSize) {
  EXPECT_GT(health_of(3e5, 200), 0.95);
  EXPECT_LT(health_of(100, 0), 0.02);
  EXPECT_LT(health_of(3e5, 3e5), 0.05);
  EXPECT_EQ(health_of(3e5, 200, 5, 0), 0);
  EXPECT_NEAR(health_of(5e3, 200, 2), health_of(5e3, 200, 60), 1e-9);
}

/// Cruises along the world's x on an IMU that is mounted at no right angle, with something on top from 3 s on.
Motion cruise(const Vec3& later_velocity = Vec3::Zero(), const Vec3& later_acceleration = Vec3::Zero()) {
  return [=](double t) {
    const double later = 0.1 * std::log1p(std::exp((t - 3) / 0.1));
    return Pose{from_angles(0.4, -1.2, 2),
                Vec3(2 * t, 0, 0) + later * (later_velocity + later / 2 * later_acceleration)};
  };
}

/// The LiDAR is healthy for two seconds, and then blind in the directions of `free`.
class Cruise {
 public:
  explicit Cruise(const Motion& motion, const Rig& rig = small_rig()) : fixture(rig, motion) {
    fixture.offer<LidarHealth>("health", health_);
    node = static_cast<Measurement*>(&add(fixture, "virtual_constraints", "health"));
  }

  /// The constraints that are on at the end: constant velocity forward, left and up, then nonholonomic left and up.
  std::string run(double seconds, const Mat3& free = Mat3::Identity(), double healthy_for = 2) {
    FrameResult result;
    for (int i = 0; i < 10 * seconds; ++i) {
      health_.verdict =
          i < 10 * healthy_for ? LidarHealth::Verdict{1, false, Mat3::Zero()} : LidarHealth::Verdict{0, true, free};
      fixture.next_frame();
      fixture.place();
      result = fixture.run_frame();
    }
    std::string flags;
    for (const std::string name : {"steady_forward", "steady_left", "steady_up", "still_left", "still_up"}) {
      flags += reported(result, "virtual_constraints." + name) > 0 ? '1' : '0';
    }
    return flags;
  }

  Fixture fixture;
  Measurement* node = nullptr;

 private:
  GivenHealth health_;
};

TEST(VirtualConstraints, SelectsEachDirectionOnItsOwn) {
  EXPECT_EQ(Cruise(cruise()).run(1.9), "00000");
  EXPECT_EQ(Cruise(cruise()).run(3), "11111");
  EXPECT_EQ(Cruise(cruise()).run(3, Vec3::UnitX().asDiagonal()), "10000");
  EXPECT_EQ(Cruise(cruise({0, 0, 0.5})).run(10), "11110");
  EXPECT_EQ(Cruise(cruise(Vec3::Zero(), {0, 0.3, 0})).run(10), "10101");
  EXPECT_EQ(Cruise(swaying).run(3), "00000");
}

TEST(VirtualConstraints, NeedsADirectionOfTravelWhichTheRigMayGive) {
  EXPECT_EQ(Cruise(cruise()).run(3, Mat3::Identity(), 0), "11100");
  Rig rig = small_rig();
  rig.forward = cruise()(0).R.row(0);
  EXPECT_EQ(Cruise(cruise(), rig).run(3, Mat3::Identity(), 0), "11111");
}

TEST(VirtualConstraints, JacobiansMatchFiniteDifferences) {
  Cruise flight(cruise());
  ASSERT_EQ(flight.run(3), "11111");
  flight.fixture.next_frame();
  flight.fixture.place();
  flight.fixture.prepare();
  EXPECT_EQ(check_forms(flight.fixture.estimate(), *flight.node, {.step = 1e-5, .tolerance = 1e-4}), Problems{});
}

/// A drone in the corridor, with no camera. Its accelerometer's bias wanders, which the constraints can see. A steady
/// one would drift no more than their own noise, and luck would decide.
Scenario drone() {
  Scenario scenario = scenario_of("corridor");
  scenario.cameras.clear();
  scenario.lidars[0].points = 4000;
  scenario.sway = 0.03;
  scenario.surge = 0;
  scenario.imu.noise.accelerometer_random_walk = 6e-3;
  return scenario;
}

Pipeline spatiotemporal(const std::string& policy) {
  return Pipeline::load("spatiotemporal")
      .set("fusion.plugin=" + policy)
      .set("fusion.noise_margin=5")
      .set("loops.enabled=false");
}

struct Triggers {
  double any = 0;    ///< The share of frames with a constraint.
  double wrong = 0;  ///< And with one that the true motion breaks by twice the limit of steady motion.
};

Triggers triggers_in(const Trial& trial, const Simulation& simulation) {
  Triggers triggers;
  for (const FrameResult& frame : trial.frames) {
    const Vec3 velocity = simulation.truth(frame.stamp).velocity;
    const Vec3 acceleration = (velocity - simulation.truth(frame.stamp - from_seconds(0.1)).velocity) / 0.1;
    bool any = false;
    bool wrong = false;
    const auto judge = [&](const std::string& name, double truth, double limit) {
      const bool on = reported(frame, "constraints." + name) > 0;
      any |= on;
      wrong |= on && std::abs(truth) > limit;
    };
    judge("steady_forward", acceleration.x(), 0.1);
    judge("steady_left", acceleration.y(), 0.1);
    judge("steady_up", acceleration.z(), 0.1);
    judge("still_left", velocity.y(), 0.2);
    judge("still_up", velocity.z(), 0.2);
    triggers.any += any ? 1.0 / static_cast<double>(trial.frames.size()) : 0;
    triggers.wrong += wrong ? 1.0 / static_cast<double>(trial.frames.size()) : 0;
  }
  return triggers;
}

/// They must help over the seeds together. On a single one, any sound measurement may undo a lucky millimetre.
void expect_no_harm(Scenario scenario, const std::string& policy) {
  Vec2 squares = Vec2::Zero();
  for (scenario.seed = 1; scenario.seed <= 5; ++scenario.seed) {
    const Simulation simulation(scenario);
    const std::vector<Message> messages = record(simulation);
    const Trial with = run_trial(spatiotemporal(policy), simulation, messages);
    const Trial without = run_trial(spatiotemporal(policy).set("constraints.enabled=false"), simulation, messages);
    const Triggers triggers = triggers_in(with, simulation);
    fmt::print("{:.4f} m with, {:.4f} m without; on in {:.1f}% of frames, falsely in {:.1f}%\n", with.error,
               without.error, 100 * triggers.any, 100 * triggers.wrong);
    EXPECT_GT(triggers.any, 0.2);
    EXPECT_LT(triggers.wrong, 0.03);
    EXPECT_EQ(with.lost, 0);
    EXPECT_LT(with.error, without.error + 0.001);
    squares += Vec2(with.error, without.error).cwiseAbs2();
  }
  EXPECT_LE(squares[0], squares[1]);
}

TEST(VirtualConstraints, HelpInACorridorUnderGustsAndClimbs) {
  Scenario scenario = drone();
  scenario.gusts = 0.4;
  scenario.climbs = 0.6;
  expect_no_harm(scenario, "sequential_esikf");
}

TEST(VirtualConstraints, HelpUnderGustsAndClimbsWhileTheLidarIsOut) {
  Scenario scenario = drone();
  scenario.gusts = 0.4;
  scenario.climbs = 0.6;
  scenario.duration = 16;
  scenario.lidars[0].outages = {{5, 20}};
  expect_no_harm(scenario, "saif");
}

}  // namespace
}  // namespace plait::testkit
