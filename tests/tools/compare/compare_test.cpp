#include <gmock/gmock.h>

#include "plait/testkit/scratch.hpp"
#include "tools/compare/verdict.hpp"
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
  EXPECT_NEAR(trials::geometric_mean(std::vector{2.0, 8.0}), 4, 1e-12);
}

TEST(Verdict, ClaimsOnlyWhatThePairsBearOut) {
  const Contender a = with_errors("a", {1, 2, 3, 4});
  EXPECT_THAT(verdict_on(std::vector{a, with_errors("b", {0.8, 1.7, 2.8, 3.7})})[0],
              StartsWith("b has 10% less error than a"));
  EXPECT_THAT(verdict_on(std::vector{a, with_errors("b", {2, 0.5, 3.5, 3})})[0], HasSubstr("no clear difference"));
  EXPECT_THAT(verdict_on(std::vector{a, a})[0], HasSubstr("no clear difference"));
  EXPECT_THAT(verdict_on(std::vector{a, a, a})[0], HasSubstr("97.5% interval"));

  const auto once = verdict_on(std::vector{with_errors("a", {1}), with_errors("b", {2})});
  EXPECT_THAT(once[0], StartsWith("In this one run, a has 50% less error"));
  EXPECT_THAT(once, Contains(HasSubstr("luck")));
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
             scratch / "alone", "--progress", scratch / "share"});
  EXPECT_THAT(std::stod(testkit::read_file(scratch / "share")), testing::AllOf(testing::Ge(0), testing::Le(1)));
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
