// `plait calibrate` on simulated scenes, whose own rigs are the truth.
#include <gmock/gmock.h>

#include <regex>

#include "plait/partial_rig.hpp"
#include "plait/pipeline.hpp"
#include "plait/rig_file.hpp"
#include "plait/testkit/scratch.hpp"
#include "tools/rig_check/finding.hpp"

namespace plait {
namespace {

using rig_check::degrees_between;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testkit::run_plait;

class Calibrate : public testing::Test {
 protected:
  void stage(const std::string& text) {
    scene = scratch.write("walk.sim.yaml", text);
    truth = open_source(scene)->rig().value();
  }

  static std::string without_mountings(const Rig& rig) {
    return std::regex_replace(rig_to_yaml(rig), std::regex("    T_imu_sensor:\n(      - .*\n)+"), "");
  }

  /// Returns the exit status.
  int calibrate(const std::string& rig, const std::vector<std::string>& more = {}) {
    std::vector<std::string> arguments{"calibrate", scene, "--rig", scratch.write("given.yaml", rig), "--out", out};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const testkit::CommandResult result = run_plait(arguments);
    said = result.output;
    if (result.status != 2) {
      written = testkit::read_file(out / "rig.yaml");
      found = read_partial_rig(Yaml::parse(written, "rig.yaml")).rig;
    }
    return result.status;
  }

  /// Within these bounds, and within three of its own σ.
  void expect_mounted(const std::string& name, const Pose& right, double degrees, double metres) const {
    const Sensor& sensor = *found.find(name);
    const Vec6 error = boxminus(sensor.T_imu_sensor, right);
    EXPECT_LT(degrees_between(sensor.T_imu_sensor.R, right.R), degrees) << name;
    EXPECT_LT(error.tail<3>().norm(), metres) << name;
    for (int i = 0; i < 6; ++i) {
      const std::string key = i < 3 ? "rotation" : "position";
      const double sigma = sensor.sigma(key + "_" + "xyz"[i % 3], sensor.sigma(key, 0));
      EXPECT_LT(std::abs(error[i]) * (i < 3 ? 57.3 : 1), 3 * sigma) << name << " " << i;
    }
  }

