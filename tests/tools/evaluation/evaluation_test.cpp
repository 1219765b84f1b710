#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "plait/error.hpp"
#include "plait/output.hpp"
#include "tools/evaluation/evaluate.hpp"

namespace plait::evaluation {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Trajectory from_text(std::string_view text) {
  const auto file = std::filesystem::path(testing::TempDir()) / fmt::format("plait_poses_{}.txt", getpid());
  std::ofstream(file, std::ios::binary) << text;
  const std::shared_ptr<void> remover(nullptr, [&](void*) { std::filesystem::remove(file); });
  return read_trajectory(file);
}

/// A climbing circle of radius 5 m, with a body that turns about all its axes.
Trajectory helix(double step, double from = 0, double to = 20) {
  Trajectory result;
  for (int i = 0; from + i * step <= to + 1e-9; ++i) {
    const double t = from + i * step;
    result.poses.push_back({from_seconds(t),
                            {exp_so3({0.3 * std::sin(t), 0.2 * std::cos(t), 0.3 * t}),
                             {5 * std::cos(0.3 * t), 5 * std::sin(0.3 * t), 0.1 * t}}});
  }
  return result;
}

Trajectory moved(Trajectory trajectory, const Pose& left, const Pose& right = {}) {
  for (auto& [stamp, pose] : trajectory.poses) pose = left * pose * right;
  return trajectory;
}

TEST(ReadTrajectory, GivesOnePoseForEveryWayOfSavingIt) {
  for (const std::string_view text : {
           "1600000000.25 1.5 2 3 0 0 0.6 0.8\n",
           "\xEF\xBB\xBF# truth\r\n\r\n  1600000000.25\t1.5  2 3 0 0 0.6 0.8 \r\n\r\n",
           "Run 3 of 4\rtime;x;y;z;qx;qy;qz;qw\r1600000000,25;1,5;2;3;0;0;0,6;0,8;\r;;;;\r",
           R"("1600000000,25","1,5","2","3","0","0","0,6","0,8")",
           "1600000000.25, +1.5, 2, 3, 0, 0, 0.6, 0.8  # start",
           ",QW,QX,QY,QZ,Time (s),X,Y,Z,who\n0,0.8,0,0,0.6,1600000000.25,1.5,2,3,rover\n",
           "# timestamp_s id x y z\n1600000000.25 1.5 2 3 0 0 0.6 0.8\n",
           "1600000000250000000 1.5 2 3 0 0 0.6 0.8\n",
           "t,x,y,z,qx,qy,qz,qw,a,b,note\n1600000000.25,1.5,2,3,0,0,0.6,0.8,0,0,\n",
           "1600000000250000 1.5 2 3 0 0 0.6 0.8\n",
           "1600000000250000000,1.5,2,3,0.8,0,0,0.6,0,0,0,0,0,0,0,0,0\n",
           ("#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []\n"
            "1600000000250000000,1.5,2,3,0.8,0,0,0.6\n"),
           "#sec,nsec,x,y,z,qx,qy,qz,qw\n1600000000,250000000,1.5,2,3,0,0,0.6,0.8\n",
           "1600000000,250000000,1.5,2,3,0,0,0.6,0.8\n",
           "1600000000990000000,7,1600000000250000000,1.5,2,3,0,0,0.6,0.8\n",
           "1600000000.25 0.28 -0.96 0 1.5 0.96 0.28 0 2 0 0 1 3\n",
       }) {
    const Trajectory read = from_text(text);
    ASSERT_EQ(read.poses.size(), 1) << text;
    EXPECT_LT(std::abs(read.poses[0].stamp - 1'600'000'000'250'000'000), 1000) << text;
    EXPECT_EQ(read.poses[0].pose.p, Vec3(1.5, 2, 3)) << text;
    EXPECT_TRUE(read.poses[0].pose.R.col(0).isApprox(Vec3(0.28, 0.96, 0))) << text;
  }
}

TEST(ReadTrajectory, NamesTheLineAndTheCause) {
  using namespace std::string_view_literals;
  for (const auto& [text, message] : std::vector<std::pair<std::string_view, std::string>>{
           {"", "no row"},
           {"1\0 \0"sv, "UTF-8"},
           {"#ROSBAG V2.0\n\0"sv, "is a recording"},
           {"1 0 0 0\r\n2 0 0\r\n", ":2: has 3 cells"},
           {"1 0 0 0\n\n2 nan 0 0\n", ":3: read as time x y z, column 2"},
           {"1,#DIV/0!,0,0,0,0,0,1\n", ":1: read as TUM, column 2"},
           {"1 2 3 4 5 6\n", "6 columns"},
           {"1 0 0 0 5 5 5 5\n", "quaternion has length 10"},
           {"2 0 0 0 0 2 0 0 0 0 2 0\n", "not a rotation"},
           {"1e30 0 0 0\n", "out of range"},
           {"1.4E+18,1,0,0\n1.4E+18,2,0,0\n1.4E+18,3,0,0\n", "rounded"},
       }) {
    EXPECT_THAT([text = text] { from_text(text); }, ThrowsMessage<InputError>(HasSubstr(message)));
  }
  EXPECT_THAT([] { read_trajectory("no/such.tum"); }, ThrowsMessage<InputError>(HasSubstr("No such file")));
  EXPECT_THAT([] { read_trajectory("/dev/zero"); }, ThrowsMessage<InputError>(HasSubstr("binary"))) << "before 1 GiB";
}

TEST(Evaluate, EachAlignmentRemovesWhatItShouldAndNoMore) {
  const Trajectory truth = helix(0.1);
  const auto error = [&](const Pose& offset, Alignment alignment) {
    return evaluate(truth, moved(truth, offset), {.alignment = alignment}).position.rmse;
  };
  const Pose yawed{exp_so3({0, 0, 2.5}), {1, 2, 3}};
  const Pose tilted{exp_so3({0.2, -2, 1}), {1e5, 2, 3}};
  EXPECT_LT(error(tilted, Alignment::kRigid), 1e-9);
  EXPECT_LT(error(yawed, Alignment::kYaw), 1e-9);
  EXPECT_GT(error(tilted, Alignment::kYaw), 1);
  EXPECT_NEAR(error({Mat3::Identity(), {3, 0, 4}}, Alignment::kNone), 5, 1e-9);

  const Evaluation unaligned = evaluate(truth, moved(truth, yawed), {.alignment = Alignment::kNone});
  EXPECT_NEAR(unaligned.rotation.rmse, 2.5 * 180 / M_PI, 1e-6);
  EXPECT_LT(unaligned.relative_position.max, 1e-9);
}

TEST(Evaluate, AMirrorImageIsNotAligned) {
  Trajectory mirrored = helix(0.1);
  for (auto& [stamp, pose] : mirrored.poses) pose.p.z() *= -1;
  EXPECT_GT(evaluate(helix(0.1), mirrored).position.rmse, 0.3);
}

TEST(Evaluate, AScaleErrorShowsInTheRelativeError) {
  Trajectory stretched = helix(0.01);
  for (auto& [stamp, pose] : stretched.poses) pose.p *= 1.02;
  EXPECT_NEAR(evaluate(helix(0.01), stretched).relative_position.mean, 0.02, 3e-4);
}

TEST(Evaluate, InterpolatesUnlessTheProtocolTakesTheNearestPose) {
  const Trajectory estimate = helix(0.1, 0.004);
  EXPECT_LT(evaluate(helix(0.01), estimate, {.alignment = Alignment::kNone}).position.rmse, 1e-5);
  Protocol evo = protocol_named("evo");
  evo.alignment = Alignment::kNone;
  EXPECT_NEAR(evaluate(helix(0.01), estimate, evo).position.rmse, 0.004 * std::hypot(1.5, 0.1), 1e-6);
}

TEST(Evaluate, CoverageLeavesOutGapsAndMatchingLeavesOutStrays) {
  Trajectory estimate = helix(0.1, 10, 30);
  estimate.poses.erase(estimate.poses.begin() + 11, estimate.poses.begin() + 30);
  const Evaluation result = evaluate(helix(0.01), estimate);
  EXPECT_NEAR(result.coverage, 0.4, 1e-9);
  EXPECT_NEAR(result.matched(), 82.0 / 182, 1e-9);
  EXPECT_THAT(result.notes, Contains(HasSubstr("covers under 95%")));
  EXPECT_THAT(to_json(result), HasSubstr("\"complete\": false"));
  EXPECT_THAT([] { evaluate(helix(0.1), helix(0.1, 100, 120)); }, ThrowsMessage<InputError>(HasSubstr("one clock")));
}

TEST(Evaluate, LeavesOutThePosesInAGapOfTheTruth) {
  Trajectory truth = helix(0.01);
  truth.poses.erase(truth.poses.begin() + 501, truth.poses.begin() + 1000);
  const Evaluation result = evaluate(truth, helix(0.1));
  EXPECT_LT(result.position.max, 1e-9);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("49 poses were left out")));
  EXPECT_GT(evaluate(truth, helix(0.1), {.max_gap = 10}).position.max, 0.5);
  EXPECT_EQ(evaluate(helix(1), helix(0.1)).matched(), 1) << "a slow truth has no gaps";
  EXPECT_THAT([] { evaluate(helix(5), helix(0.1, 0.05)); }, ThrowsMessage<InputError>(HasSubstr("Control points")));
}

