// Whole runs through the `plait` command.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plait/testkit/scratch.hpp"

namespace plait::testkit {
namespace {

using testing::HasSubstr;

class RunCommand : public testing::Test {
 protected:
  CommandResult run(const std::string& out, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"run", scene, "--out", scratch / out});
    return run_plait(arguments);
  }

  /// The trajectory of a run that must succeed.
  std::string trajectory(const std::string& out, const std::vector<std::string>& arguments) const {
    const CommandResult result = run(out, arguments);
    EXPECT_EQ(result.status, 0) << result.output;
    std::string bytes = read_file(scratch / out / "trajectory.tum");
    EXPECT_GT(bytes.size(), 2000);
    return bytes;
  }

  Scratch scratch;
  std::string scene = scratch.write("walk.sim.yaml", "scene: room\nduration: 4\nstart_in_motion: true\n");
};

TEST_F(RunCommand, WritesTheSameBytesOnOneThreadOrTwoAndFromItsResolvedFiles) {
  for (const std::string pipeline : {"sa-livo", "spatiotemporal", "default"}) {
    const std::string first = trajectory(pipeline, {"--pipeline", pipeline, "--threads", "1"});
    EXPECT_EQ(trajectory(pipeline + "-two", {"--pipeline", pipeline, "--threads", "2"}), first) << pipeline;
    const std::filesystem::path resolved = scratch / pipeline;
    EXPECT_EQ(
        trajectory(pipeline + "-again", {"--pipeline", resolved / "pipeline.yaml", "--rig", resolved / "rig.yaml"}),
        first)
        << pipeline;
  }
}

TEST_F(RunCommand, ShowsABreakInTheTrajectoryInEvalAndInTheMap) {
  scene =
      scratch.write("pause.sim.yaml",
                    "{scene: room, duration: 9, cameras: [], imu: {outages: [[4, 6]]}, lidars: [{outages: [[4, 6]]}]}");
  const CommandResult result = run("out", {"--pipeline", "lio", "--map"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.output, HasSubstr("2 pieces"));
  EXPECT_THAT(read_file(scratch / "out/trajectory.tum"), HasSubstr("\n# break"));
  EXPECT_THAT(run_plait({"eval", scratch / "out", scratch / "out"}).output, HasSubstr("2 stretches"));
  EXPECT_GT(read_file(scratch / "out/map-2.ply").size(), 10'000);
}

TEST_F(RunCommand, AdoptsALidarsClockThatIsFarFromTheImus) {
  scene = scratch.write(
      "late.sim.yaml",
      "{scene: room, sway: 2, start_in_motion: true, duration: 12, cameras: [], lidars: [{time_offset: 0.35}]}");
  const CommandResult result = run("out", {});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, testing::ContainsRegex("Time offset of `lidar`: \\+3(49|50)\\."));
}

TEST_F(RunCommand, TurnsSaLivoIntoSequentialWithOneSetting) {
  const std::string sequential = trajectory("a", {"--pipeline", "sequential"});
  EXPECT_EQ(trajectory("b", {"--pipeline", "sa-livo", "--set", "fusion.plugin=sequential_esikf"}), sequential);
  EXPECT_NE(trajectory("c", {"--pipeline", "sa-livo"}), sequential);
}

TEST_F(RunCommand, WritesEachCamerasCalibrationAndNeverReplacesOneThatItReads) {
  scene = scratch.write("two.sim.yaml", "scene: room\nduration: 3\ncameras: [{name: left}, {name: right}]\n");
  trajectory("first", {"--pipeline", "sa-livo", "--with", "irradiance"});
  const std::filesystem::path file = scratch / "first/brightness/right.calibration.yaml";
  const std::string calibration = read_file(file);
  const std::vector<std::string> again{"--pipeline", "spatiotemporal", "--force", "--set",
                                       "brightness/right.calibration=" + file.string()};
  trajectory("second", again);
  EXPECT_THAT(run("first", again).output, HasSubstr("which --force would replace"));
  EXPECT_EQ(read_file(file), calibration);
}

TEST_F(RunCommand, ExitsWithThreeAfterALossAndTracksAgainInANewSegment) {
  scene = scratch.write(
      "loss.sim.yaml",
      "scene: room\nlength: 66\nduration: 55\ncameras: []\nlidars: {outages: [3, 46]}\nimu: {noise_scale: 3}\n");
  const CommandResult result = run("out", {});
  EXPECT_EQ(result.status, 3) << result.output;
  const std::string frames = read_file(scratch / "out/frames.csv");
  EXPECT_THAT(frames, HasSubstr(",lost,0,"));
  EXPECT_THAT(frames.substr(frames.rfind('\n', frames.size() - 2)), testing::ContainsRegex("^\n[0-9.]+,good,[1-9]"));
}

TEST(DemoCommand, ComparesThreePipelinesAndNamesTheReport) {
  const Scratch scratch;
  const CommandResult result = run_plait({"demo", "--out", scratch / "demo"});
  EXPECT_EQ(result.status, 0) << result.output;
  const std::filesystem::path report = scratch / "demo/report.html";
  EXPECT_THAT(result.output, testing::AllOf(HasSubstr("sa-livo"), HasSubstr("sequential"), HasSubstr(report.string())));
  EXPECT_THAT(read_file(report), testing::AllOf(HasSubstr("sequential_esikf"), HasSubstr(R"("name":"default")")));
}

}  // namespace
}  // namespace plait::testkit
