#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "plait/backend.hpp"
#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/services/constraints.hpp"
#include "plait/testkit/fixture.hpp"
#include "plait/testkit/random.hpp"

namespace plait {
namespace {

using testkit::stamp_at;

constexpr int kLap = 300;  ///< Frames.

/// Round a circle of 200 m in one lap.
Pose circling(double seconds) {
  constexpr double kRadius = 100 / std::numbers::pi;
  const double angle = 2 * std::numbers::pi * seconds / (0.1 * kLap);
  return {testkit::from_angles(0, 0, angle), {kRadius * std::sin(angle), kRadius * (1 - std::cos(angle)), 0}};
}

Pose cruising(double seconds) { return {Mat3::Identity(), {8 * seconds, 0, 0}}; }

Vec6 six(const Vec3& turn, const Vec3& step) { return (Vec6() << turn, step).finished(); }

/// Feeds a corrector an odometry that drifts in a known way, and constraints from the truth.
class Drive final : public ConstraintSource {
 public:
  Drive(const std::string& plugin, const testkit::Motion& motion, testkit::Settings settings = {})
      : motion_(motion), fixture_(testkit::small_rig(), motion), odometry_{{stamp_at(0), motion(0)}} {
    fixture_.offer<ConstraintSource>("source", *this);
    settings.inputs["constraints"] = {"source"};
    corrector_ =
        &dynamic_cast<Backend&>(fixture_.add(std::unique_ptr<Node>(load_plugin(plugin).create()), plugin, settings));
  }

  /// Each frame's step is off by `error`, in the IMU's frame.
  void run(int frames, const Vec6& error = Vec6::Zero()) {
    for (int i = 0; i < frames; ++i) {
      fixture_.next_frame();
      Navigation navigation = fixture_.truth(fixture_.frame().end);
      const Pose pose = odometry_.back().pose * truth(now()).inverse() * navigation.pose * boxplus(Pose{}, error);
      navigation.velocity = pose.R * navigation.pose.R.transpose() * navigation.velocity;
      navigation.pose = pose;
      odometry_.push_back({fixture_.frame().end, pose});
      Belief belief = fixture_.estimate().belief();
      belief.reset(navigation, 1e-6 * NavigationMatrix::Identity());
      fixture_.set_belief(belief);
      if (const Backend::Job job = corrector_->collect(fixture_.estimate())) job();
      if (auto changed = corrector_->correction()) correction = *changed;
    }
  }

  void loop(int earlier, const Vec6& error = Vec6::Zero()) {
    found.loops.push_back({odometry_[earlier], odometry_.back(),
                           boxplus(truth(earlier).inverse() * truth(now()), error),
                           six(Vec3::Constant(3e-4), Vec3::Constant(4e-3)).cwiseAbs2().asDiagonal()});
  }
  void fix(const Vec3& lever_arm, const Vec3& position) {
    found.positions.push_back({odometry_.back(), lever_arm, position, 0.01 * Mat3::Identity()});
  }
  void restart() { corrector_->restart(); }
  void finish() {
    corrector_->finish(fixture_.estimate().state());
    if (auto changed = corrector_->correction()) correction = *changed;
  }

  int now() const { return static_cast<int>(odometry_.size()) - 1; }
  Pose truth(int frame) const { return motion_(0.1 * frame); }
  Pose corrected(int frame) const { return correction.apply(odometry_[frame].stamp, odometry_[frame].pose); }
  double error(int frame) const { return (corrected(frame).p - truth(frame).p).norm(); }
  double odometry_error(int frame) const { return (odometry_[frame].pose.p - truth(frame).p).norm(); }

  const Constraints& constraints() const override { return found; }
  void surveyed(const Correction& /*correction*/, const Pose& T_survey_map) override { survey = T_survey_map; }

  Constraints found;
  Correction correction;
  std::optional<Pose> survey;

