// The `plait` command as a user meets it: arguments in; files, messages and an exit status out.
#include "tests/tools/run/command.hpp"

namespace plait::doubles {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kSabotage = "--set bad.plugin=saboteur --set fusion.inputs.ungated+=bad --set bad.does=";

TEST_F(Command, RunFillsItsFolder) {
  ASSERT_EQ(run("--threads 2 --out new/out"), 0) << said;
  EXPECT_THAT(said, HasSubstr("Note: The room is made up."));
  EXPECT_NEAR(whole_frames("new/out"), 30, 1);
  EXPECT_THAT(file("new/out/frames.csv"), StartsWith("time,status,segment,iterations,ms,"));
  EXPECT_EQ(lines("new/out/truth.tum"), 601);
  const Yaml figures = summary("new/out");
  for (const char* key : {"estimator_ms_mean", "estimator_ms_p99", "wall_s", "cpu_s", "peak_rss_mb"}) {
    EXPECT_GT(figures.at(key).number(), 0) << key;
  }
  EXPECT_NEAR(figures.at("path_m").number(), (1 - std::cos(3)) * std::sqrt(0.14), 0.03);
  EXPECT_EQ(figures.at("threads").integer(), 2);
  EXPECT_EQ(figures.at("loops").integer(), 0);
  EXPECT_TRUE(figures.at("time_offsets_s").is_map());
  EXPECT_TRUE(fs::exists(figures.at("plugin_files").at("room").text()));
}

TEST_F(Command, RunGivesTheSameBytesOnAnyThreadsAndFromItsResolvedFiles) {
  ASSERT_EQ(run("--threads 1 --set map.voxel_size=0.7 --out one"), 0) << said;
  ASSERT_EQ(plait("run room --threads 2 --pipeline one/pipeline.yaml --rig one/rig.yaml --out two"), 0) << said;
  for (const std::string name : {"/trajectory.tum", "/pipeline.yaml", "/rig.yaml"}) {
    EXPECT_EQ(file("one" + name), file("two" + name)) << name;
  }
}

TEST_F(Command, RunDropsPointsByItsSeedAndReadsOnlyItsSpan) {
  const std::string options = "--start 0.5 --duration 2 --dropout 0.3 ";
  ASSERT_EQ(run(options + "--seed 1 --threads 1 --out a"), 0) << said;
  ASSERT_EQ(run(options + "--seed 1 --threads 2 --out b"), 0);
  ASSERT_EQ(run(options + "--seed 2 --out c"), 0);
  EXPECT_EQ(file("a/trajectory.tum"), file("b/trajectory.tum"));
  EXPECT_NE(file("a/trajectory.tum"), file("c/trajectory.tum"));
  EXPECT_NEAR(whole_frames("a"), 20, 1);
  EXPECT_THAT(file("a/trajectory.tum"), StartsWith("1700000000.5"));
}

TEST_F(Command, ASinkNeverChangesTheTrajectory) {
  write("two.sim.yaml", "{scene: room, duration: 3, lidars: [{points: 3200}, {points: 3200, rate: 7}]}");
  const std::string command =
      "run two.sim.yaml --pipeline sa-livo --set camera.enabled=false "
      "--set brightness.enabled=false --set lidar.sensor=lidar2 --dropout 0.1 ";
  ASSERT_EQ(plait(command + "--out plain"), 0) << said;
  ASSERT_EQ(plait(command + "--map --with colmap --out mapped"), 0) << said;
  EXPECT_EQ(file("plain/trajectory.tum"), file("mapped/trajectory.tum"));
  EXPECT_FALSE(fs::is_empty(scratch / "mapped/colmap/images"));
  EXPECT_NEAR(summary("mapped").at("scans").integer(), 21, 2);
}

TEST_F(Command, DefaultFitsARecordingsOwnRigOfTwoLidarsAndTwoCameras) {
  write(
      "four.sim.yaml",
      "{scene: room, duration: 3, lidars: [{}, {pattern: dome}], cameras: [{}, {rotation: [0, 0, 180], phase: 0.07}]}");
  ASSERT_EQ(plait("run four.sim.yaml --out one"), 0) << said;
  EXPECT_THAT(file("one/frames.csv"), AllOf(HasSubstr("ms.lidar/lidar2"), HasSubstr("ms.camera/camera2")));
  ASSERT_EQ(plait("run four.sim.yaml --pipeline one/pipeline.yaml --rig one/rig.yaml --out two"), 0) << said;
  EXPECT_EQ(file("one/trajectory.tum"), file("two/trajectory.tum"));
}

TEST_F(Command, TheEstimatorsTimeIncludesTheSourcesPreparation) {
  for (const int threads : {1, 2}) {
    ASSERT_EQ(plait(fmt::format("run room --duration 2 --pipeline lio --threads {} --out timed --force", threads)), 0)
        << said;
    const Yaml figures = summary("timed");
    EXPECT_GT(figures.at("preparation_ms_mean").number(), 0);
    EXPECT_GT(figures.at("estimator_ms_mean").number(), figures.at("preparation_ms_mean").number());
  }
}

TEST_F(Command, CheckStartsTheNodes) {
  for (const std::string& name : config_names("pipelines")) EXPECT_EQ(plait("check " + name), 0) << said;
  for (std::string name : config_names("overlays")) {
    if (name == "within") name += " --set within.map=" + fs::absolute("tests/plugins/atlas/version1.atlas").string();
    EXPECT_EQ(plait("check sa-livo --with " + name), 0) << said;
    // Only photometric takes a brightness model.
    EXPECT_EQ(plait("check default --with " + name), name == "irradiance" ? 2 : 0) << said;
  }
  EXPECT_EQ(plait("check default --with within"), 2);
  EXPECT_THAT(said, HasSubstr("name a map with --within"));
  for (const std::string rig : {"", " --rig hilti22"}) {
    EXPECT_EQ(plait("check sa-livo --set camera.max_rejection=0.5 --set camera.good_rejection=0.6" + rig), 2);
    EXPECT_THAT(said, HasSubstr("must be above good_rejection"));
  }
}

TEST_F(Command, AFailingPluginIsNamedAndWhatWasEstimatedIsSaved) {
  for (const std::string does : {"throw", "nan", "indefinite"}) {
    EXPECT_EQ(run(fmt::format("{0}{1} --set diary.plugin=diary --out {1}", kSabotage, does)), 1) << said;
    EXPECT_THAT(said, HasSubstr("node `bad` (plugin saboteur)"));
    EXPECT_NEAR(whole_frames(does), 20, 1);
    EXPECT_EQ(file(does + "/diary/frames.txt"), std::to_string(whole_frames(does)));
    EXPECT_THAT(summary(does).at("error").text(), HasSubstr("saboteur"));
  }
}

TEST_F(Command, ARunThatEndsEarlyLeavesValidFiles) {
  const std::vector<std::tuple<std::string, int, std::string>> mishaps{
      {"corruption", 2, "the room is corrupt"}, {"bug", 1, "(plugin room) failed"}, {"ctrl_c", 1, "Interrupted"}};
  for (const auto& [mishap, status, message] : mishaps) {
    const int threads = mishap == "ctrl_c" ? 1 : 2;
    EXPECT_EQ(run(fmt::format("--set source.mishap={0} --threads {1} --out {0}", mishap, threads)), status);
    EXPECT_THAT(said, HasSubstr(message));
    EXPECT_NEAR(whole_frames(mishap), 20, 1);
  }
}

TEST_F(Command, ALostTrackExitsWithThree) {
  EXPECT_EQ(run(kSabotage + "lose --out out"), 3);
  EXPECT_THAT(said, HasSubstr("(bad: on purpose)"));
  EXPECT_NEAR(whole_frames("out"), 30, 1);
  EXPECT_EQ(summary("out").at("lost_frames").integer(), 1);
  EXPECT_THAT(file("out/frames.csv"), AllOf(HasSubstr(",lost,"), testing::Not(HasSubstr("nan"))));
}

TEST_F(Command, ASceneIsFoundByItsNameUnlessARecordingHasThatName) {
  const std::string command = "run room --pipeline lio --duration 1.5 --progress share --out room --force";
  for (int again = 0; again < 2; ++again) ASSERT_EQ(plait(command), 0) << said;
  EXPECT_THAT(summary("room").at("recording").text(), testing::EndsWith("scenes/room.sim.yaml"));
  EXPECT_EQ(file("share"), "1\n");
  EXPECT_EQ(plait("rig room"), 0) << said;

  write("room/metadata.yaml", "damaged");
  EXPECT_EQ(plait(command), 2);
  EXPECT_THAT(said, HasSubstr("For the shipped scene of that name"));
  EXPECT_EQ(plait("run corridoor --out out"), 2);
  EXPECT_THAT(said, HasSubstr("did you mean `corridor`?"));
}

TEST_F(Command, BadUsageExitsWithTwoAndWritesNothing) {
  write("file", "");
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "--out is missing"},
      {"--out out --treads 1", "did you mean `--threads`?"},
      {"--out out --threads many", "must be a number"},
      {"--out out --start -1", "--start must be"},
      {"--out out --dropout 1", "--dropout must be"},
      {"--out out --out again", "--out is given twice"},
      {"--out out surplus", "one argument too many"},
      {"--out out --rig none.yaml", "there is no file `none.yaml`"},
      {"--out file", "is a file"},
      {"--out file/below", "cannot write to the folder file/below"}};
  for (const auto& [arguments, message] : faults) {
    EXPECT_EQ(run(arguments), 2) << arguments;
    EXPECT_THAT(said, HasSubstr(message));
  }
  EXPECT_FALSE(fs::exists(scratch / "out"));
  EXPECT_EQ(plait("rnu"), 2);
  EXPECT_THAT(said, HasSubstr("did you mean `run`?"));
  EXPECT_EQ(plait("run --help"), 0);
  EXPECT_THAT(said, StartsWith("Usage: plait run RECORDING --out DIR"));
}

