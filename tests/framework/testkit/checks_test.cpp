#include "plait/testkit/checks.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace plait::testkit {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Measures the LiDAR's position, with a fault of the test's choosing.
class Locator : public Measurement {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor(kLidar, lidar_);
    declaration.parameter("fault", fault_, "");
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    const SensorPose pose = estimate.pose(*lidar_, estimate.frame().end);
    const Vec3 truth = swaying(seconds_at(estimate.frame().end)) * lidar_->T_imu_sensor.p;
    MatX jacobian = Mat6::Identity().bottomRows(3);
    if (fault_ == "jacobian") jacobian(1, 4) = 1.1;
    if (fault_ == "memory") sigma_ *= 1.01;
    if (fault_ != "silent")
      forms.push_back(make_form(pose.variable, jacobian, pose.pose.p - truth, Vec3::Constant(sigma_)));
    if (fault_ == "indefinite") forms.back().information(0, 0) = -1;
  }

  void report(Report& report) const override { report.add("sigma", sigma_); }

 private:
  const Sensor* lidar_ = nullptr;
  std::string fault_;
  double sigma_ = 0.001;
};

class Summing : public FusionPolicy {
 public:
  explicit Summing(double weight) : weight_(weight) {}

  void fuse(Update& update) override {
    Information sum = update.nothing();
    for (const auto* group : {&measurements(), &ungated()}) {
      for (Measurement* measurement : *group) sum.add(update.linearize(*measurement).at(0), weight_);
    }
    update.step(sum);
    update.conclude();
  }

 private:
  double weight_;
};

Problems forms_of(const std::string& fault) {
  Fixture fixture;
  auto& locator = fixture.add<Locator>("locator", {.parameters = {{"fault", fault}}});
  fixture.add_time_offset("lidar");
  fixture.next_frame();
  return check_forms(fixture.estimate(), locator);
}

Problems conduct_of(const std::string& fault) {
  const auto add = [&](Fixture& fixture) -> Node& {
    return fixture.add<Locator>("locator", {.parameters = {{"fault", fault}}});
  };
  return check_measurement({add, [](Fixture& /*fixture*/) {}});
}

TEST(Fixtures, DriveAMeasurementToTheTruth) {
  Fixture fixture;
  fixture.add<Locator>("locator");
  fixture.next_frame();
  fixture.place(0.02 * Vec6::Unit(4));
  const FrameResult result = fixture.run_frame();
  EXPECT_LT(boxminus(result.navigation.pose, swaying(0.1)).norm(), 3e-4);
  EXPECT_EQ(reported(result, "locator.sigma"), 0.001);
}

TEST(Fixtures, RefuseWhatANodeDoesNotDeclare) {
  Fixture fixture;
  EXPECT_THROW(fixture.add<Locator>("a", {.parameters = {{"falt", "x"}}}), std::logic_error);
  EXPECT_THROW(fixture.add<Locator>("b", {.parameters = {{"fault", 1}}}), std::logic_error);
  EXPECT_THROW(fixture.add<Locator>("c", {.sensor = "radar"}), std::logic_error);
}

TEST(Checks, FindAWrongJacobianAndNameItsBlock) {
  EXPECT_EQ(forms_of(""), Problems{});
  EXPECT_THAT(forms_of("jacobian"), Contains(HasSubstr("position[1]")));
  EXPECT_THAT(forms_of("silent"), Contains(HasSubstr("no information")));

  const auto square = [](const VecX& x) -> VecX { return x.cwiseAbs2(); };
  EXPECT_EQ(check_jacobian(square, Vec2(1, 2), Vec2(2, 4).asDiagonal()), Problems{});
  EXPECT_THAT(check_jacobian(square, Vec2(1, 2), Vec2(2, 4.01).asDiagonal()), Contains(HasSubstr("column 1")));
  EXPECT_THAT(check_jacobian(square, Vec2(1, 2), Mat3::Zero()), Contains(HasSubstr("should be 2 × 2")));
}

TEST(Checks, FindAMeasurementThatBreaksTheRules) {
  EXPECT_EQ(conduct_of(""), Problems{});
  EXPECT_THAT(conduct_of("memory"), Contains(HasSubstr("only commit()")));
  EXPECT_THAT(conduct_of("indefinite"), Contains(HasSubstr("indefinite")));
  EXPECT_THAT(conduct_of("silent"), Contains(HasSubstr("no information")));
}

TEST(Checks, FindAPolicyThatCountsTwice) {
  EXPECT_EQ(check_policy([] { return std::make_unique<Summing>(1); }), Problems{});
  EXPECT_THAT(check_policy([] { return std::make_unique<Summing>(2); }),
              testing::ElementsAre(HasSubstr("mean is"), HasSubstr("covariance"), HasSubstr("NEES")));
}

TEST(Checks, TellAConservativePolicyFromABoldOneAndADeafOne) {
  const auto weighing = [](double weight) { return [weight] { return std::make_unique<Summing>(weight); }; };
  EXPECT_THAT(check_policy(weighing(0.5)), Contains(HasSubstr("covariance")));
  for (const double weight : {1.0, 0.5, 0.1})
    EXPECT_EQ(check_conservative_policy(weighing(weight)), Problems{}) << weight;
  EXPECT_THAT(check_conservative_policy(weighing(1.1)), Contains(HasSubstr("narrower")));
  EXPECT_THAT(check_conservative_policy(weighing(3)), Contains(HasSubstr("NEES")));
  EXPECT_THAT(check_conservative_policy(weighing(1e-4)), testing::ElementsAre(HasSubstr("of the way")));
}

}  // namespace
}  // namespace plait::testkit
