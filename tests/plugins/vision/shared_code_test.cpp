#include <gtest/gtest.h>

#include <set>

#include "plait/support/vision/anchors.hpp"
#include "plait/support/vision/pyramid.hpp"
#include "plait/support/vision/sight.hpp"
#include "plait/testkit/random.hpp"
#include "studio.hpp"

namespace plait::vision_test {
namespace {

using namespace vision;
using namespace testkit;

Image speckle(int width, int height) {
  Random random;
  Image image{0, width, height, {}, {}};
  for (int i = 0; i < width * height; ++i) image.grey.push_back(static_cast<std::uint8_t>(random.bits()));
  return image;
}

TEST(Sampling, BlendsTheFourNearestPixels) {
  const Image image{0, 2, 2, {0, 100, 40, 255}, {}};
  EXPECT_FLOAT_EQ(sample(GreyView::of(image), Vec2f(0.25F, 0.5F)), 0.5F * 25 + 0.5F * (30 + 63.75F));
}

TEST(Sampling, EveryWayGivesTheSameValuesAndCentralDifferences) {
  const Image image = speckle(23, 17);
  const GreyView view = GreyView::of(image);
  Random random;
  for (int trial = 0; trial < 200; ++trial) {
    const Vec2f centre = Vec2(random.uniform(0, 23), random.uniform(0, 17)).cast<float>();
    if (!view.holds(centre, 1.5F)) continue;
    const auto at = [&](float x, float y) { return sample(view, square_pattern<4>().placed(centre + Vec2f(x, y))); };
    for (const Patch<16>& patch : {sample_with_gradient(view, square_pattern<4>().placed(centre)),
                                   sample_square_with_gradient<4>(view, centre)}) {
      EXPECT_LT((patch.value - at(0, 0)).abs().maxCoeff(), 0.01);
      EXPECT_LT((patch.dx - (at(1, 0) - at(-1, 0)) / 2).abs().maxCoeff(), 0.01);
      EXPECT_LT((patch.dy - (at(0, 1) - at(0, -1)) / 2).abs().maxCoeff(), 0.01);
    }
  }
  EXPECT_FLOAT_EQ(gradient_energy(view, {4.8F, 6.2F}), sample_with_gradient(view, Vec2f(5, 6)).tail<2>().squaredNorm());
}

TEST(Pyramid, ARampKeepsItsValueAtTheSamePlaceOnEachLevel) {
  Pyramid pyramid;
  for (const int slope : {2, 1}) {
    auto ramp = std::make_shared<Image>(Image{0, 75, 41, {}, {}});
    for (int i = 0; i < 75 * 41; ++i) ramp->grey.push_back(slope * (i % 75) + 2 * (i / 75));
    pyramid.reset(ramp);
    for (const int level : {2, 0, 1, 3}) {
      EXPECT_EQ(pyramid.level(level).width, 75 >> level);
      EXPECT_NEAR(sample(pyramid.level(level), to_level({66, 20}, level)), slope * 66 + 40, 0.51);
    }
  }
}

class Lens : public testing::TestWithParam<Camera::Model> {};
INSTANTIATE_TEST_SUITE_P(Vision, Lens, testing::Values(Camera::Model::kRadtan, Camera::Model::kEquidistant));

TEST_P(Lens, ThePoseJacobianAndTheWarpMatchDifferences) {
  const Camera camera = *rig_with(GetParam()).sensors.back().camera;
  const Pose from{from_angles(0.1, -0.2, 0.3), {0.2, 0.1, -0.3}};
  const Pose to{from_angles(-0.05, -0.1, 0.9), {0.6, -0.2, 0.4}};
  const Vec3 point(0.3, -0.4, 3);
  const Vec3 normal = Vec3(0.5, -0.3, 1).normalized();
  const Sight first = sight_of(camera, from, point).value();
  const Sight second = sight_of(camera, to, point).value();

  const auto from_pose = [&](const VecX& error) -> VecX { return sight_of(camera, boxplus(to, error), point)->pixel; };
  EXPECT_EQ(check_jacobian(from_pose, Vec6::Zero(), second.pose_jacobian()), Problems{});
  const auto transfer = [&](const VecX& pixel) -> VecX {
    const Vec3 ray = from.R * camera.unproject(pixel);
    return sight_of(camera, to, from.p + ray * normal.dot(point - from.p) / normal.dot(ray))->pixel;
  };
  EXPECT_EQ(check_jacobian(transfer, first.pixel, plane_warp(first, second, normal), {.step = 0.01}), Problems{});
  EXPECT_FALSE(sight_of(camera, from, -point));
}

/// One frame of the room, whose returns a test may disturb.
class Anchors : public testing::Test {
 protected:
  void SetUp() override {
    fixture.next_frame();
    scan = scan_of_room(fixture, fixture.frame().end);
    T_world_camera = fixture.true_pose("camera", scan.stamp);
  }