  testkit::Scratch scratch;
  std::filesystem::path out = scratch / "out";
  std::string scene;
  Rig truth;
  Rig found;
  std::string said;
  std::string written;
};

TEST_F(Calibrate, FindsAWholeRigFromNothing) {
  stage(R"(
scene: room
duration: 14
sway: 2.5
imu: {gyro_scale_error: [0.01, 0, 0, 0, -0.008, 0, 0, 0, 0.005]}
lidars:
  - {points: 4800, time_offset: 0.2, rotation: [10, 0, 130]}
  - {points: 4800, pattern: dome, rotation: [170, 20, 0], position: [-0.3, 0.1, 0]}
cameras:
  - {width: 240, height: 180, time_offset: -0.15, readout: 0.02, focal_error: 0.02}
  - {width: 240, height: 180, fisheye: true, field: 130, rotation: [90, 0, 150]}
)");
  Rig given = truth;
  given.sensors[0].noise = {};
  ASSERT_EQ(calibrate(without_mountings(given)), 0) << said;
  for (const char* name : {"lidar", "lidar2", "camera", "camera2"})
    expect_mounted(name, truth.find(name)->T_imu_sensor, 0.2, 0.006);
  const Sensor& camera = *found.find("camera");
  EXPECT_NEAR(found.find("lidar")->time_offset, 0.2, 5e-4);
  EXPECT_NEAR(camera.time_offset, -0.15, 5e-4);
  EXPECT_NEAR(camera.readout, 0.02, 1e-3);
  EXPECT_NEAR(camera.camera.value().focal_length() / truth.find("camera")->camera.value().focal_length(), 1.02, 0.002);
  EXPECT_NEAR(found.imu().gyroscope_matrix(0, 0), 0.99, 0.003);
  EXPECT_NEAR(found.imu().noise.gyroscope_noise_density, 3e-4, 4e-5);
  EXPECT_THAT(written, ContainsRegex("time_offset: [0-9.e-]+  # found"));
  EXPECT_THAT(testkit::read_file(out / "report.html"),
              AllOf(HasSubstr("\"after\":\"iVBOR"), HasSubstr("lidar2 position")));
  EXPECT_EQ(run_plait({"run", scene, "--rig", out / "rig.yaml", "--duration", "4", "--out", scratch / "run"}).status,
            0);
}

TEST_F(Calibrate, ACarGetsAllButItsHeight) {
  stage(
      "{scene: town, duration: 25, cameras: [], lidars: [{points: 4800, rotation: [0, 0, 70], position: [0.4, 0.2, "
      "0.3]}]}");
  Pose right = truth.find("lidar")->T_imu_sensor;
  ASSERT_EQ(calibrate(without_mountings(truth)), 0) << said;
  expect_mounted("lidar", right, 0.7, 0.5);
  EXPECT_THAT(written, ContainsRegex("position_z: [0-9.]+  # not observable, and only a guess"));

  Rig given = truth;
  given.sensors[1].T_imu_sensor = boxplus(right, (Vec6() << 0, 0, 0.05, 0.05, -0.05, 0.04).finished());
  ASSERT_EQ(calibrate(rig_to_yaml(given), {"--force"}), 0) << said;
  const Pose& mounting = found.find("lidar")->T_imu_sensor;
  EXPECT_LT(degrees_between(mounting.R, right.R), 0.7);
  EXPECT_LT((mounting.p - right.p).head<2>().norm(), 0.02);
  EXPECT_NEAR(mounting.p.z(), right.p.z() + 0.04, 1e-8);
  EXPECT_THAT(written, HasSubstr("position_z: not observable, and kept as given"));
  EXPECT_THAT(said, HasSubstr("For lidar position z: Turn"));
}

TEST_F(Calibrate, AShakingRigAtRestShowsNothing) {
  stage("{scene: room, duration: 12, speed: 0, sway: 0, flaws: true, lidars: [{points: 2400}]}");
  ASSERT_EQ(calibrate(rig_to_yaml(truth)), 0) << said;
  EXPECT_THAT(said, HasSubstr("shows no mounting, clock, lens or scale"));
  for (const Sensor& sensor : found.sensors) {
    EXPECT_LT(boxminus(sensor.T_imu_sensor, truth.sensors[sensor.index].T_imu_sensor).norm(), 1e-8);
    EXPECT_EQ(sensor.time_offset, 0);
    EXPECT_EQ(sensor.readout, 0);
    EXPECT_TRUE(sensor.sigmas.empty());
  }

  EXPECT_EQ(calibrate(without_mountings(truth), {"--force", "--duration", "5"}), 3);
  const testkit::CommandResult run = run_plait({"run", scene, "--rig", out / "rig.yaml", "--out", scratch / "run"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.output, HasSubstr("`T_imu_sensor` is a placeholder"));
}

TEST_F(Calibrate, AClockThatRunsAwayDoesNotSettle) {
  stage("{scene: room, duration: 14, sway: 2, cameras: [], lidars: [{points: 4800, clock_drift: 0.003}]}");
  EXPECT_EQ(calibrate(rig_to_yaml(truth)), 3) << said;
  EXPECT_THAT(said, ContainsRegex("lidar time offset .* not settled"));
  EXPECT_EQ(found.find("lidar")->time_offset, 0);
  EXPECT_LT(boxminus(found.find("lidar")->T_imu_sensor, truth.find("lidar")->T_imu_sensor).norm(), 1e-8);
}

TEST_F(Calibrate, MendsAnInvertedMountingAndKeepsWhatIsExact) {
  stage("{scene: room, duration: 12, sway: 2.5, cameras: [], lidars: [{points: 4800, rotation: [20, 0, 70]}]}");
  Rig given = truth;
  given.sensors[1].T_imu_sensor = truth.sensors[1].T_imu_sensor.inverse();
  given.sensors[1].sigmas = {{"time_offset", 0}};
  ASSERT_EQ(calibrate(rig_to_yaml(given), {"--threads", "1"}), 0) << said;
  expect_mounted("lidar", truth.sensors[1].T_imu_sensor, 0.2, 0.01);
  EXPECT_THAT(said, Not(HasSubstr("time offset")));
  EXPECT_EQ(found.sensors[1].time_offset, 0);
  EXPECT_EQ(found.sensors[1].sigma("time_offset", 1), 0);

  const std::string alone = written;
  ASSERT_EQ(calibrate(rig_to_yaml(given), {"--threads", "2", "--force"}), 0);
  EXPECT_EQ(written, alone);
}

TEST_F(Calibrate, WithNoImuTheFirstLidarIsTheReference) {
  stage(R"({scene: room, duration: 10, sway: 2, imu: none, cameras: [],
            lidars: [{points: 4800}, {points: 4800, rotation: [20, 0, 90], time_offset: 0.05, position: [0.2, 0.1, 0]}]})");
  ASSERT_EQ(calibrate(without_mountings(truth)), 0) << said;
  expect_mounted("lidar2", truth.sensors[0].T_imu_sensor.inverse() * truth.sensors[1].T_imu_sensor, 0.2, 0.01);
  EXPECT_NEAR(found.sensors[1].time_offset, 0.05, 1e-3);
}

TEST_F(Calibrate, RefusesBadInputAndLosesNoFile) {
  stage("{scene: room, duration: 4, cameras: [], lidars: [{points: 2400}]}");
  EXPECT_EQ(calibrate(rig_to_yaml(truth), {"--duration", "1"}), 2);
  EXPECT_THAT(said, HasSubstr("a calibration needs 3 s"));
  EXPECT_EQ(calibrate("sensors: {imu: {type: imu}}"), 2);
  EXPECT_THAT(said, HasSubstr("has no LiDAR"));
  EXPECT_FALSE(std::filesystem::exists(out));

  scratch.write("out/rig.yaml", "mine");
  EXPECT_EQ(calibrate(rig_to_yaml(truth), {"--force"}), 2);
  EXPECT_EQ(testkit::read_file(out / "rig.yaml"), "mine");

  // A recording that describes its rig needs no other, and a result is not replaced by the run that reads it.
  const std::filesystem::path own = scratch / "own";
  ASSERT_NE(run_plait({"calibrate", scene, "--out", own}).status, 2);
  const std::string first = testkit::read_file(own / "rig.yaml");
  EXPECT_EQ(run_plait({"calibrate", scene, "--rig", own / "rig.yaml", "--out", own, "--force"}).status, 2);
  EXPECT_EQ(testkit::read_file(own / "rig.yaml"), first);
}

TEST_F(Calibrate, InspectAndRunPointToIt) {
  stage(R"({scene: room, duration: 12, sway: 2.5, cameras: [], lidars: [{points: 4800}],
            imu: {gyro_scale_error: [0, 0, 0, 0, 0, 0, 0, 0, 0.008]}})");
  ASSERT_EQ(run_plait({"run", scene, "--out", scratch / "right"}).status, 0);
  EXPECT_NEAR(load_rig(scratch / "right/refined_rig.yaml").imu().gyroscope_matrix(2, 2), 0.992, 0.002);

  Rig given = truth;
  given.sensors[1].T_imu_sensor.R = exp_so3({0, 0.075, 0}) * given.sensors[1].T_imu_sensor.R;
  const std::string rig = scratch.write("off.yaml", rig_to_yaml(given));
  EXPECT_THAT(run_plait({"inspect", scene, "--rig", rig}).output,
              ContainsRegex("WARNING.*degrees off.*plait calibrate"));
  EXPECT_THAT(run_plait({"run", scene, "--rig", rig, "--out", out}).output,
              HasSubstr("too far from the rig's to trust"));
}

}  // namespace
}  // namespace plait