TEST(Evaluate, KeyframesCoverTheTimeBetweenThem) {
  Trajectory keyframes = helix(1.4, 0.7);
  EXPECT_NEAR(evaluate(helix(0.01), keyframes).coverage, 1, 1e-9);
  keyframes.poses.erase(keyframes.poses.begin() + 3, keyframes.poses.begin() + 7);
  EXPECT_NEAR(evaluate(helix(0.01), keyframes).coverage, 1 - 7.0 / 20, 1e-9);
  EXPECT_EQ(evaluate(helix(0.01), helix(10)).coverage, 0);
}

TEST(Evaluate, NamesASlipOfConventionAndNothingElse) {
  const Trajectory truth = helix(0.1);
  const Pose world{exp_so3({0.2, -1, 2}), {1, 2, 3}};
  EXPECT_THAT(evaluate(truth, moved(truth, world, {exp_so3({0, 0, M_PI / 2}), Vec3::Zero()})).notes,
              ElementsAre(HasSubstr("turned by 90.0 degrees about (0, 0, 1)")));

  Trajectory misread = moved(truth, world);
  misread.name = "theirs.txt";
  for (auto& [stamp, pose] : misread.poses) {
    const Eigen::Quaterniond q(pose.R);
    pose.R = Eigen::Quaterniond(Eigen::Vector4d(q.w(), q.x(), q.y(), q.z())).toRotationMatrix();
  }
  EXPECT_THAT(evaluate(truth, misread).notes, ElementsAre(HasSubstr("theirs.txt seem to have qw first")));
  EXPECT_THAT(evaluate(misread, truth).notes, ElementsAre(HasSubstr("theirs.txt seem to have qw first")));

  // For a level rig, the opposite mistake in the other file explains much of the error too.
  Trajectory level = truth;
  for (auto& [stamp, pose] : level.poses) pose.R = exp_so3({0.05, 0.03, 0.2 * std::sin(to_seconds(stamp))});
  for (std::size_t i = 0; i < level.poses.size(); ++i) {
    const Eigen::Quaterniond q(level.poses[i].pose.R);
    misread.poses[i].pose = {Eigen::Quaterniond(q.z(), q.w(), q.x(), q.y()).toRotationMatrix(), level.poses[i].pose.p};
  }
  EXPECT_THAT(evaluate(misread, level).notes, ElementsAre(HasSubstr("theirs.txt seem to have qw first")));

  Trajectory drifting = truth;
  for (auto& [stamp, pose] : drifting.poses) pose.R = exp_so3({0, 0, 0.02 * to_seconds(stamp)}) * pose.R;
  EXPECT_THAT(evaluate(truth, drifting).notes, IsEmpty());

  // On a straight path, a millimetre of noise decides how the alignment rolls.
  Trajectory straight = truth;
  Trajectory noisy = truth;
  for (std::size_t i = 0; i < truth.poses.size(); ++i) {
    const auto x = static_cast<double>(i);
    straight.poses[i].pose = {exp_so3({0.1, 0, 0}), {x, 1e-3 * std::sin(x), 0}};
    noisy.poses[i].pose = {exp_so3({0.1, 0, 0}), {x, 1e-3 * std::cos(2 * x), 1e-3 * std::sin(x)}};
  }
  EXPECT_GT(evaluate(straight, noisy).rotation.rmse, 45);
  EXPECT_THAT(evaluate(straight, noisy).notes, IsEmpty());
}