 private:
  testkit::Motion motion_;
  testkit::Fixture fixture_;
  std::vector<StampedPose> odometry_;
  Backend* corrector_ = nullptr;
};

const Vec6 kDrift = six({0, 0, 2e-5}, {0, 0, 5e-4});

/// One lap with that drift, and a loop every 20 frames of the next.
void lap_with_loops(Drive& drive, const Vec6& third_loop_error = Vec6::Zero()) {
  drive.run(kLap, kDrift);
  for (int i = 0; i < 4; ++i) {
    drive.run(20, kDrift);
    drive.loop(drive.now() - kLap, i == 2 ? third_loop_error : Vec6::Zero());
  }
}

TEST(PoseGraph, SpreadsALoopOverTheWholeTrajectory) {
  Drive drive("pose_graph", circling);
  lap_with_loops(drive);
  EXPECT_LT(drive.error(drive.now()), 0.5 * drive.odometry_error(drive.now())) << "before the run ends";
  drive.finish();
  EXPECT_EQ(drive.correction.loops.size(), 4U);
  Vec2 squares = Vec2::Zero();
  for (int frame = 0; frame < kLap; ++frame)
    squares += Vec2(drive.error(frame), drive.odometry_error(frame)).cwiseAbs2();
  EXPECT_LT(std::sqrt(squares[0] / squares[1]), 0.43) << "before the loop closes";
}

TEST(PoseGraph, LetsGoOfAFalseLoop) {
  Drive drive("pose_graph", circling);
  lap_with_loops(drive, six({0, 0, 0.2}, {3, -1, 0}));
  drive.finish();
  EXPECT_EQ(drive.correction.loops.size(), 3U);
  for (const int frame : {kLap / 2, kLap + 60}) EXPECT_LT(drive.error(frame), 0.06) << frame;
}

TEST(PoseGraph, LevelsATiltingOdometryWithNoLoop) {
  for (const bool level : {true, false}) {
    Drive drive("pose_graph", cruising, {.parameters = {{"level", level}}});
    drive.run(400, six({0, 1e-5, 0}, Vec3::Zero()));
    drive.finish();
    const double share = drive.error(400) / drive.odometry_error(400);
    EXPECT_GT(drive.odometry_error(400), 0.5);
    EXPECT_NEAR(share, level ? 0 : 1, level ? 0.3 : 1e-9);
  }
}

TEST(PoseGraph, JoinsASegmentAndLeavesTheOneBeforeAlone) {
  Drive drive("pose_graph", circling);
  drive.run(153);
  drive.restart();
  drive.run(1, six({0, 0, 0.8}, {6, -4, 1}));
  drive.run(kLap - 140);
  drive.loop(drive.now() - kLap);
  drive.finish();
  for (const int frame : {100, 153, 154, 250, drive.now()}) EXPECT_LT(drive.error(frame), 0.02) << frame;
}

TEST(PoseGraph, FollowsFixesInTheirOwnFrameThroughAnOutageAndJumps) {
  const Pose T_survey_world{testkit::from_angles(0, 0, 2.5), {300, -200, 40}};
  const Vec3 lever_arm(-0.5, 0.3, 1.2);
  testkit::Random random;
  Drive drive("pose_graph", circling, {.parameters = {{"position_drift", 0.02}, {"heading_drift", 1e-3}}});
  for (int second = 0; second < 60; ++second) {
    drive.run(10, 4 * kDrift);
    const Vec3 jump(second % 17 < 2 ? 10 : 0, 0, 0);
    if (second < 25 || second > 35) {
      drive.fix(lever_arm, T_survey_world * (drive.truth(drive.now()) * lever_arm) + 0.1 * random.vec3() + jump);
    }
  }
  drive.finish();
  ASSERT_TRUE(drive.survey);
  EXPECT_GT(drive.odometry_error(600), 1);
  for (int frame = 50; frame <= 600; frame += 50) {
    EXPECT_LT((*drive.survey * drive.corrected(frame).p - T_survey_world * drive.truth(frame).p).norm(), 0.25) << frame;
  }
}

TEST(Correctors, LeaveAnExactOdometryAsItIsDespiteALoopsNoise) {
  for (const char* plugin : {"pose_graph", "progressive_correction"}) {
    Drive drive(plugin, circling);
    drive.run(kLap + 10);
    drive.loop(10, six({3e-4, 0, -3e-4}, {4e-3, -6e-3, 2e-3}));
    drive.run(20);
    drive.finish();
    EXPECT_EQ(drive.correction.loops.size(), 1U) << plugin;
    EXPECT_TRUE(drive.correction.anchors.empty()) << plugin;
  }
}

TEST(ProgressiveCorrection, TakesALargeCorrectionInEqualStepsAndKeepsThePast) {
  Drive drive("progressive_correction", circling, {.parameters = {{"steps", 5}}});
  drive.run(kLap + 10, six(Vec3::Zero(), {0, 0, 2e-3}));
  const int closed = drive.now();
  drive.loop(10);
  drive.run(8);
  EXPECT_EQ(drive.error(closed), drive.odometry_error(closed));
  for (int step = 1; step <= 8; ++step) {
    EXPECT_NEAR(drive.corrected(closed + step).p.z(), 0.62 - 0.6 * std::min(step, 5) / 5, 0.02) << step;
  }
}

TEST(ProgressiveCorrection, TakesASmallCorrectionAtOnce) {
  Drive drive("progressive_correction", circling);
  drive.run(kLap + 10, six(Vec3::Zero(), {0, 0, 1e-4}));
  drive.loop(10);
  drive.run(1);
  EXPECT_NEAR(drive.error(drive.now()), 0, 0.003);
  EXPECT_NEAR(drive.error(drive.now() - 1), 0.031, 1e-6);
}

TEST(ProgressiveCorrection, RefusesPositions) {
  Drive drive("progressive_correction", circling);
  drive.run(1);
  drive.fix(Vec3::Zero(), Vec3::Zero());
  EXPECT_THROW(drive.run(1), InputError);
}

}  // namespace
}  // namespace plait
