#include <gtest/gtest.h>

#include "plugins/measurements/lidar_intensity/texture.hpp"
#include "room.hpp"

namespace plait::testkit {
namespace {

Measurement& add_lidar(Fixture& fixture, bool continuous) {
  add_plugin(fixture, continuous ? "merged_planes" : "voxel_planes", "map");
  return static_cast<Measurement&>(add_plugin(
      fixture, "point_to_plane", "lidar", {.parameters = {{"continuous", continuous}}, .inputs = {{"map", {"map"}}}}));
}

Measurement& add_tracker(Fixture& fixture) {
  add_lidar(fixture, true);
  return static_cast<Measurement&>(add_plugin(fixture, "patch_tracker", "camera", {.inputs = {{"map", {"map"}}}}));
}

/// Commits some frames at the true pose, and leaves the next one fed.
void walk(Fixture& fixture, const Room& room, int frames, bool camera = false, double last_gain = 1) {
  for (int i = 0; i <= frames; ++i) {
    fixture.next_frame();
    fixture.place();
    room.scan(fixture);
    if (camera && i + 3 >= frames) room.photograph(fixture, i == frames ? last_gain : 1);
    if (i == frames) return;
    fixture.prepare();
    fixture.commit();
  }
}

/// The step that a measurement alone would take.
Vec6 preferred_step(Fixture& fixture, Measurement& measurement) {
  const Information information = information_at(fixture.estimate(), measurement);
  return solve_positive(information.pose_block(), VecX(information.pose_vector()));
}

class RigidOrContinuous : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(PointToPlane, RigidOrContinuous, testing::Bool());

TEST_P(RigidOrContinuous, JacobiansMatchFiniteDifferencesOfFreshResiduals) {
  Fixture fixture;
  fixture.add_time_offset("lidar");
  fixture.add_mounting("lidar");
  Measurement& lidar = add_lidar(fixture, GetParam());
  walk(fixture, {}, 6);
  fixture.prepare();
  EXPECT_EQ(check_forms(fixture.estimate(), lidar, {.step = 1e-3, .tolerance = 0.05}, true), Problems{});
}

TEST_P(RigidOrContinuous, KeepsTheRulesOfAMeasurement) {
  EXPECT_EQ(check_measurement({.add = [](Fixture& fixture) -> Node& { return add_lidar(fixture, GetParam()); },
                               .feed = [](Fixture& fixture) { Room{.range_noise = 0.01}.scan(fixture, 3000); }}),
            Problems{});
}

TEST(PointToPlane, NoiseFloorExplainsTheInformationAlongACorridor) {
  Fixture fixture;
  Measurement& lidar = add_lidar(fixture, false);
  walk(fixture, {.low = {-100, -3.2, -2.3}, .high = {100, 4.1, 2.7}, .range_noise = 0.02}, 12);
  fixture.prepare();
  lidar.associate(fixture.estimate());
  std::vector<Form> forms;
  lidar.linearize(fixture.estimate(), forms);
  ASSERT_EQ(forms.size(), 1U);
  const VecX ratio = forms[0].information.diagonal().cwiseQuotient(forms[0].noise_floor.diagonal());
  EXPECT_GT(ratio[3], 0.3);
  EXPECT_LT(ratio[3], 3);
  EXPECT_GT(ratio[4], 50);
  EXPECT_GT(ratio[5], 50);
}

TEST(PointToPlane, DeclaresTrackingLostWhenScansKeepMissingTheMap) {
  Fixture fixture;
  add_lidar(fixture, true);
  walk(fixture, {}, 5);
  EXPECT_EQ(fixture.run_frame().status, Status::kGood);
  Status status = Status::kGood;
  for (int i = 0; i < 5; ++i) {
    fixture.next_frame();
    Room{.range_noise = 1.5}.scan(fixture);
    status = fixture.run_frame().status;
    EXPECT_NE(status, Status::kGood);
  }
  EXPECT_EQ(status, Status::kLost);
}

TEST(PatchTracker, PullsThePoseBackDespiteAChangeOfExposure) {
  Fixture fixture;
  Measurement& camera = add_tracker(fixture);
  walk(fixture, {}, 7, true, 0.6);
  const Vec6 error = (Vec6() << 0.001, -0.002, 0.001, 0.01, -0.005, 0.005).finished();
  fixture.place(error);
  fixture.prepare();
  const Vec6 left = error + preferred_step(fixture, camera);
  EXPECT_LT(left.head<3>().norm(), 4e-4);
  EXPECT_LT(left.tail<3>().norm(), 2e-3);
}

TEST(PatchTracker, JacobiansMatchFiniteDifferences) {
  Fixture fixture;
  fixture.add_time_offset("camera");
  fixture.add_mounting("camera");
  Measurement& camera = add_tracker(fixture);
  walk(fixture, {}, 7, true);
  fixture.prepare();
  EXPECT_EQ(check_forms(fixture.estimate(), camera, {.step = 1e-5, .tolerance = 0.05}), Problems{});
}

TEST(PatchTracker, KeepsTheRulesOfAMeasurement) {
  const auto feed = [](Fixture& fixture) {
    Room{}.scan(fixture, 4000);
    Room{}.photograph(fixture);
  };
  EXPECT_EQ(check_measurement({.add = add_tracker, .feed = feed}), Problems{});
}

Measurement& add_intensity(Fixture& fixture) {
  add_lidar(fixture, true);
  const Settings settings{.parameters = {{"wake_sigma", 0.0}, {"cell_size", 0.3}}, .inputs = {{"map", {"map"}}}};
  return static_cast<Measurement&>(add_plugin(fixture, "lidar_intensity", "intensity", settings));
}

TEST(LidarIntensity, TextureGradientMatchesFiniteDifferences) {
  Random random;
  for (int axis = 0; axis < 3; ++axis) {
    lidar_intensity::Texture texture(0.2);
    for (int i = 0; i < 4000; ++i) {
      Vec3 at = 0.5 * random.vec3();
      at[axis] = 0.7;
      texture.paint({at, axis}, static_cast<float>(Room::paint(2 * at)));
    }
    Vec3 at(-0.13, 0.11, 0.27);
    at[axis] = 0.7;
    const auto read = [&](const Vec3& place) { return texture.read({place, axis}).value(); };
    EXPECT_NEAR(read(at).value, Room::paint(2 * at), 0.2);
    EXPECT_EQ(check_jacobian([&](const VecX& place) { return VecX(VecX::Constant(1, read(place).value)); }, at,
                             read(at).gradient.cast<double>().transpose(), {.step = 1e-2, .tolerance = 1e-3}),
              Problems{});
  }
}

TEST(LidarIntensity, PullsThePoseBackAlongTheSurfaces) {
  Fixture fixture;
  Measurement& intensity = add_intensity(fixture);
  walk(fixture, {}, 12);
  const Vec6 error = (Vec6() << 0, 0, 0.004, 0.02, -0.015, 0.01).finished();
  fixture.place(error);
  fixture.prepare();
  const Vec6 left = error + preferred_step(fixture, intensity);
  EXPECT_LT(left.head<3>().norm(), 0.4 * error.head<3>().norm());
  EXPECT_LT(left.tail<3>().norm(), 0.4 * error.tail<3>().norm());
}

TEST(LidarIntensity, KeepsTheRulesOfAMeasurement) {
  EXPECT_EQ(
      check_measurement({.add = add_intensity, .feed = [](Fixture& fixture) { Room{}.scan(fixture); }, .frames = 7}),
      Problems{});
}

}  // namespace
}  // namespace plait::testkit