TEST_F(Command, PluginsDescribesParametersFromTheirDeclarations) {
  ASSERT_EQ(plait("plugins store"), 0) << said;
  EXPECT_THAT(said, AllOf(HasSubstr("width = 0.1 m (number from 0 up to 5)"), HasSubstr("Offers: store/1")));
  ASSERT_EQ(plait("plugins store --markdown"), 0);
  EXPECT_THAT(said, HasSubstr("| `width` | 0.1 m | number from 0 up to 5 | A length \\| in metres. |"));
  ASSERT_EQ(plait("plugins store --schema"), 0);
  const Yaml node = Yaml::parse(said, "schema").at("properties").at("nodes").at("additionalProperties");
  const Yaml& keys = node.at("allOf").items()[0].at("then").at("properties");
  EXPECT_EQ(keys.at("shelves").at("type").text(), "integer");
  EXPECT_EQ(keys.at("weights").at("items").at("maximum").number(), 1);
  EXPECT_EQ(plait("plugins", fmt::format("PLAIT_PLUGIN_PATH='{}'", folder("bad").string())), 2);
  EXPECT_THAT(said, AllOf(HasSubstr("imu_motion"), HasSubstr("old_interface.so was built with")));
}

TEST_F(Command, NewPluginNeverOverwrites) {
  ASSERT_EQ(plait("new-plugin measurement sonar --out sonar"), 0) << said;
  EXPECT_THAT(file("sonar/sonar.cpp"), HasSubstr("\"sonar\""));
  EXPECT_LT(lines("sonar/sonar.cpp"), 60);
  for (const char* arguments :
       {"fusion other --out sonar", "fusion store --out new", "fusion ../up --out new", "fuson other --out new"}) {
    EXPECT_EQ(plait(std::string("new-plugin ") + arguments), 2) << arguments;
  }
  EXPECT_FALSE(fs::exists(scratch / "new"));
}

TEST_F(Command, OneWordTurnsSaLivoIntoSequential) {
  const auto nodes = [&](const std::string& arguments) {
    EXPECT_EQ(plait("check --resolved " + arguments), 0) << said;
    return said.substr(said.find("\nframes:"));
  };
  EXPECT_EQ(nodes("sa-livo --set fusion.plugin=sequential_esikf"), nodes("sequential"));
}

TEST_F(Command, TheReferencePageIsCurrent) {
  ASSERT_EQ(plait("plugins --markdown", "PLAIT_PLUGIN_PATH="), 0) << said;
  EXPECT_TRUE(said == testkit::read_file("docs/reference.md"))
      << "run: build/bin/plait plugins --markdown > docs/reference.md";
}

}  // namespace
}  // namespace plait::doubles
