#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "plait/backend.hpp"
#include "plait/installation.hpp"
#include "plait/services/constraints.hpp"
#include "plait/testkit/random.hpp"
#include "plait/testkit/simulation.hpp"
#include "plugins/backends/place_recognition/places.hpp"
#include "plugins/backends/place_recognition/registration.hpp"

namespace plait::place_recognition {
namespace {

using testkit::Random;

/// Points on a floor and on the walls of a made-up yard, which `seed` decides, as seen from `T_yard_view`.
Cloud yard(int seed, Random& noise, int points, const Pose& T_yard_view = {}, bool parallel_walls = false) {
  Cloud cloud;
  for (int i = 0; i < points; ++i) {
    Random wall = Random(seed).fork(i % 24);
    const Vec3 foot(wall.uniform(-18, 18), wall.uniform(-18, 18), -1.5);
    const Vec3 along = exp_so3({0, 0, parallel_walls ? 0 : wall.uniform(0, 3)}).col(0);
    Vec3 point = foot + noise.uniform(-4, 4) * along + noise.uniform(0, wall.uniform(2, 7)) * Vec3::UnitZ();
    if (i % 24 < 12) point = {noise.uniform(-20, 20), noise.uniform(-20, 20), -1.5};
    cloud.emplace_back((T_yard_view.inverse() * (point + 0.02 * noise.vec3())).cast<float>());
  }
  return cloud;
}

std::vector<Cloud> scans_of(int seed, Random& noise, const Pose& T_yard_view = {}) {
  std::vector<Cloud> scans(4);
  for (Cloud& scan : scans) scan = yard(seed, noise, 2000, T_yard_view);
  return scans;
}

TEST(Descriptor, FindsTheHeadingWhateverTheHeight) {
  Random noise;
  const Descriptor earlier(scans_of(1, noise), 40);
  for (const double heading : {0.0, 0.9, 3.1, 5.5}) {
    const auto match = Descriptor(scans_of(1, noise, {exp_so3({0, 0, heading}), {0.5, -0.4, 7}}), 40).match(earlier);
    EXPECT_NEAR(std::remainder(match.heading - heading, 2 * std::numbers::pi), 0, 0.11);
    EXPECT_LT(match.distance, 0.8 * Descriptor(scans_of(2, noise), 40).match(earlier).distance);
  }
}

TEST(Descriptor, IgnoresEmptyRingsAndWhatOnlyOneScanSaw) {
  Random noise;
  std::vector<Cloud> scans = scans_of(1, noise);
  const Descriptor clean(scans, 200);
  EXPECT_GT(clean.match(Descriptor(scans_of(2, noise), 200)).distance, 0.1) << "17 of 20 rings are empty in both";
  for (int i = 0; i < 100; ++i) scans[1].emplace_back((Vec3(50, 20, 9) + noise.vec3()).cast<float>());
  EXPECT_LT(Descriptor(scans, 200).match(clean).distance, 2e-3);
}

TEST(Places, FindsOneAmongTenThousandAndThenThinsOut) {
  Random noise;
  const auto place = [&](int seed) {
    const std::vector<Cloud> scans = scans_of(seed, noise);
    return Place{{}, {scans, 40}, {scans, 10}};
  };
  std::vector<Place> others;
  for (int seed = 2; seed < 30; ++seed) others.push_back(place(seed));
  Places places;
  for (std::size_t i = 0; i < 10'000; ++i) places.add(i == 4320 ? place(1) : others[i % others.size()], 10'000);
  const auto search = [&] { return places.search(place(1).descriptor, 10, [](const Visit&) { return true; }).value(); };
  EXPECT_EQ(search().index, 4320U);
  places.add(others[0], 10'000);
  EXPECT_EQ(places.size(), 5001U);
  EXPECT_EQ(search().index, 2160U);
}

TEST(Registration, RecoversThePoseFromARoughHeading) {
  Random noise;
  const Pose truth{testkit::from_angles(0.01, -0.015, 2), {1.1, -0.8, 0.2}};
  const Registration fit =
      register_cloud(yard(1, noise, 1500, truth), yard(1, noise, 20'000), 1.2, {exp_so3({0, 0, 2.05})});
  const Vec6 error = boxminus(fit.T_submap_cloud, truth);
  EXPECT_LT(error.head<3>().norm(), 6e-4);
  EXPECT_LT(error.tail<3>().norm(), 6e-3);
  EXPECT_NEAR(fit.residual, 0.022, 0.005);
  EXPECT_GT(fit.overlap, 0.9);
  EXPECT_GT(fit.weakest, 0.05);
}

TEST(Registration, TellsOfAnotherPlaceOfAFreeDirectionAndOfNoData) {
  Random noise;
  EXPECT_LT(register_cloud(yard(2, noise, 1500), yard(1, noise, 20'000), 1.2, {}).overlap, 0.5);
  EXPECT_LT(register_cloud(yard(1, noise, 1500, {}, true), yard(1, noise, 20'000, {}, true), 1.2, {}).weakest, 0.003);
  EXPECT_EQ(register_cloud({}, yard(1, noise, 20'000), 1.2, {}).matches, 0);
  EXPECT_EQ(register_cloud(yard(1, noise, 1500), {}, 1.2, {}).matches, 0);
}

/// The loops that scan_context finds, given the true poses, but for a `slip` from 14 s to 26 s.
std::vector<LoopConstraint> loops_in(testkit::Scenario scenario, const testkit::Settings& settings = {},
                                     const Vec3& slip = Vec3::Zero()) {
  scenario.cameras.clear();
  scenario.lidars.front().points = 2400;
  const testkit::Simulation simulation(scenario);
  testkit::Fixture fixture(simulation.rig(), [&](double t) {
    return Pose{Mat3::Identity(), std::clamp((t - 14) / 12, 0.0, 1.0) * slip} * simulation.motion()(t);
  });
  Node& node = fixture.add(std::unique_ptr<Node>(load_plugin("scan_context").create()), "loops", settings);
  while (testkit::seconds_at(fixture.frame().end) < simulation.duration() - 0.2) {
    fixture.next_frame();
    fixture.place();
    simulation.feed(fixture);
    if (const Backend::Job job = dynamic_cast<Backend&>(node).collect(fixture.estimate())) job();
  }
  return dynamic_cast<ConstraintSource&>(node).constraints().loops;
}

void expect_true(const std::vector<LoopConstraint>& loops) {
  for (const LoopConstraint& loop : loops) {
    const Vec6 error = boxminus(loop.T_earlier_later, loop.earlier.pose.inverse() * loop.later.pose);
    EXPECT_LT(error.tail<3>().norm(), 0.03);
    EXPECT_LT(error.dot(Vec6(solve_positive(loop.covariance, error))), 22.5) << "χ² at 99.9%";
  }
}

TEST(ScanContext, ClosesTrueLoopsWithEachPatternAndFromTheOppositeDirection) {
  using Pattern = testkit::LidarOptions::Pattern;
  for (const auto& [pattern, reversed] :
       {std::pair(Pattern::kSpinning, true), std::pair(Pattern::kDome, true), std::pair(Pattern::kRosette, false)}) {
    SCOPED_TRACE(static_cast<int>(pattern));
    testkit::Scenario scenario = testkit::scenario_of("town");
    scenario.return_reversed = reversed;
    scenario.lidars.front().pattern = pattern;
    const std::vector<LoopConstraint> loops = loops_in(scenario, {.parameters = {{"max_drift", 1.0}}});
    EXPECT_GE(loops.size(), 2U);
    expect_true(loops);
  }
}

TEST(ScanContext, OverrulesAnOdometryThatHasDriftedAnyWay) {
  for (const Vec3& slip : {Vec3(6, -4, 0), Vec3(0, 0, 3), Vec3(0, 0, -3)}) {
    const std::vector<LoopConstraint> loops = loops_in(testkit::scenario_of("town"), {}, slip);
    EXPECT_GE(loops.size(), 2U) << slip.transpose();
    for (const LoopConstraint& loop : loops) {
      EXPECT_LT((loop.later.pose.p - loop.earlier.pose * loop.T_earlier_later.p - slip).norm(), 0.03);
    }
  }
}

TEST(ScanContext, FindsNoLoopAlongACorridorEvenIfAnyDriftIsAllowed) {
  testkit::Scenario scenario = testkit::scenario_of("corridor");
  scenario.length = 70;
  scenario.speed = 4;
  EXPECT_EQ(loops_in(scenario, {.parameters = {{"max_drift", 1.0}, {"min_time_gap", 5.0}}}).size(), 0U);
}

}  // namespace
}  // namespace plait::place_recognition
