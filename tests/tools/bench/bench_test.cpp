#include "tools/bench/bench.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/output.hpp"
#include "plait/pipeline.hpp"
#include "plait/testkit/scratch.hpp"
#include "tools/bench/baseline.hpp"
#include "tools/bench/plan.hpp"

namespace plait::bench {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::StartsWith;
using testing::ThrowsMessage;

/// A straight walk whose every other pose lies `zigzag` metres to one side, and the rest to the other.
std::string walk(double zigzag, int poses = 40) {
  std::string text;
  for (int i = 0; i < poses; ++i)
    text += fmt::format("{} {} {} 0 0 0 0 1\n", 0.1 * i, i, i % 2 == 0 ? zigzag : -zigzag);
  return text;
}

class Bench : public testing::Test {
 protected:
  void SetUp() override {
    for (const std::string name : {"a", "b"}) {
      scratch.write("data/" + name + ".bag", walk(0.01));
      scratch.write("data/" + name + ".gt.tum", walk(0));
    }
  }

  Request request_for(std::string_view suite) const {
    return {.suite = scratch.write("suite.yaml", suite),
            .out = scratch / "out",
            .data = scratch / "data",
            .program = data_folder() / "../../bin/plait"};
  }
  std::string written(const char* file) const { return testkit::read_file(scratch / "out" / file); }

