#include <gtest/gtest.h>

#include "plait/installation.hpp"
#include "plait/testkit/checks.hpp"

namespace plait {
namespace {

using testkit::Fixture;
using testkit::reported;

std::unique_ptr<Node> make(const std::string& plugin) { return std::unique_ptr<Node>(load_plugin(plugin).create()); }

/// Sees the IMU's pose as it truly is, with the given information along each axis.
class PoseSensor final : public Measurement {
 public:
  const Fixture* fixture = nullptr;
  Vec6 information = Vec6::Constant(1e6);
  Vec6 floor = Vec6::Zero();
  int coarse_levels = 0;
  int associations = 0;

  Association associate(const Estimate& /*estimate*/) override {
    return associations++ < coarse_levels ? Association::kCoarse : Association::kFinal;
  }
  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    const Vec6 error = boxminus(estimate.navigation().pose, fixture->truth(estimate.frame().end).pose);
    forms.push_back({stack({estimate.variable(kRotation), estimate.variable(kPosition)}), information.asDiagonal(),
                     -information.cwiseProduct(error), 1, floor.asDiagonal()});
  }
};

struct TwoSensors {
  explicit TwoSensors(const std::string& policy) {
    lidar.fixture = camera.fixture = &fixture;
    fixture.add(make(policy), "fusion", {.inputs = {{"measurements", {"lidar", "camera"}}}});
    fixture.next_frame();
  }

  Fixture fixture;
  PoseSensor& lidar = fixture.add<PoseSensor>("lidar");
  PoseSensor& camera = fixture.add<PoseSensor>("camera");
};

class EveryPolicy : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Shipped, EveryPolicy,
                         testing::Values("saif", "information_sum", "sequential_esikf", "noise_floor"));

TEST_P(EveryPolicy, FindsTheLinearGaussianPosteriorWithAnHonestCovariance) {
  EXPECT_EQ(testkit::check_policy([] { return make(GetParam()); }, {.parameters = {{"inflation", 0.0}}}),
            testkit::Problems{});
}

TEST_P(EveryPolicy, AssociatesUntilTheAssociationIsFinal) {
  TwoSensors scene(GetParam());
  scene.camera.coarse_levels = 6;
  scene.fixture.run_frame();
  EXPECT_GE(scene.camera.associations, 7);
}

TEST(Policies, SaifAssociatesOnceUnlessThePoseMovesFar) {
  TwoSensors near("saif");
  near.fixture.place(Vec6::Constant(1e-4));
  near.fixture.run_frame();
  EXPECT_EQ(near.lidar.associations, 1);

  TwoSensors far("saif");
  far.fixture.place(Vec6::Constant(0.05));
  far.fixture.run_frame();
  EXPECT_GT(far.lidar.associations, 1);
}

TEST(Policies, SaifReportsAGateAndARescue) {
  TwoSensors scene("saif");
  scene.lidar.information << 1e6, 2e6, 3e6, 0.25, 0.04, 4e6;
  scene.camera.information << 0, 0, 0, 0, 99.96, 0;
  const FrameResult result = scene.fixture.run_frame();
  EXPECT_NEAR(reported(result, "fusion.amplitude_0"), 0.5, 1e-6);
  EXPECT_NEAR(reported(result, "fusion.gate_0"), 0.5, 1e-6);
  EXPECT_EQ(reported(result, "fusion.rescued_0"), 0);
  EXPECT_NEAR(reported(result, "fusion.amplitude_1"), 10, 1e-6);
  EXPECT_EQ(reported(result, "fusion.gate_1"), 1);
  EXPECT_EQ(reported(result, "fusion.rescued_1"), 1);
  EXPECT_NEAR(reported(result, "fusion.share.camera"), 1e-5, 1e-7);
  EXPECT_EQ(result.status, Status::kDegraded);
}

TEST(Policies, NoiseFloorLetsAWeakCameraRescueWhatTheLidarOnlyThinksItKnows) {
  TwoSensors scene("noise_floor");
  scene.lidar.information[3] = scene.lidar.floor[3] = 6000;
  scene.camera.information << 0, 0, 0, 2000, 0, 0;
  const FrameResult result = scene.fixture.run_frame();
  EXPECT_NEAR(reported(result, "fusion.gate_0"), 0.25, 0.02);
  EXPECT_EQ(reported(result, "fusion.rescued_0"), 1);
  EXPECT_EQ(result.status, Status::kGood);
}

TEST(Policies, LongBlindnessIsALoss) {
  TwoSensors scene("noise_floor");
  scene.lidar.information[3] = scene.camera.information[3] = 0;
  for (int second = 1; second <= 90; ++second) {
    EXPECT_EQ(scene.fixture.run_frame().status, Status::kDegraded);
    scene.fixture.next_frame(1);
  }
  EXPECT_EQ(scene.fixture.run_frame().status, Status::kLost);
}

}  // namespace
}  // namespace plait
