#include <gmock/gmock.h>

#include "plait/pipeline.hpp"
#include "plait/testkit/scratch.hpp"
#include "tools/compare/explain.hpp"
#include "tools/compare/where.hpp"
#include "tools/trials/statistics.hpp"
#include "tools/trials/trial.hpp"

namespace plait::compare {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;
using testkit::run_plait;
using testkit::Scratch;
using trials::Fate;

Contender with_errors(const std::string& name, const std::vector<double>& errors) {
  Contender contender{name};
  for (const double error : errors) contender.repeats.results.push_back({Fate::kOk, "", {{trials::kError, error}}});
  return contender;
}

/// Along x at 1 m/s, and from `from` seconds on also sideways at 0.1 m/s.
evaluation::Trajectory veering(double from, double first = 0, double last = 20) {
  evaluation::Trajectory path;
  for (int step = 0; first + 0.1 * step < last + 0.05; ++step) {
    const double t = first + 0.1 * step;
    path.poses.push_back({from_seconds(t), {Mat3::Identity(), {t, 0.1 * std::max(0.0, t - from), 0}}});
  }
  return path;
}

TEST(Statistics, PairedIntervalIsStudents) {
  const std::vector<double> first = {10, 20, 30, 40, 50};
  const std::vector<double> second = {11, 22, 33, 44, 55};
  const trials::Interval interval = trials::paired_difference(first, second, 0.95);
  EXPECT_DOUBLE_EQ(interval.mean, 3);
  EXPECT_NEAR(interval.high - 3, 2.776445 * std::sqrt(2.5 / 5), 1e-6);
  EXPECT_NEAR(interval.p, 0.0132356, 1e-6);
  EXPECT_NEAR(trials::paired_ratio(first, second, 0.95).low, 1.1, 1e-12);
  EXPECT_NEAR(trials::geometric_mean(std::vector{2.0, 8.0}), 4, 1e-12);
}

TEST(Verdict, ClaimsOnlyWhatThePairsBearOut) {
  const Contender a = with_errors("a", {1, 2, 3, 4});
  EXPECT_THAT(verdict_on(std::vector{a, with_errors("b", {0.89, 1.82, 2.7, 3.6})})[0],
              StartsWith("b has 10% less error than a"));
  EXPECT_THAT(verdict_on(std::vector{a, with_errors("b", {2, 0.5, 3.5, 3})})[0], HasSubstr("no clear difference"));
  EXPECT_THAT(verdict_on(std::vector{a, a})[0], HasSubstr("no clear difference"));
  EXPECT_THAT(verdict_on(std::vector{a, a, a})[0], HasSubstr("97.5% interval"));

  const auto once = verdict_on(std::vector{with_errors("a", {1}), with_errors("b", {2})});
  EXPECT_THAT(once[0], StartsWith("In this one run, a has 50% less error"));
  EXPECT_THAT(once, Contains(HasSubstr("luck")));
}

TEST(Verdict, TestsRatiosSoThatOneLargeWinDoesNotHideTheOthers) {
  const Contender a = with_errors("a", {0.1, 0.1, 0.1, 0.1, 0.1});
  const std::string clear = verdict_on(std::vector{a, with_errors("b", {0.15, 0.18, 0.2, 0.25, 0.67})})[0];
  EXPECT_THAT(clear, StartsWith("a has 59% less error than b"));
  EXPECT_THAT(clear, HasSubstr("2.46 (95% interval 1.18 to 5.12), and is above 1 in all"));
  EXPECT_THAT(verdict_on(std::vector{a, with_errors("b", {0.15, 0.15, 0.15, 0.15, 0.67})})[0],
              StartsWith("a has less error than b in every run"));
}

TEST(Explain, FindsChangesThatMatterOnlyTogether) {
  const auto both = [](const Choice& choice) { return choice.contains(1) && choice.contains(3) ? 1.0 : 0.0; };
  EXPECT_EQ(changes_that_matter(5, both), (Choice{1, 3}));
  const auto one_needs_another = [](const Choice& choice) {
    if (choice.contains(2) && !choice.contains(0)) return std::nan("");
    return choice.contains(1) ? 1.0 : 0.0;
  };
  EXPECT_EQ(changes_that_matter(3, one_needs_another), Choice{1});
}

TEST(Explain, WalksFromAnyShippedPipelineToAnyOther) {
  const auto resolved = [](const std::string& yaml) { return Yaml::parse(Pipeline::parse(yaml).outline().yaml, ""); };
  const std::array names = {"lio", "default", "sa-livo", "sequential", "fast-livo2-style", "spatiotemporal"};
  for (const std::string from : names) {
    for (const std::string to : names) {
      SCOPED_TRACE(testing::Message() << from << " to " << to);
      const Changes changes(resolved("extends: " + from), resolved("extends: " + to));
      EXPECT_EQ(changes.size() == 0, from == to);
      Choice all;
      while (all.size() < changes.size()) all.insert(all.size());
      EXPECT_EQ(Changes(resolved(changes.pipeline({})), resolved("extends: " + from)).size(), 0);
      EXPECT_EQ(Changes(resolved(changes.pipeline(all)), resolved("extends: " + to)).size(), 0);
    }
  }
}

TEST(Explain, SaysWhenTheWorseRunSlips) {
  evaluation::Trajectory slipping = veering(7);
  for (auto& [stamp, pose] : slipping.poses) pose.p.y() = std::min(pose.p.y(), 0.2);
  const auto slips = [](const evaluation::Trajectory& path) {
    return slips_of(match(veering(99), path, {}).pairs, 0, true);
  };
  EXPECT_EQ(when_it_slips(slips(slipping), slips(veering(99))), "mostly between 7 and 9 s");
  EXPECT_EQ(when_it_slips(slips(veering(0)), slips(slipping)), "all along the run");
}

TEST(Explain, NamesTheOneSettingThatDoesHarm) {
  const Scratch scratch;
  const std::string mine = scratch.write("mine/pipeline.yaml", "extends: lio");
  const std::string worse = scratch.write("worse.yaml", "nodes: {lidar: {max_points: 100, max_range: 900}}");
  const auto result = run_plait({"compare", "room", "--duration=3", "--threads=1", "--pipeline", mine, "--pipeline=lio",
                                 "--with=2:" + worse, "--explain", "--out", scratch / "out"});
  const std::string cause = "Of the 2 changes from mine to lio with worse, one accounts for the gap: lidar.max_points";
  EXPECT_THAT(result.output, HasSubstr(cause));
  EXPECT_THAT(result.output, ContainsRegex("lidar.max_range 1000 to 900 +[0-9.]+ +0%"));
  EXPECT_THAT(testkit::read_file(scratch / "out/report.html"), HasSubstr(cause));
  EXPECT_THAT(testkit::read_file(scratch / "out/explanation.md"), HasSubstr("one accounts for the gap"));
}

TEST(Verdict, ARunThatFailedShows) {
  std::vector contenders{with_errors("a", {1, 2, 3}), with_errors("b", {1, 2, 3})};
  contenders[1].repeats.results[2] = {Fate::kCrashed, "signal 11"};
  EXPECT_THAT(verdict_on(contenders), Contains("b gave no result in 1 of 3 runs: signal 11."));
  EXPECT_EQ(table_of(contenders).rows[1][1].text, "1.50 ± 0.71 (2 of 3; crashed)");
}

TEST(Verdict, SaysWhereTrajectoriesPart) {
  evaluation::Trajectory turned = veering(10.05);
  for (auto& entry : turned.poses) entry.pose = Pose{exp_so3({0, 0, 1}), {5, 6, 7}} * entry.pose;
  EXPECT_THAT(parting_of(veering(99), turned), HasSubstr("at 10.6 s, and are farthest apart, 0.995 m, at 20.0 s"));
}

TEST(Trial, ALateStartIsNoLossOfCoverageButAnEarlyEndIs) {
  run::Request request;
  request.start = 5;
  request.duration = 10;
  EXPECT_NEAR(trials::asked_coverage(veering(99), veering(99, 5.1, 14.9), request), 1, 1e-9);
  EXPECT_NEAR(trials::asked_coverage(veering(99), veering(99, 7, 12), request), 5 / 9.5, 1e-9);
  EXPECT_EQ(trials::perturbed(request, 0).dropout, 0);
  EXPECT_NE(trials::perturbed(request, 1).start, trials::perturbed(request, 2).start);
}

TEST(Compare, RunsEachPipelineAsRunWould) {
  const Scratch scratch;
  const std::string scene = "configs/scenes/room.sim.yaml";
  std::vector<std::string> arguments = {"compare",
                                        scene,
                                        "--duration=1.5",
                                        "--threads=1",
                                        "--pipeline=sa-livo",
                                        "--pipeline=sequential",
                                        "--set=camera.enabled=false",
                                        "--repeats=2",
                                        "--out",
                                        scratch / "out"};
  const auto compared = run_plait(arguments);
  ASSERT_EQ(compared.status, 0) << compared.output;
  EXPECT_THAT(compared.output, ContainsRegex("sa-livo +0\\.0[0-9]+ ± "));
  EXPECT_THAT(compared.output, HasSubstr("Over 2 paired runs"));
  EXPECT_TRUE(exists(scratch / "out/report.html"));

  run_plait({"run", scene, "--duration=1.5", "--pipeline=sequential", "--set=camera.enabled=false", "--out",
             scratch / "alone"});
  const auto trajectory = [&](const char* folder) { return testkit::read_file(scratch / folder / "trajectory.tum"); };
  EXPECT_EQ(trajectory("out/runs/sequential/0"), trajectory("alone"));
  EXPECT_NE(trajectory("out/runs/sequential/1"), trajectory("alone"));

  EXPECT_THAT(run_plait(arguments).output, HasSubstr("--force"));
  arguments[7] = "--force";
  EXPECT_EQ(run_plait(arguments).status, 0);
  EXPECT_FALSE(exists(scratch / "out/runs/sequential/1"));
}

TEST(Compare, RefusesBadInput) {
  const Scratch scratch;
  for (const auto& [argument, cause] :
       std::vector<std::pair<std::string, std::string>>{{"--set=2:fusion.sigma_mn=1", "sigma_min"},
                                                        {"--set=3:a.b=1", "from 1 to 2"},
                                                        {"--with=0:loops", "from 1 to 2"},
                                                        {"--repeats=0", "--repeats"},
                                                        {"--truth=none.tum", "none.tum"},
                                                        {"--start=1", "none.bag"}}) {
    const auto result = run_plait(
        {"compare", "none.bag", "--pipeline=sa-livo", "--pipeline=sa-livo", argument, "--out", scratch / "out"});
    EXPECT_EQ(result.status, 2) << argument;
    EXPECT_THAT(result.output, HasSubstr(cause));
    EXPECT_TRUE(!exists(scratch / "out") || is_empty(scratch / "out")) << argument;
  }
}

}  // namespace
}  // namespace plait::compare