  std::vector<vision::Anchor> select(AnchorSelector& selector) {
    if (fixture.frame().of(fixture.sensor("lidar")).scans.empty()) fixture.feed("lidar", scan);
    const auto found =
        selector.select(fixture.estimate(), T_world_camera, room, [](const Vec2f& at) { return at.x(); });
    return {found.begin(), found.end()};
  }
  std::vector<vision::Anchor> select(const AnchorOptions& options) {
    AnchorSelector selector(camera(), options);
    return select(selector);
  }
  const Camera& camera() const { return *fixture.sensor("camera").camera; }

 public:
  Fixture fixture{small_rig(), wandering};
  Room room;
  Scan scan;
  Pose T_world_camera;
};

TEST_F(Anchors, EachFreeCellGivesItsBestReturn) {
  AnchorSelector selector(camera(), {.cell_size = 80});
  EXPECT_TRUE(selector.take({100, 100}));
  EXPECT_FALSE(selector.take({150, 90}));
  EXPECT_FALSE(selector.take({-1, 90}));
  std::set<int> cells;
  for (const vision::Anchor& anchor : select(selector)) {
    EXPECT_TRUE(
        cells.insert(static_cast<int>(anchor.pixel.y() / 80) * 4 + static_cast<int>(anchor.pixel.x() / 80)).second);
    EXPECT_GT(std::fmod(anchor.pixel.x(), 80), 60);
    EXPECT_TRUE(camera().sees(anchor.pixel, 8));
    EXPECT_LT((sight_of(camera(), T_world_camera, anchor.position)->pixel - anchor.pixel).norm(), 1e-3);
    EXPECT_NEAR(anchor.plane.distance(anchor.position), 0, 1e-3);
  }
  EXPECT_EQ(cells.size(), 11);
  EXPECT_FALSE(cells.contains(5));
  EXPECT_EQ(select(selector).size(), 12);
}

TEST_F(Anchors, AStepInDepthRulesAReturnOut) {
  for (const LidarPoint& point : std::vector(scan.points)) scan.points.push_back({0.7F * point.position, 0, 0});
  EXPECT_GT(select({.max_points = 6000, .depth_radius = 0}).size(), 20);
  EXPECT_EQ(select({.max_points = 6000, .depth_radius = 12}).size(), 0);
}

TEST_F(Anchors, AReturnThatIsNotSampledStillHidesAnAnchor) {
  for (const LidarPoint& point : std::vector(scan.points)) scan.points.push_back({0.7F * point.position, 0, 0});
  EXPECT_GT(select({.max_points = 100, .depth_radius = 12}).size(), 3);
  EXPECT_EQ(select({.max_points = 100, .depth_radius = 12, .every_return = true}).size(), 0);
}

TEST_F(Anchors, GrazingViewsAreRuledOut) {
  const std::vector<vision::Anchor> anchors = select({.max_view_angle = 0.4});
  EXPECT_GT(anchors.size(), 10);
  EXPECT_LT(anchors.size(), select(AnchorOptions{}).size());
  for (const vision::Anchor& anchor : anchors) {
    EXPECT_GT((anchor.position - T_world_camera.p).normalized().dot(anchor.plane.normal.cast<double>()), std::cos(0.4));
  }
}

TEST_F(Anchors, AReturnFarFromAnyPlaneIsDroppedOrTakenToFaceTheCamera) {
  for (LidarPoint& point : scan.points) point.position *= 0.7F;
  EXPECT_EQ(select(AnchorOptions{}).size(), 0);
  const std::vector<vision::Anchor> anchors = select({.needs_plane = false, .onto_plane = true});
  ASSERT_GT(anchors.size(), 40);
  for (const vision::Anchor& anchor : anchors) {
    EXPECT_NEAR((T_world_camera.p - anchor.position).normalized().dot(anchor.plane.normal.cast<double>()), 1, 1e-6);
  }
}

TEST_F(Anchors, MovingOntoThePlaneRemovesRangeErrorAndKeepsThePixel) {
  for (LidarPoint& point : scan.points) point.position *= 1.01F;
  const std::vector<vision::Anchor> anchors = select({.onto_plane = true});
  ASSERT_GT(anchors.size(), 40);
  for (const vision::Anchor& anchor : anchors) {
    EXPECT_NEAR(anchor.plane.distance(anchor.position), 0, 1e-9);
    EXPECT_LT((sight_of(camera(), T_world_camera, anchor.position)->pixel - anchor.pixel).norm(), 1e-3);
  }
}

}  // namespace
}  // namespace plait::vision_test