  /// A system whose estimate is its recording.
  static constexpr std::string_view kCopier =
      "pipelines: [{name: copier, command: [cp, '{recording}', trajectory.tum]}]\n";
  testkit::Scratch scratch;
};

TEST_F(Bench, ReadsTheManualsSuite) {
  for (const char* file : {"hall.bag", "2026/yard", "yard-rtk.csv", "cart.yaml"}) scratch.write(file, "");
  const Suite suite = load_suite(scratch.write("suite.yaml", testkit::read_file("docs/examples/suite.yaml")), {});
  EXPECT_EQ(suite.recordings.size(), 3);
  EXPECT_EQ(suite.systems.size(), 5);
  EXPECT_EQ(suite.seconds, Suite().seconds);
  EXPECT_EQ(suite.memory_mb, Suite().memory_mb);
}

TEST_F(Bench, ScoresAnotherSystemByTheScenesOwnTruth) {
  const fs::path scene = scratch.write("short.sim.yaml", "scene: room\nduration: 5\n");
  write_tum(scratch / "perfect.tum", open_source(scene)->truth());
  Request request = request_for("recordings: [short.sim.yaml]\npipelines: [{name: peer, trajectory: perfect.tum}]\n");
  request.data.clear();
  execute(request);
  EXPECT_THAT(written("results.csv"), ContainsRegex("peer,0,ok,[0-9.]+e-"));
}

TEST_F(Bench, MarksEachWayOfFailingAndEachMeanThatItTouches) {
  scratch.write("ready/a.txt", walk(0.02));
  scratch.write("half.txt", walk(0.02, 20));
  Request request = request_for(R"(
limits: {seconds: 1, memory_mb: 200}
pipelines:
  - {name: "=ready", trajectory: "ready/{name}.txt"}
  - {name: half, trajectory: half.txt}
  - {name: slow, command: [sleep, 60]}
  - {name: faulty, command: [sh, -c, 'kill -SEGV $$']}
  - {name: absent, command: [./nothing]}
  - {name: silent, command: ["true"]}
  - sa-livo
published: {name: paper, source: its table 1, errors: {a: 0.5, b: failed}}
)");
  request.jobs = 2;
  const Outcome outcome = execute(request);
  EXPECT_THAT(outcome.text,
              ContainsRegex("a +0.0200 +0.0199† +× time-out +× crashed +× crashed +× unscored +× refused +0.500"));
  EXPECT_THAT(outcome.text, ContainsRegex("Geometric mean +0.0200 \\(1 of 2\\) +0.0199† .* 0.500 \\(1 of 2\\)"));
  EXPECT_THAT(written("results.csv"), HasSubstr("a,'=ready,0,ok,0.0199"));
  EXPECT_THAT(written("results.csv"), HasSubstr("signal 11"));
  EXPECT_THAT(written("results.tex"), HasSubstr("$\\times$ time-out"));
  EXPECT_THAT(written("results.tex"), HasSubstr("\\midrule\nGeometric mean"));
  EXPECT_THAT(written("results.md"), HasSubstr("its table 1"));
  EXPECT_THAT(written("results.json"), HasSubstr(" cores, "));
}

TEST_F(Bench, BoldsOnlyWhatATestBearsOutAndTestsAcrossRecordings) {
  const std::map<std::string, std::array<double, 3>> errors = {{"x/a", {0.01, 0.02, 0.03}},
                                                               {"y/a", {0.02, 0.04, 0.06}},
                                                               {"x/b", {0.01, 0.04, 0.02}},
                                                               {"y/b", {0.04, 0.01, 0.03}}};
  for (const auto& [name, repeats] : errors) {
    for (std::size_t i = 0; i < 3; ++i) scratch.write(fmt::format("{}{}", name, i), walk(repeats.at(i)));
  }
  const Outcome outcome = execute(request_for(
      "repeats: 3\npipelines: [{name: x, trajectory: 'x/{name}{repeat}'}, {name: y, trajectory: 'y/{name}{repeat}'}]"));
  const std::string markdown = written("results.md");
  EXPECT_THAT(markdown, ContainsRegex("\\| a +\\| +\\*\\*0.0200 ± 0.0100\\*\\*"));
  EXPECT_THAT(markdown, ContainsRegex("\\| b +\\| +0.0233 ± 0.0153 \\| +0.0266 "));
  EXPECT_THAT(markdown, ContainsRegex("\\| Geometric mean +\\| +0.0216 \\|"));
  EXPECT_THAT(outcome.text, ContainsRegex("a +2.00 \\[2.00, 2.00\\]"));
  EXPECT_THAT(outcome.text, ContainsRegex("Across recordings +1.51 \\[0.04[0-9]+, 52.4\\], p = 0.377"));
  EXPECT_THAT(written("results.tex"), HasSubstr("starts up to 1 s late"));
  EXPECT_THAT(written("results.tex"), HasSubstr("\\label{tab:suite-error-ratio}\n\\end{table}"));
}

TEST_F(Bench, FollowsSlurmsJobsToAnotherClusterAndAHiddenPartition) {
  // The job lives until squeue has been asked about it, and shows only to the right question.
  const std::map<std::string, std::string> commands = {
      {"scancel", ""},
      {"sbatch", "echo 'sbatch: a warning'; echo '17;far'"},
      {"squeue", R"(echo 'CLUSTER: some'; cd "$(dirname "$0")/../out/slurm"
          case "$SQUEUE_PARTITION $*" in ' '*--all*--clusters=far*)
            echo 17_0; "$PLAIT" bench queue.json --out . --task 0 ;;
          esac)"}};
  for (const auto& [name, script] : commands) {
    fs::permissions(scratch.write("bin/" + name, "#!/bin/sh\n" + script), fs::perms::owner_all);
  }
  fs::remove(scratch / "data/b.bag");
  const Request request = request_for(kCopier);
  trials::run_to_end({{"env", fmt::format("PATH={}:/usr/bin:/bin", (scratch / "bin").string()), "SQUEUE_PARTITION=mine",
                       "PLAIT=" + request.program.string(), request.program, "bench", request.suite, "--data",
                       request.data, "--out", request.out, "--executor=slurm"},
                      scratch / "log"});
  EXPECT_THAT(written("results.csv"), HasSubstr("a,copier,0,ok,")) << testkit::read_file(scratch / "log");
}

TEST_F(Bench, StopsAProcessTreeAtTheMemoryLimit) {
  fs::remove(scratch / "data/b.bag");
  const Outcome outcome =
      execute(request_for("limits: {seconds: 30, memory_mb: 40}\n"
                          "pipelines: {name: hog, command: [sh, -c, 'head -c 80M /dev/zero | tail | sleep 60']}"));
  EXPECT_THAT(outcome.text, HasSubstr("× memory"));
}

TEST_F(Bench, ResumesAndRerunsOnlyWhatChanged) {
  Request request = request_for(std::string(kCopier) + "repeats: 2");
  request.progress = [](const std::string& line) {
    if (line.starts_with("[1/4]")) std::raise(SIGINT);
  };
  const Outcome first = execute(request);
  EXPECT_TRUE(first.interrupted);
  EXPECT_THAT(first.text, HasSubstr("(1 of 2; pending)"));
  EXPECT_EQ(execute(request).performed, 3);

  scratch.write("data/a.bag", walk(0.01));
  EXPECT_EQ(execute(request).performed, 0) << "the same bytes, written again";
  scratch.write("data/a.bag", walk(0.03));
  EXPECT_EQ(execute(request).performed, 2);
  scratch.write("data/b.gt.tum", walk(0.06));
  const Outcome rescored = execute(request);
  EXPECT_EQ(rescored.performed, 0);
  EXPECT_THAT(rescored.text, ContainsRegex("b +0.0500 ± 0.0000"));
}

TEST_F(Bench, RerunsACellWhoseSettingsOrPluginChanged) {
  const auto suite = [](const char* values) {
    return fmt::format(
        "scenes: room\nduration: 1\ntiming: false\nset: camera.enabled=false\n"
        "pipelines: sa-livo\nsweep: {{fusion.sigma_min: [{}]}}",
        values);
  };
  // A copy of the build, whose plugins can be changed.
  const fs::path build = fs::canonical(data_folder() / "../..");
  for (const char* folder : {"bin", "lib/plait"}) fs::create_directories(scratch / folder);
  fs::copy(build / "bin/plait", scratch / "bin");
  fs::create_directory_symlink(build / "share", scratch / "share");
  for (const auto& file : fs::directory_iterator(build / "lib")) {
    if (file.path().filename().string().starts_with("libplait")) fs::copy(file, scratch / "lib");
  }
  fs::copy(build / "lib/plait", scratch / "lib/plait");
  const auto bench = [&](const char* values) {
    trials::run_to_end({{"env", "LD_LIBRARY_PATH=" + (scratch / "lib").string(), scratch / "bin/plait", "bench",
                         scratch.write("suite.yaml", suite(values)), "--out", scratch / "out"},
                        scratch / "log"});
    return testkit::read_file(scratch / "log");
  };
  EXPECT_THAT(bench("1"), ContainsRegex("1 of 1 runs to do.*by fusion.sigma_min\nRecording +1\nroom +0\\.0"));
  EXPECT_TRUE(exists(scratch / "out/runs/room/sa-livo_fusion.sigma_min_1/0/report.html"));
  std::ofstream(scratch / "lib/plait/photometric.so", std::ios::app) << "unused";
  EXPECT_THAT(bench("1, 2"), HasSubstr("1 of 2 runs to do"));
  std::ofstream(scratch / "lib/plait/saif.so", std::ios::app) << "used";
  EXPECT_THAT(bench("1, 2"), HasSubstr("2 of 2 runs to do"));
  std::ofstream(scratch / "lib/libplait_simulator.so", std::ios::app) << "the simulator links this";
  EXPECT_THAT(bench("1"), HasSubstr("1 of 1 runs to do"));
}

TEST_F(Bench, DependsOnTheFilesThatParametersNameAndOnNoSystemLibrary) {
  scratch.write("ours.yaml", "extends: spatiotemporal\nnodes: {brightness: {calibration: lens.yaml}}");
  const Suite suite = load_suite(scratch.write("suite.yaml", "scenes: room\npipelines: [ours.yaml, lio]"), {});
  const auto planned = [&](const char* lens) {
    scratch.write("lens.yaml", lens);
    return plan(suite, scratch.path(), trials::own_program(), false);
  };
  const std::vector<Cell> before = planned("vignette: [0, 0]");
  const std::vector<Cell> after = planned("vignette: [-0.1, 0]");
  EXPECT_NE(before[0].job.inputs, after[0].job.inputs);
  EXPECT_EQ(before[1].job.inputs, after[1].job.inputs);
  EXPECT_THAT(after[0].job.inputs, Contains(Key(StartsWith("library "))).Times(2))
      << "the simulator and the support library";
  EXPECT_THAT(after[0].job.inputs, Contains(Key("rig"))) << "the recording's own";
}

TEST_F(Bench, ComparesWithABaseline) {
  Request request = request_for(kCopier);
  execute(request);
  request.baseline = std::exchange(request.out, scratch / "later");
  EXPECT_FALSE(execute(request).regressed);
  scratch.write("data/b.bag", walk(0.02));
  const Outcome outcome = execute(request);
  EXPECT_TRUE(outcome.regressed);
  EXPECT_THAT(outcome.text, HasSubstr("Regression of copier on b: the error in m rose from"));
}

TEST(Baseline, AllowsTheSpreadOfItsRepeats) {
  const auto runs = [](const std::vector<double>& errors) {
    std::vector<Entry> entries;
    entries.reserve(errors.size());
    for (const double error : errors) {
      entries.push_back(
          {"r",
           "s",
           0,
           {.result = {error > 0 ? trials::Fate::kOk : trials::Fate::kCrashed, "", {{trials::kError, error}}}}});
    }
    return entries;
  };
  EXPECT_THAT(regressions(runs({1, 1.4, 1.2}), runs({1.5, 1.5, 1.6})), IsEmpty());
  EXPECT_THAT(regressions(runs({1, 1.4, 1.2}), runs({1, 1, 9})), ElementsAre(HasSubstr("rose")));
  EXPECT_THAT(regressions(runs({1, 1.4, 1.2}), runs({1, 1, -1})), ElementsAre(HasSubstr("1 of 3 runs gave no result")));
}

TEST_F(Bench, RefusesAFaultySuiteBeforeAnyRun) {
  for (const auto& fault : std::vector<std::pair<std::string, std::string>>{
           {"pipelines: sa-livo\nrepeat: 3", "suite.yaml:2.*repeats"},
           {"pipelines: sa-livo\nprotocol: tum", "suite.yaml:2.*hilti22"},
           {"pipelines: [sa-livo, sa-lvo]", "suite.yaml:1.*sa-livo"},
           {"pipelines: [sa-livo, sa-livo]", "own `name`"},
           {"pipelines: sa-livo\nsweep: {fusion.sigma: [1]}", "sigma_min"},
           {"pipelines: sa-livo\nsequences: c\npath: '{name}.bag'", "none of these.*: c.bag"},
           {"pipelines: sa-livo\nsequences: c\npath: '*.bag'", "fits both"}}) {
    EXPECT_THAT([&] { execute(request_for(fault.first)); }, ThrowsMessage<InputError>(ContainsRegex(fault.second)));
    EXPECT_FALSE(exists(scratch / "out"));
  }
  scratch.write("out/thesis.tex", "mine");
  EXPECT_THAT([&] { execute(request_for(kCopier)); }, ThrowsMessage<InputError>(HasSubstr("new or empty")));
}

TEST_F(Bench, ShippedSuitesAreValidAndFindTheirDataSets) {
  const std::map<std::string, std::pair<std::string, std::string>> layouts = {
      {"course", {"wall.bag", "wall.gt.tum"}},
      {"field-course", {"lift.bag", "lift.gt.tum"}},
      {"hilti22", {"bags/exp14_basement_2.bag", "truth/exp14_basement_2_imu.txt"}},
      {"newer-college", {"1/2021-07-01-10-37-38-quad-easy.bag", "1/ground_truth/tum_format/gt-nc-quad-easy.csv"}},
      {"ntu-viral", {"eee_01/eee_01.bag", "gt/eee_01/ground_truth.csv"}},
      {"oxford-spires",
       {"sequences/2024-03-12-keble-college-02/raw/rosbag/0.bag",
        "sequences/2024-03-12-keble-college-02/processed/trajectory/gt-tum.txt"}}};
  for (const std::string& name : config_names("benchmarks")) {
    SCOPED_TRACE(name);
    if (!layouts.contains(name)) {
      check(load_suite(name, {}));
      EXPECT_EQ(load_suite(name, scratch / "data").recordings.size(), 2);
      continue;
    }
    scratch.write(name / fs::path(layouts.at(name).first), "");
    const fs::path truth = scratch.write(name / fs::path(layouts.at(name).second), walk(0));
    const Suite suite = load_suite(name, scratch / name);
    check(suite);
    ASSERT_EQ(suite.recordings.size(), 1);
    EXPECT_EQ(suite.recordings[0].truth, truth);
  }
}

}  // namespace
}  // namespace plait::bench
