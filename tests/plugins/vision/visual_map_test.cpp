#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "plait/testkit/random.hpp"
#include "plugins/measurements/visual_map/point_map.hpp"
#include "studio.hpp"

namespace plait::vision_test {
namespace {

using namespace testkit;

Measurement& add_visual_map(Fixture& fixture, const Settings& settings = {},
                            const std::string& brightness = "exposure") {
  return add_camera(fixture, brightness, settings, "visual_map");
}

/// Turns about z, once round in `period` seconds.
Motion spinning(double period) {
  return [=](double seconds) { return Pose{from_angles(0, 0, 2 * std::numbers::pi * seconds / period), Vec3::Zero()}; };
}

TEST(VisualMap, JacobiansMatchDifferencesWithTheOffsetAndMountingFree) {
  for (const auto& [lens, brightness] : {std::pair{Camera::Model::kRadtan, "exposure"},
                                         {Camera::Model::kEquidistant, "irradiance"},
                                         {Camera::Model::kRadtan, ""}}) {
    Fixture fixture(rig_with(lens), wandering);
    fixture.add_time_offset("camera");
    fixture.add_mounting("camera");
    // So much noise keeps the kernel from weakening a patch that the step has moved.
    const Settings settings{{{"min_correlation", -1.0}, {"resample_shift", 0.0}, {"grey_noise", 100.0}}};
    Measurement& camera = add_visual_map(fixture, settings, brightness);
    look_around(fixture, camera, 3);
    fixture.next_frame();
    fixture.place();
    feed(fixture);
    fixture.prepare();
    EXPECT_EQ(check_forms(fixture.estimate(), camera, {.step = 5e-3, .tolerance = 0.06}, true), Problems{})
        << brightness;
    EXPECT_EQ(check_forms(fixture.estimate(), camera), Problems{}) << brightness;
  }
}

TEST(VisualMap, KeepsTheRulesOfAMeasurement) {
  EXPECT_EQ(check_measurement({.add = [](Fixture& f) -> Node& { return add_visual_map(f); },
                               .feed = [](Fixture& f) { feed(f); },
                               .motion = wandering}),
            Problems{});
}

TEST(VisualMap, RemovesAnErrorOfSevenPixelsAndFindsTheExposure) {
  for (const char* policy : {"sequential_esikf", "saif"}) {
    Fixture fixture(small_rig(), wandering);
    Measurement& camera = add_visual_map(fixture, {{{"open_views", 0}, {"grey_noise", 1.0}, {"bearing_noise", 0.0}}});
    add_plugin(fixture, policy, "fusion", {.inputs = {{"measurements", {"camera"}}}});
    look_around(fixture, camera, 3);
    fixture.next_frame();
    fixture.place(0.03 * Vec6::Unit(2));
    feed(fixture, {.exposure = 1.3});
    fixture.run_frame();
    EXPECT_LT(pose_error(fixture).head<3>().norm(), 0.001) << policy;
    const VecX found = fixture.estimate().state().block(fixture.block("brightness.log_inverse_exposure"));
    EXPECT_NEAR(found[0], -std::log(1.3) / 2.2, 0.005) << policy;
  }
}

TEST(VisualMap, KnowsAWallAgainAfterAWholeTurn) {
  Fixture fixture(small_rig(), spinning(1.6));
  Measurement& camera = add_visual_map(fixture, {{{"open_views", 2}}});
  const double first = reported(look_around(fixture, camera, 1), "camera.points");
  const double all_round = reported(look_around(fixture, camera, 15), "camera.points");
  EXPECT_GT(all_round, 3 * first);
  // The second turn finds nearly all that it needs in the map.
  const FrameResult again = look_around(fixture, camera, 8);
  EXPECT_GT(reported(again, "camera.matches"), 0.7 * first);
  EXPECT_LT(reported(again, "camera.points"), 1.1 * all_round);
  EXPECT_EQ(fixture.estimate().state().size(), fixture.estimate().state().layout().size() + 2 * 6);

  camera.restart();
  EXPECT_EQ(next_forms(fixture, camera).size(), 0);
}

TEST(VisualMap, RaysFindThePointsThatTheLidarDoesNotSee) {
  const auto matches = [](double raycast_range) {
    Fixture fixture(small_rig(), spinning(0.2));
    look_around(fixture, add_visual_map(fixture, {{{"raycast_range", raycast_range}}}), 2);
    fixture.next_frame();
    fixture.place();
    feed(fixture);
    fixture.frame().readings.at(fixture.sensor("lidar").index).scans.clear();
    fixture.prepare();
    return reported(fixture.commit(), "camera.matches");
  };
  EXPECT_GT(matches(10), 50);
  EXPECT_EQ(matches(0), 0);
}

TEST(VisualMap, APointBehindANearerReturnIsNotUsed) {
  Fixture fixture(small_rig(), wandering);
  EXPECT_GT(reported(look_around(fixture, add_visual_map(fixture, {{{"depth_radius", 20.0}}}), 2), "camera.in_view"),
            50);
  fixture.next_frame();
  fixture.place();
  feed(fixture);
  Scan screen = scan_of_room(fixture, fixture.frame().end);
  for (LidarPoint& point : screen.points) point.position *= 0.5F;
  fixture.feed("lidar", screen);
  fixture.prepare();
  EXPECT_EQ(reported(fixture.commit(), "camera.in_view"), 0);
}

TEST(VisualMap, NoiseInTheDarkAndMissingImagesGiveNothing) {
  Fixture fixture(small_rig(), wandering);
  Measurement& camera = add_visual_map(fixture);
  Random random;
  for (int frame = 0; frame < 5; ++frame) {
    fixture.next_frame();
    Image dark{fixture.frame().end, 320, 240, {}, {}};
    for (int i = 0; i < 320 * 240; ++i) dark.grey.push_back(static_cast<std::uint8_t>(random.uniform(10, 25)));
    fixture.feed("lidar", scan_of_room(fixture, dark.stamp));
    if (frame != 3) fixture.feed("camera", dark);
    fixture.prepare();
    EXPECT_TRUE(information_at(fixture.estimate(), camera).matrix.isZero(0));
    EXPECT_GT(reported(fixture.commit(), "camera.points"), 50);
  }
}

/// A patch of a point at the origin of the plane z = 0, seen `angle` from its normal.
visual_map::Patch patch_from(int image, double angle, const visual_map::Grey& grey) {
  visual_map::Patch patch;
  patch.view = std::make_shared<visual_map::View>(visual_map::View{image, {}, std::nullopt, {}});
  patch.sight.ray = {std::sin(angle), 0, -std::cos(angle)};
  patch.pyramid = {grey};
  return patch;
}

TEST(VisualMap, TheReferenceIsTheMostFrontalOfThePatchesThatAgree) {
  Random random;
  const auto noise = [&]() -> visual_map::Grey { return 20 * random.vector(36).reshaped(9, 4).cast<float>(); };
  const visual_map::Grey wall = noise();
  visual_map::Point point{Vec3::Zero(), Vec3::UnitZ(), 0, {}};
  point.add(patch_from(1, 0.8, wall), 3);
  point.add(patch_from(2, 0.4, wall), 3);
  point.add(patch_from(3, 0, noise()), 3);
  EXPECT_EQ(point.patches.front().view->image, 2);
  EXPECT_EQ(point.newest().view->image, 3);
  point.add(patch_from(4, 1.2, wall), 3);
  ASSERT_EQ(point.patches.size(), 3);
  for (const visual_map::Patch& patch : point.patches) EXPECT_NE(patch.view->image, 3);
}

TEST(VisualMap, ForgetsByMissesTravelAndCapacityAndFreesTheViews) {
  visual_map::PointMap map(0.5);
  std::weak_ptr<const visual_map::View> oldest;
  for (int i = 0; i < 10; ++i) {
    visual_map::Point point{
        Vec3(i, 0, 0), Vec3::UnitZ(), 0, {}, static_cast<float>(i), i == 9 ? visual_map::kMostMisses : 0};
    point.add(patch_from(i, 0, visual_map::Grey::Zero()), 3);
    if (i == 0) oldest = point.newest().view;
    map.add(std::move(point));
  }
  EXPECT_FALSE(oldest.expired());
  map.forget(2, 100);
  EXPECT_EQ(map.size(), 7);
  EXPECT_TRUE(oldest.expired());
  map.forget(0, 3);
  EXPECT_EQ(map.size(), 3);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(map.in(map.key_at(Vec3(i, 0, 0))).size(), i >= 6 && i < 9 ? 1 : 0) << i;
}

}  // namespace
}  // namespace plait::vision_test