TEST(Evaluate, AppliesTheLeverArmAndNoticesOneAppliedTwice) {
  const Protocol viral = protocol_named("NTU_VIRAL");
  const Trajectory prism = moved(helix(0.05), {}, {Mat3::Identity(), viral.lever_arm});
  EXPECT_LT(evaluate(prism, helix(0.1), viral).position.rmse, 1e-9);
  EXPECT_THAT(evaluate(prism, prism, viral).notes, Contains(HasSubstr("--lever-arm 0,0,0")));
  EXPECT_EQ(parse_lever_arm("-0.5, 1,2"), Vec3(-0.5, 1, 2));
  EXPECT_THROW(parse_lever_arm("1,2"), InputError);
}

TEST(Evaluate, ScoresControlPoints) {
  Protocol hilti = protocol_named("hilti22");
  hilti.alignment = Alignment::kNone;
  Trajectory points = moved(helix(5, 0, 25), {}, {Mat3::Identity(), hilti.lever_arm});
  const std::array errors = {0.005, 0.02, 0.05, 0.09, 0.2, 0.0};  // The last is 5 s past the estimate's end.
  for (std::size_t i = 0; i < errors.size(); ++i) points.poses[i].pose.p.z() += errors[i];
  EXPECT_NEAR(evaluate(points, helix(0.1), hilti).points.value_or(0), 100 * (10 + 6 + 3 + 1) / 60.0, 1e-9);
  EXPECT_LT(evaluate(helix(0.1), helix(0.1), hilti).position.rmse, 1e-9) << "a dense truth needs no tip";
}

