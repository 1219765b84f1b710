#include <gtest/gtest.h>

#include <numbers>

#include "plait/alignment.hpp"
#include "plait/camera.hpp"
#include "plait/correction.hpp"
#include "plait/testkit/checks.hpp"
#include "plait/testkit/random.hpp"

namespace plait::testkit {
namespace {

TEST(RigidFit, FindsAMotionFarFromTheOriginAndHeedsWeights) {
  Random random;
  const Pose truth = random.pose();
  const Vec3 far(4e5, 5e6, 100);
  RigidFit fit;
  for (int i = 0; i < 50; ++i) {
    const Vec3 point = far + random.vec3();
    fit.add(point, truth * point, random.uniform(0.1, 2));
  }
  fit.add(far, truth * far + Vec3::UnitX(), 1e-9);
  EXPECT_LT((fit.T_to_from() * far - truth * far).norm(), 1e-6);
  EXPECT_LT(log_so3(fit.T_to_from().R * truth.R.transpose()).norm(), 1e-8);
  EXPECT_NEAR(fit.T_to_from(best_yaw).R(2, 2), 1, 1e-12);
}

/// Zero, both sides of the switch from series to closed form, and nearly half a turn.
constexpr std::array<double, 8> kAngles{0, 1e-9, 1e-4, 0.0316, 0.0317, 0.5, 2, std::numbers::pi - 1e-4};

TEST(So3, ExpIsTheRotationAboutItsAxisAndLogUndoesIt) {
  Random random;
  for (const double angle : kAngles) {
    const Vec3 axis = random.vec3().normalized();
    const Mat3 R = exp_so3(angle * axis);
    EXPECT_LT((R - Eigen::AngleAxisd(angle, axis).toRotationMatrix()).norm(), 1e-14) << angle;
    EXPECT_LT((log_so3(R) - angle * axis).norm(), 1e-11) << angle;
  }
}

TEST(So3, LeftJacobianMatchesDifferences) {
  Random random;
  for (const double angle : kAngles) {
    const Vec3 phi = angle * random.vec3().normalized();
    const auto error = [&](const VecX& moved) -> VecX { return log_so3(exp_so3(moved) * exp_so3(-phi)); };
    EXPECT_EQ(check_jacobian(error, phi, left_jacobian_so3(phi), {.tolerance = 1e-8}), Problems{}) << angle;
  }
}

TEST(Poses, KeepTheManifoldsIdentities) {
  Random random;
  for (int i = 0; i < 100; ++i) {
    const Pose a = random.pose();
    const Pose b = random.pose();
    const Vec3 point = random.vec3();
    EXPECT_LT(boxminus(boxplus(b, boxminus(a, b)), a).norm(), 1e-12);
    EXPECT_LT(boxminus(a * a.inverse(), Pose{}).norm(), 1e-12);
    EXPECT_LT(((a * b) * point - a * (b * point)).norm(), 1e-12);
    EXPECT_LT((boxminus(interpolate(a, b, 0.25), a) - 0.25 * boxminus(b, a)).norm(), 1e-12);
  }
}

TEST(Spectra, RebuildTheirMatrixWithRisingValues) {
  const MatX root = Random().matrix(7, 7);
  const MatX A = root.lazyProduct(root.transpose());
  const Spectrum spectrum = spectrum_of(A);
  EXPECT_TRUE(std::is_sorted(spectrum.values.begin(), spectrum.values.end()));
  EXPECT_TRUE(A.lazyProduct(spectrum.vectors).isApprox(spectrum.vectors * spectrum.values.asDiagonal()));
  EXPECT_TRUE(solve_positive(A, A).isIdentity(1e-8));
}

TEST(Corrections, BlendBetweenAnchorsAndHoldBeyondThem) {
  const Pose pose = Random().pose();
  Correction correction;
  EXPECT_EQ(correction.apply(5, pose).p, pose.p);
  correction.anchors = {{100, {Mat3::Identity(), {1, 0, 0}}}, {200, {Mat3::Identity(), {3, 0, 0}}}};
  EXPECT_NEAR(correction.apply(0, pose).p.x(), pose.p.x() + 1, 1e-12);
  EXPECT_NEAR(correction.apply(175, pose).p.x(), pose.p.x() + 2.5, 1e-12);
  EXPECT_NEAR(correction.apply(900, pose).p.x(), pose.p.x() + 3, 1e-12);
}

TEST(Corrections, ReviseAPoseBeforeTheAnchorsApply) {
  Random random;
  const Pose pose = random.pose();
  const Pose revision = random.pose();
  const Pose T_map_odom = random.pose();
  Correction correction;
  correction.revisions = {{100, random.pose()}, {200, revision}, {300, random.pose()}};
  EXPECT_LT(boxminus(correction.apply(200, pose), revision * pose).norm(), 1e-12);
  correction.anchors = {{0, T_map_odom}};
  EXPECT_LT(boxminus(correction.apply(200, pose), T_map_odom * revision * pose).norm(), 1e-12);
}

std::vector<Camera> lenses() {
  using Model = Camera::Model;
  return {Camera({Model::kRadtan, 640, 480, {460, 458, 322, 236}, {-0.28, 0.07, 2e-4, -3e-4, 0.01}}),
          Camera({Model::kEquidistant, 720, 540, {350, 351, 366, 255}, {-0.04, -0.01, 0.009, -0.003, 0}}),
          Camera({Model::kEquidistant, 512, 512, {150, 150, 255, 257}, {0.003, 0.001, 0, 0, 0}}),
          Camera({Model::kRational, 1280, 800, {570, 571, 640, 400}, {4.2, 1.1, 3e-4, -2e-4, 0.02}, {4.55, 2.4, 0.17}}),
          Camera({Model::kDoubleSphere, 512, 400, {158, 159, 255, 201}, {-0.17, 0.59}}),
          Camera({Model::kEucm, 512, 400, {191, 192, 255, 201}, {0.63, 1.04}})};
}

TEST(Cameras, AgreeWithTheirPapers) {
  const Vec3 point(0.9, -0.5, 1.5);
  const double shifted = -0.17 * point.norm() + 1.5;
  EXPECT_NEAR(lenses()[4].project(point).value().x(),
              255 + 158 * 0.9 / (0.59 * std::sqrt(1.06 + shifted * shifted) + 0.41 * shifted), 1e-9);
  EXPECT_NEAR(lenses()[5].project(point).value().x(),
              255 + 191 * 0.9 / (0.63 * std::sqrt(1.04 * 1.06 + 2.25) + 0.37 * 1.5), 1e-9);
  for (const Camera& camera : lenses())
    EXPECT_NEAR(camera.project({1e-6, 0, 1}).value().x() - camera.principal_point().x(), 1e-6 * camera.focal_length(),
                1e-9);
}

TEST(Cameras, ProjectWhatTheyUnprojectWithTheRightJacobian) {
  Random random;
  for (const Camera& camera : lenses()) {
    std::vector<Vec2> pixels{{0, 0}, {camera.width() - 1, camera.height() - 1}, camera.principal_point()};
    while (pixels.size() < 50)
      pixels.emplace_back(random.uniform(0, camera.width()), random.uniform(0, camera.height()));
    for (const Vec2& pixel : pixels) {
      const Vec3 point = random.uniform(0.5, 20) * camera.unproject(pixel);
      Camera::Jacobian jacobian;
      const std::optional<Vec2> found = camera.project(point, &jacobian);
      ASSERT_TRUE(found) << pixel.transpose();
      EXPECT_LT((*found - pixel).norm(), 1e-6);
      const auto project = [&](const VecX& moved) -> VecX { return camera.project(moved).value(); };
      EXPECT_EQ(check_jacobian(project, point, jacobian), Problems{}) << pixel.transpose();
    }
  }
}

TEST(Cameras, RefusePointsBehindThemOrWhereDistortionFoldsBack) {
  const Camera camera({Camera::Model::kRadtan, 640, 480, {500, 500, 320, 240}, {-0.2, 0, 0, 0, 0}});
  EXPECT_FALSE(camera.project({0, 0, -1}));
  EXPECT_FALSE(camera.project({2.2, 0, 1}));  // The polynomial would put it near the image's centre.
}

TEST(Cameras, ShrinkAboutPixelCentresAndKeepTheirMask) {
  auto mask = std::make_shared<Camera::Mask>(640 * 480, 1);
  (*mask)[100 * 640 + 201] = 0;
  const Camera camera(lenses().front().calibration(), mask);
  const Camera half = camera.shrunk(2);
  EXPECT_LT((half.project(camera.unproject({40.5, 60.5})).value() - Vec2(20, 30)).norm(), 1e-6);
  EXPECT_TRUE(camera.sees({204, 100}, 2));
  EXPECT_FALSE(camera.sees({203, 100}, 2));
  EXPECT_FALSE(camera.sees({1, 300}, 2));
  EXPECT_FALSE(half.sees({100, 50}));
  EXPECT_TRUE(half.sees({101, 50}));
}

}  // namespace
}  // namespace plait::testkit
