#include <fmt/format.h>
#include <gtest/gtest.h>

#include <GeographicLib/LocalCartesian.hpp>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include "plait/backend.hpp"
#include "plait/installation.hpp"
#include "plait/services/constraints.hpp"
#include "plait/testkit/scratch.hpp"
#include "plait/testkit/trial.hpp"

namespace plait::testkit {
namespace {

/// The plugin alone, on a rig that drives east along the equator at 10 m/s.
class Receiver : public testing::Test {
 protected:
  static constexpr double kMetresPerDegree = 111'319.4908;

  static Rig rig() {
    Rig result = small_rig();
    Sensor antenna;
    antenna.name = antenna.type = "gnss";
    antenna.T_imu_sensor.p = {0, 0, 1};
    result.add(antenna);
    return result;
  }

  /// Feeds the next second's fix, `ahead` metres off and with `changes`, and returns whether it became a constraint.
  bool takes(double ahead = 0, const std::map<std::string, double>& changes = {}) {
    fixture_.next_frame(1);
    Record fix{fixture_.frame().end, "sensor_msgs/NavSatFix", {}};
    const double longitude = 30 + (10 * seconds_at(fix.stamp) + ahead) / kMetresPerDegree;
    fix.fields = {{"latitude", 0.0},
                  {"longitude", longitude},
                  {"altitude", 0.0},
                  {"status.status", 0.0},
                  {"position_covariance_type", 2.0}};
    for (int i = 0; i < 9; ++i) fix.fields[fmt::format("position_covariance[{}]", i)] = i % 4 == 0 ? 0.25 : 0.0;
    for (const auto& [name, value] : changes) fix.fields[name] = value;
    fixture_.feed("gnss", fix);
    const Backend::Job job = backend_.collect(fixture_.estimate());
    if (job) job();
    return static_cast<bool>(job);
  }

  const std::vector<PositionConstraint>& positions() {
    Declaration declaration;
    backend_.declare(declaration);
    return static_cast<ConstraintSource*>(declaration.offers().at(0).provider)->constraints().positions;
  }

 private:
  Fixture fixture_{rig(), [](double t) { return Pose{from_angles(0, 0, 2), {-6 * t, 8 * t, 0}}; }};
  Backend& backend_ = static_cast<Backend&>(fixture_.add(std::unique_ptr<Node>(load_plugin("gnss").create()), "gnss"));
};

TEST_F(Receiver, GivesMetresEastOfTheFirstFixWithTheLeverArm) {
  for (int i = 0; i < 5; ++i) ASSERT_TRUE(takes());
  EXPECT_LT((positions().back().position - Vec3(40, 0, 0)).norm(), 1e-3);
  EXPECT_EQ(positions().back().lever_arm, Vec3(0, 0, 1));
}

TEST_F(Receiver, SkipsMessagesWithNoFixAndCopesWithMissingParts) {
  constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
  EXPECT_FALSE(takes(0, {{"status.status", -1}}));
  EXPECT_FALSE(takes(0, {{"latitude", kNaN}}));
  EXPECT_FALSE(takes(0, {{"longitude", 0}}));
  ASSERT_TRUE(takes(0, {{"altitude", kNaN}}));
  EXPECT_GT(positions().back().covariance(2, 2), 1e5);
  ASSERT_TRUE(takes(0, {{"altitude", 300}, {"position_covariance[0]", 0}}));
  EXPECT_GE(positions().back().covariance(0, 0), 9);
}

TEST_F(Receiver, DropsAJumpButComesRoundToOneThatLasts) {
  for (int i = 0; i < 10; ++i) ASSERT_TRUE(takes());
  for (int i = 0; i < 5; ++i) EXPECT_FALSE(takes(10));
  EXPECT_TRUE(takes());
  for (int i = 0; i < 20; ++i) EXPECT_FALSE(takes(200));
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(takes(200));
}

/// The RMS distance of a written trajectory from the truth, with no alignment: as a user would find it on a map.
double georeferenced_error(const std::filesystem::path& csv, const Simulation& simulation) {
  const GnssOptions& gnss = *simulation.scenario().gnss;
  const GeographicLib::LocalCartesian world(gnss.origin[0], gnss.origin[1], gnss.origin[2]);
  std::ifstream file(csv);
  std::string header;
  std::getline(file, header);
  double squares = 0;
  int rows = 0;
  char comma = 0;
  Vec3 place;
  for (double time = 0; file >> time >> comma >> place[0] >> comma >> place[1] >> comma >> place[2]; ++rows) {
    Vec3 p;
    world.Forward(place[0], place[1], place[2], p.x(), p.y(), p.z());
    squares += (p - from_angles(0, 0, gnss.heading) * simulation.motion()(time - to_seconds(kEpoch)).p).squaredNorm();
  }
  return std::sqrt(squares / rows);
}

/// A LiDAR whose ranges are 1% too long, so that there is drift to bound.
Message stretched(Message message) {
  if (auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data)) {
    Scan copy = **scan;
    for (LidarPoint& point : copy.points) point.position *= 1.01F;
    *scan = std::make_shared<const Scan>(std::move(copy));
  }
  return message;
}

TEST(Gnss, BoundsDriftOverTwoKilometresThroughAnOutageAndMultipath) {
  Scenario scenario = scenario_of("town");
  scenario.length = 2000;
  scenario.speed = 16;
  scenario.cameras.clear();
  scenario.lidars[0].points = 4800;
  scenario.gnss.emplace().outages = {{50, 75}};
  scenario.gnss->multipath = {{20, 25}, {90, 96}};
  const Simulation simulation(scenario);

  const Scratch folder;
  std::vector<FrameResult> frames;
  Pipeline pipeline = Pipeline::load("lio").with("gnss");
  pipeline.set("corrector.position_drift=0.05").set("corrector.heading_drift=1e-3").set("corrector.tilt_drift=1e-3");
  Odometry odometry(pipeline.build(simulation.rig()), folder.path(),
                    [&](const FrameResult& frame, const Estimate& /*posterior*/) { frames.push_back(frame); });
  Playback playback(simulation);
  while (std::optional<Message> message = playback.next()) odometry.push(stretched(std::move(*message)));
  odometry.finish();
  const double error = georeferenced_error(folder / "gnss.csv", simulation);

  const FrameResult& first = frames.front();
  const Pose T_world_odom = simulation.truth(first.stamp).pose * first.navigation.pose.inverse();
  double squares = 0;
  for (const FrameResult& frame : frames) {
    squares += (T_world_odom * frame.navigation.pose.p - simulation.truth(frame.stamp).pose.p).squaredNorm();
  }
  const double drift = std::sqrt(squares / static_cast<double>(frames.size()));
  const double outliers = reported(frames.back(), "gnss.outliers");
  fmt::print("georeferenced {:.3f} m, odometry from its start {:.3f} m, {} outliers\n", error, drift, outliers);
  EXPECT_LT(error, 0.5);
  EXPECT_LT(error, drift / 3);
  EXPECT_NEAR(outliers, 11, 2);
}

}  // namespace
}  // namespace plait::testkit