TEST(Evaluate, PairsFilesWithoutTimesRowByRow) {
  Trajectory untimed = helix(0.1);
  untimed.has_times = false;
  EXPECT_EQ(evaluate(untimed, helix(0.1, 100, 120)).pairs.size(), untimed.poses.size());
  EXPECT_THAT([&] { evaluate(untimed, helix(0.2)); }, ThrowsMessage<InputError>(HasSubstr("row by row")));
}

TEST(Evaluate, ReproducesEvoOnPublicData) {
  const char* shared = std::getenv("PLAIT_SHARED");
  if (shared == nullptr) GTEST_SKIP() << "PLAIT_SHARED is not set";
  const auto folder = std::filesystem::path(shared) / "data/trajectories";
  const auto error = [&](const char* truth, const char* estimate, const Protocol& protocol = protocol_named("evo")) {
    return evaluate(read_trajectory(folder / truth), read_trajectory(folder / estimate), protocol).position.rmse;
  };
  EXPECT_NEAR(error("freiburg1_xyz-groundtruth.txt", "freiburg1_xyz-rgbdslam.txt"), 0.013470, 1e-6);
  EXPECT_NEAR(error("V102_groundtruth.csv", "V102.txt"), 0.091727, 1e-6);
  EXPECT_NEAR(error("KITTI_00_gt.txt", "KITTI_00_ORB.txt"), 1.303450, 1e-6);
  EXPECT_NEAR(error("eee_01_gt.txt", "eee_01_prism.txt"), 0.027109, 1e-6);
  EXPECT_NEAR(error("eee_01_leica.csv", "eee_01_prism.txt"), 0.027109, 1e-5);
  Protocol at_the_prism = protocol_named("ntu-viral");
  at_the_prism.lever_arm.setZero();
  EXPECT_NEAR(error("eee_01_leica.csv", "eee_01_prism.txt", at_the_prism), 0.031, 5e-4);
  EXPECT_EQ(read_trajectory(folder / "hilti22_exp07_control_points.txt").poses.size(), 6);
}

TEST(Breaks, AreCountedAndEachPieceIsScoredAlone) {
  std::string text;
  for (const auto& [stamp, pose] : helix(0.1).poses) {
    const bool later = stamp >= from_seconds(12);
    if (stamp == from_seconds(12)) text += "# break: tracking was lost\n";
    text += tum_line({stamp, Pose{Mat3::Identity(), Vec3(later ? 3 : 0, 0, 0)} * pose});
  }
  const Evaluation result = evaluate(helix(0.1), from_text(text));
  EXPECT_EQ(result.breaks, 1);
  EXPECT_GT(result.position.rmse, 0.5);
  EXPECT_THAT(result.notes,
              Contains(testing::AllOf(HasSubstr("2 stretches"), HasSubstr("12.0 s"), HasSubstr("0.0000 m"))));
}

}  // namespace
}  // namespace plait::evaluation
