// The placing library and merging, on simulated scans at their true poses.
#include <gtest/gtest.h>

#include <algorithm>

#include "plait/testkit/simulation.hpp"
#include "plugins/backends/placing/localiser.hpp"
#include "plugins/backends/placing/surveyor.hpp"
#include "tools/merge/changes.hpp"
#include "tools/merge/joining.hpp"

namespace plait::placing {
namespace {

using atlas::View;
using atlas::Visit;
using testkit::Simulation;
using Pattern = testkit::LidarOptions::Pattern;

/// The odometry's frame, which the map knows nothing of.
const Pose kOdomFromWorld{exp_so3({0.01, -0.01, 2.2}), {40, -70, 5}};

Simulation scene(const std::string& name, Pattern pattern = Pattern::kSpinning, int seed = 1, double length = 0) {
  testkit::Scenario scenario = testkit::scenario_of(name);
  scenario.seed = seed;
  if (length > 0) scenario.length = length;
  scenario.cameras.clear();
  scenario.lidars.front().pattern = pattern;
  scenario.lidars.front().points = 3200;
  scenario.lidars.front().max_range = std::min(scenario.lidars.front().max_range, 35.0);
  return Simulation(scenario);
}

/// A scan every half second, each as if the rig stood still for it.
Visit visit_of(const Simulation& simulation, double from, double to, const Pose& T_frame_world = {}) {
  Visit visit;
  for (int i = 0; from + 0.5 * i < to; ++i) {
    const double time = from + 0.5 * i;
    const auto lidar_at = [&](double t) {
      return simulation.motion()(t) * simulation.rig().find("lidar")->T_imu_sensor;
    };
    const Scan scan = simulation.scan("lidar", time, time + 0.1);
    const Pose back = lidar_at(time).inverse();
    Cloud points;
    for (const LidarPoint& point : scan.points) {
      const Pose then = lidar_at(testkit::seconds_at(scan.stamp + point.offset));
      points.emplace_back((back * (then * point.position.cast<double>())).cast<float>());
    }
    visit.views.push_back({testkit::stamp_at(time), T_frame_world * lidar_at(time), atlas::PackedCloud(points)});
    visit.trajectory.push_back({visit.views.back().stamp, visit.views.back().T_map_view});
  }
  return visit;
}

Map map_of(const Visit& visit) { return Map(survey({&visit, 1})); }

/// Returns how far off the localiser then is, if it is placed. `T_odom_world` is the odometry's error.
std::optional<double> feed(Localiser& localiser, const View& truth, const Pose& T_odom_world = kOdomFromWorld) {
  const Pose pose = T_odom_world * truth.T_map_view;
  Leg leg{truth.stamp, pose.p, Mat6::Zero(), truth.points.unpack()};
  leg.drift.diagonal() << Vec3::Constant(3e-8), Vec3::Constant(3e-5);
  for (Eigen::Vector3f& point : leg.points) point = pose.R.cast<float>() * point;
  localiser.add(std::move(leg));
  if (!localiser.placed()) return std::nullopt;
  return (localiser.T_map_odom() * pose.p - truth.T_map_view.p).norm();
}

/// Returns after how many views it was placed, which must be in the right place from then on.
std::optional<int> place(Localiser& localiser, const Visit& truth, const Pose& T_odom_world = kOdomFromWorld) {
  std::optional<int> first;
  for (int i = 0; i < std::ssize(truth.views); ++i) {
    const std::optional<double> error = feed(localiser, truth.views[i], T_odom_world);
    EXPECT_LT(error.value_or(first ? 1 : 0), 0.05) << "view " << i;
    if (error && !first) first = i + 1;
  }
  return first;
}

TEST(Map, HoldsABoundedNumberOfTilesAndLoadsThemAgain) {
  std::vector<Key> keys(1000);
  for (int i = 0; i < 1000; ++i) keys[i] = {i, 0, -1};
  Map map(keys, [](const Key& key) { return Tile{{{{1.2F, 1.2F, 1.2F}, {0, 0, 1}, static_cast<float>(key[0])}}, {}}; });
  for (int i = 0; i < 2000; ++i) {
    EXPECT_EQ(map.in_voxel(atlas::corner_of(keys[i % 1000]) + Vec3::Constant(1.1)).value().thickness, i % 1000);
  }
  EXPECT_LE(map.tiles_held(), 200U);
}

TEST(Localiser, PlacesAnotherLidarAnywhereInATownButNotInAnotherTown) {
  Map map = map_of(visit_of(scene("town"), 0, 34));
  for (const double start : {3, 12, 21, 30}) {
    Localiser localiser(map);
    EXPECT_LE(place(localiser, visit_of(scene("town", Pattern::kDome), start, start + 3)).value_or(99), 5) << start;
  }
  Localiser stranger(map);
  EXPECT_FALSE(place(stranger, visit_of(scene("town", Pattern::kDome, 2), 0, 8)));
}

TEST(Localiser, WaitsAmongAislesUntilTheEvidenceIsUniqueOrItIsTold) {
  Map map = map_of(visit_of(scene("warehouse"), 0, 46));
  const Visit visit = visit_of(scene("warehouse", Pattern::kDome), 16, 28);
  Localiser alone(map);
  EXPECT_GT(place(alone, visit).value_or(0), 6) << "in the middle of an aisle, and then at its end";

  const Pose& start = visit.views.front().T_map_view;
  Localiser told(map);
  told.suggest(Pose{exp_so3({0, 0, 0.3}) * start.R, start.p + Vec3(0.5, -0.5, -1)}, kOdomFromWorld * start, 1.5);
  EXPECT_LE(place(told, visit).value_or(99), 4);
}

TEST(Localiser, IsNotPlacedInAnAisleOrOnAStoreyThatTheMapLacks) {
  Map aisles = map_of(visit_of(scene("warehouse"), 0, 23));
  Localiser in_another_aisle(aisles);
  EXPECT_FALSE(place(in_another_aisle, visit_of(scene("warehouse"), 42, 47)));

  const Simulation stairs = scene("stairwell", Pattern::kSpinning, 1, 45);
  Map storeys = map_of(visit_of(stairs, 0, 24));
  Localiser upstairs(storeys);
  EXPECT_FALSE(place(upstairs, visit_of(stairs, 40, 48)));
}

TEST(Localiser, OverrulesAWrongSuggestion) {
  const Visit visit = visit_of(scene("room"), 0, 18);
  Map map = map_of(visit);
  Localiser localiser(map);
  localiser.suggest({exp_so3({0, 0, 2}), {3, 2, 1.4}}, kOdomFromWorld * visit.views.front().T_map_view, 2);
  EXPECT_TRUE(place(localiser, visit_of(scene("room"), 0, 3)));
}

TEST(Localiser, RecoversFromBeingCarriedUnbeknownToTheOdometry) {
  const Simulation town = scene("town");
  Map map = map_of(visit_of(town, 0, 34));
  Localiser localiser(map);
  const Visit before = visit_of(town, 4, 8);
  const Visit after = visit_of(town, 22, 28);
  ASSERT_TRUE(place(localiser, before));
  const Vec3 carried = after.views.front().T_map_view.p - before.views.back().T_map_view.p;
  ASSERT_TRUE(place(localiser, after, kOdomFromWorld * Pose{Mat3::Identity(), -carried}));
  localiser.restart();
  ASSERT_EQ(localiser.stretches().size(), 2U);
  EXPECT_LT(gap_between(localiser.stretches()[0].anchors.back().T_map_odom, kOdomFromWorld.inverse()), 0.2);
}

TEST(Localiser, LeavesTheMapAndComesBackAfterDrifting) {
  const Simulation town = scene("town", Pattern::kSpinning, 1, 400);
  Map map = map_of(visit_of(town, 0, 8));
  const Visit lap = visit_of(town, 1, 62);
  for (const double drift : {2.5, 30.0}) {
    Localiser localiser(map);
    std::vector<std::optional<double>> errors;
    for (const View& view : lap.views) {
      const double away = drift * std::clamp((testkit::seconds_at(view.stamp) - 20) / 25, 0.0, 1.0);
      errors.push_back(feed(localiser, view, kOdomFromWorld * Pose{Mat3::Identity(), away * Vec3(0.8, -0.6, 0.3)}));
    }
    EXPECT_LT(errors[10].value_or(1), 0.03);
    EXPECT_FALSE(errors[80]);
    EXPECT_LT(errors.back().value_or(1), 0.03) << drift;
    localiser.restart();
    EXPECT_EQ(localiser.stretches().size(), drift < 10 ? 1U : 2U);
  }
}

TEST(Track, SmoothsALongRunAsAWhole) {
  Leg leg{0, Vec3::Zero(), 1e-6 * Mat6::Identity(), {}};
  Track track(leg, {});
  for (leg.stamp = 1; leg.stamp < 2500; ++leg.stamp) {
    track.predict(leg);
    track.update({{Mat3::Identity(), {1e-4 * static_cast<double>(leg.stamp), 0, 0}}, 1e4 * Mat6::Identity(), 0});
  }
  const std::vector<Correction::Anchor> anchors = track.smoothed();
  ASSERT_EQ(anchors.size(), 2500U);
  for (const int i : {500, 999, 1000, 2000})
    EXPECT_NEAR(anchors[i].T_map_odom.p.x(), 1e-4 * i, 1e-5) << "a filter lags by 1 mm";
}

TEST(Merging, BendsAVisitThatStartsOutsideTheMap) {
  const Simulation town = scene("town");
  std::vector<Visit> visits{visit_of(town, 12, 34), visit_of(scene("town", Pattern::kDome), 2, 24)};
  const Visit truth = visits[1];
  for (std::size_t i = 0; i < truth.views.size(); ++i) {
    Pose& pose = visits[1].views[i].T_map_view;
    pose.p.z() += 0.004 * std::max(static_cast<double>(i) - 20, 0.0);
    visits[1].trajectory[i].pose = pose = kOdomFromWorld * pose;
  }
  Map map = map_of(visits[0]);
  ASSERT_EQ(merge::place(visits[1], map), Placement::Verdict::kUnique);
  merge::adjust(visits);
  for (std::size_t i = 0; i < truth.views.size(); ++i) {
    EXPECT_LT((visits[1].trajectory[i].pose.p - truth.trajectory[i].pose.p).norm(), 0.04) << i;
  }
}

TEST(Merging, RefusesAVisitWithAPartThatTheMapContradicts) {
  const Simulation town = scene("town");
  Map map = map_of(visit_of(town, 0, 34));
  const Visit elsewhere = visit_of(scene("warehouse"), 1, 12);
  for (const bool earlier : {true, false}) {
    Visit visit = visit_of(town, 20, 30);
    const View joint = earlier ? visit.views.front() : visit.views.back();
    const View& end = earlier ? elsewhere.views.back() : elsewhere.views.front();
    for (View view : elsewhere.views) {
      view.stamp += joint.stamp - end.stamp + from_seconds(earlier ? -0.5 : 0.5);
      view.T_map_view.p += joint.T_map_view.p - end.T_map_view.p;
      visit.views.push_back(view);
    }
    std::ranges::sort(visit.views, {}, &View::stamp);
    EXPECT_NE(merge::place(visit, map), Placement::Verdict::kUnique) << earlier;
  }
}

TEST(Merging, DropsWhatStoodThereOnOneVisitOnly) {
  std::vector<Visit> visits{visit_of(scene("room"), 0, 18), visit_of(scene("room", Pattern::kDome), 0, 18)};
  Cloud screen(400);
  for (int i = 0; i < 400; ++i) screen[i] = Eigen::Vector3i(0, i % 20 - 10, i / 20 - 10).cast<float>() / 20;
  visits[1].views.push_back({testkit::stamp_at(20), {Mat3::Identity(), {0, -2, 1.4}}, atlas::PackedCloud(screen)});
  const std::vector<Visit> lasting = merge::without_changes(visits);
  EXPECT_EQ(lasting[1].views.back().points.size(), 0U);
  for (const std::size_t visit : {0, 1}) {
    for (std::size_t i = 0; i < visits[0].views.size(); ++i) {
      EXPECT_GT(lasting[visit].views[i].points.size(), 0.99 * visits[visit].views[i].points.size());
    }
  }
}

}  // namespace
}  // namespace plait::placing
