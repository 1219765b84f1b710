#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "plait/error.hpp"
#include "plait/intake.hpp"
#include "plait/rig_file.hpp"
#include "tools/calibrate/calibrate.hpp"
#include "tools/rig_check/refined_rig.hpp"
#include "tools/rig_import/import.hpp"

namespace plait::calibrate {
namespace {

constexpr const char* kSmallRig = R"(
sensors:
  imu: {type: imu, accelerometer_matrix: [[1.01, 0.02, 0], [0, 1, 0], [0, 0.01, 0.99]], acceleration_unit: m/s^2}
  lidar: {type: lidar, T_imu_sensor: FILL_IN, sigma: {position: 0.1, position_z: 0}}
  camera:
    type: camera
    T_imu_sensor: {translation: [0.1, 0, 0], quaternion_xyzw: [0, 0, 0, 1]}
    resolution: [640, 480]
    intrinsics: [500, 501, 320, 240]
    shrink: 2
    readout: 0.01
    sigma: {rotation_x: 0}
)";

PartialRig small_rig() { return read_partial_rig(Yaml::parse(kSmallRig, "rig.yaml")); }

/// 200 samples a second, whose rates are a function of the time.
template <class Rate>
std::deque<ImuSample> samples_of(int seconds, Rate rate) {
  std::deque<ImuSample> samples;
  for (int i = 0; i < 200 * seconds; ++i) samples.push_back({from_seconds(i / 200.0), rate(i / 200.0)});
  return samples;
}

TEST(PartialRig, OnlyAMountingMayBeLeftOpen) {
  EXPECT_THAT(small_rig().unmounted, testing::ElementsAre(1));
  for (const char* wrong : {"sensors: {a: {type: lidar, topic: FILL_IN}}",
                            "sensors: {a: {type: imu}, b: {type: gnss, T_imu_sensor: FILL_IN}}",
                            "sensors: {a: {type: imu, gyroscope_matrix: [[0, 1, 0], [1, 0, 0], [0, 0, 1]]}}"}) {
    EXPECT_THROW(read_partial_rig(Yaml::parse(wrong, "rig.yaml")), InputError) << wrong;
  }
  EXPECT_THROW(read_rig(Yaml::parse(kSmallRig, "rig.yaml")), InputError);
}

TEST(PartialRig, KeepsItsCalibrationThroughAFileAndAMerge) {
  const Rig rig = small_rig().rig;
  rig_import::Draft draft = rig_import::draft_of(Rig{{Sensor{rig.sensors[0]}, Sensor{rig.sensors[2]}}, {}}, "");
  draft.sensors[0].sensor.accelerometer_matrix.setIdentity();
  draft.sensors[1].sensor.readout = 0;
  draft.sensors[1].sensor.sigmas = {{"position", 1}};
  draft.merge(rig_import::draft_of(read_rig(Yaml::parse(rig_to_yaml(rig), "again")), ""));
  EXPECT_EQ(draft.sensors[0].sensor.accelerometer_matrix, rig.imu().accelerometer_matrix);
  EXPECT_EQ(draft.sensors[1].sensor.readout, 0.01);
  EXPECT_EQ(draft.sensors[1].sensor.sigmas, rig.sensors[2].sigmas);
}

TEST(ImuMatrix, ScalesReadingsButLeavesAClippedOneAtItsLimit) {
  const Rig rig = small_rig().rig;
  std::vector<Vec3> forces;
  Intake intake(rig,
                [&](const Message& message) { forces.push_back(std::get<ImuSample>(message.data).specific_force); });
  for (int i = 0; i < 100; ++i)
    intake.push({0, ImuSample{from_seconds(i / 200.0), Vec3::Zero(), {1, i / 10.0, i < 90 ? 10 : 39.2}}});
  intake.flush();
  ASSERT_EQ(forces.size(), 100);
  EXPECT_LT((forces[10] - Vec3(1.03, 1, 9.91)).norm(), 1e-12);
  EXPECT_EQ(forces[95].z(), 39.2);
  EXPECT_EQ(forces[96].z(), 39.2);
}

TEST(RefinedRig, SaysThatItIsNoCalibration) {
  const Rig given = small_rig().rig;
  Rig refined = given;
  refined.sensors[2].T_imu_sensor.R = exp_so3({0, 0, 11 * std::numbers::pi / 180});
  const std::string text = rig_check::refined_rig_to_yaml(given, refined);
  for (const char* part :
       {"nothing has checked", "lidar: its mounting never moved", "camera: its mounting moved by 11.00°"})
    EXPECT_THAT(text, testing::HasSubstr(part));
  EXPECT_EQ(rig_to_yaml(read_rig(Yaml::parse(text, "refined"))), rig_to_yaml(refined));
}

TEST(Unknowns, MinusUndoesPlus) {
  const PartialRig given = small_rig();
  const Unknowns unknowns(given);
  EXPECT_EQ(unknowns.size(), 15 + 7 + 10);
  const VecX change = unknowns.each(&Unknown::prior).cwiseProduct(VecX::LinSpaced(unknowns.size(), -1, 1));
  const Rig moved = unknowns.plus(given.rig, change);
  EXPECT_LT((unknowns.minus(moved, given.rig) - change).norm(), 1e-9);
  EXPECT_DOUBLE_EQ(2 * moved.sensors[2].camera.value().focal_length(),
                   moved.sensors[2].recorded_camera.value().focal_length());
}

TEST(Solve, GivesTheSameWhereverThePassStarted) {
  // The data say that the two unknowns sum to 1, with a σ of 0.1.
  const Vec2 H(1, 1);
  const Vec2 sigma(2, 3);
  const auto posterior = [&](const Vec2& start, const Vec2& spread) {
    const Mat2 covariance = (H * H.transpose() / 0.01 + Mat2(spread.cwiseAbs2().cwiseInverse().asDiagonal())).inverse();
    return Solution{covariance * H * (1 - H.dot(start)) / 0.01, covariance};
  };
  const Vec2 start(5, -2);
  Pass pass;
  pass.start_sigma = Vec2(0.5, 0.2);
  pass.change = posterior(start, pass.start_sigma).change;
  pass.covariance = posterior(start, pass.start_sigma).covariance;

  const Solution solution = solve(pass, -start, sigma, 1);
  EXPECT_LT((start + solution.change - posterior(Vec2::Zero(), sigma).change).norm(), 1e-6);
  EXPECT_LT((solution.covariance - posterior(Vec2::Zero(), sigma).covariance).norm(), 1e-6);
}

TEST(NoiseDensity, IsTheFloorUnderMotionAndVibration) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, std::sqrt(200.0));
  const auto density_of = [&](double noise, double swell) {
    const auto rate = [&](double t) {
      const double size = noise * std::exp(swell * std::sin(t));
      return Vec3(std::sin(9 * t) + size * normal(random), 0.05 * std::sin(150 * t) + size * normal(random),
                  size * normal(random));
    };
    return noise_density(samples_of(30, rate), &ImuSample::angular_rate);
  };
  EXPECT_NEAR(density_of(3e-4, 0).value().value, 3e-4, 5e-5);
  EXPECT_FALSE(density_of(1e-4, 1.5)) << "it comes and goes";
  EXPECT_FALSE(density_of(1e-2, 0)) << "it is too much for noise";
}

TEST(Liveliest, PrefersThreeAxesToAFastSpin) {
  const auto rate = [](double t) {
    const Vec3 wobble(std::sin(3 * t), std::sin(4 * t), std::sin(5 * t));
    return Vec3(t >= 30 && t < 40 ? Vec3(0.3 * wobble) : wobble.cwiseProduct(Vec3(0.001, 0.001, t < 20 ? 2 : 0)));
  };
  EXPECT_EQ(liveliest(samples_of(50, rate), 10), from_seconds(30));
  EXPECT_FALSE(liveliest(samples_of(9, rate), 10));
}

}  // namespace
}  // namespace plait::calibrate
