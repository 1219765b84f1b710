#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "plait/parallel.hpp"
#include "plait/testkit/motion.hpp"
#include "plait/testkit/random.hpp"
#include "plugins/backends/adjustment/terms.hpp"

namespace plait::adjustment {
namespace {

VecX normals(testkit::Random& random, Eigen::Index size, double sigma) {
  VecX values(size);
  for (double& value : values) value = sigma * random.normal();
  return values;
}

Pose on_the_way(int i) {
  return {testkit::from_angles(0.1 * std::sin(i), 0.1 * std::cos(i), 0.3 * i), {0.5 * i - 5, std::sin(i / 3.0), 0}};
}

/// A scan of the inside of a box around the origin, by 16 beams. Those that go farther than 15 m are lost.
std::vector<Eigen::Vector3f> scan_of(const Vec3& half_size, const Pose& pose, testkit::Random& random,
                                     double (*aim_error)(int beam) = nullptr) {
  std::vector<Eigen::Vector3f> points;
  for (int i = 0; i < 3200; ++i) {
    const double azimuth = random.uniform(-3.2, 3.2);
    const double elevation = 0.07 * (i % 16 - 7.5);
    const auto along = [&](double up) {
      return Vec3(std::cos(azimuth) * std::cos(up), std::sin(azimuth) * std::cos(up), std::sin(up));
    };
    const Vec3 ray = pose.R * along(elevation + (aim_error == nullptr ? 0 : aim_error(i % 16)));
    const double range = (half_size.cwiseProduct(ray.cwiseSign()) - pose.p).cwiseQuotient(ray).cwiseAbs().minCoeff();
    if (range < 15) points.emplace_back(((range + 0.01 * random.normal()) * along(elevation)).cast<float>());
  }
  return points;
}

/// Twenty keyframes. All but the first are some centimetres off, and so are the links between them.
struct Walk {
  explicit Walk(const Vec3& half_size) {
    testkit::Random random;
    for (int i = 0; i < 20; ++i) {
      Vec6 error;
      error << normals(random, 3, 0.003), normals(random, 3, 0.03);
      keyframes.push_back(
          {i == 0 ? on_the_way(0) : boxplus(on_the_way(i), error), scan_of(half_size, on_the_way(i), random)});
      const auto to = static_cast<std::size_t>(i);
      if (i > 0)
        links.push_back({to - 1, to, keyframes[to - 1].pose.inverse() * keyframes[to].pose, 1e-3 * Mat6::Identity()});
    }
  }

  std::vector<Keyframe> keyframes;
  std::vector<Link> links;
};

const Vec3 kHall(8, 5, 2);

double worst_error(const std::vector<Pose>& poses) {
  double worst = 0;
  for (int i = 0; i < std::ssize(poses); ++i) worst = std::max(worst, (poses[i].p - on_the_way(i).p).norm());
  return worst;
}

TEST(Adjustment, FindsThePosesWithTheSameBytesOnAnyThreadsAndPastAFalseLink) {
  Walk walk(kHall);
  walk.links.push_back(
      {17, 2, on_the_way(17).inverse() * boxplus(on_the_way(2), Vec6::Unit(4)), 1e-2 * Mat6::Identity()});
  std::vector<std::vector<Pose>> results;
  for (const int threads : {1, 2}) {
    const ThreadLimit limit(threads);
    results.push_back(adjust(walk.keyframes, walk.links));
  }
  EXPECT_LT(worst_error(results[0]), 0.003);
  EXPECT_EQ(results[0].back().p, results[1].back().p);
  EXPECT_EQ(results[0].back().R, results[1].back().R);
}

TEST(Adjustment, LeavesACorridorsLengthToTheLinks) {
  Walk walk({100, 2.5, 1.5});
  for (Link& link : walk.links) {
    link.T_from_to = on_the_way(static_cast<int>(link.from)).inverse() * on_the_way(static_cast<int>(link.to));
    link.covariance = 1e-5 * Mat6::Identity();
  }
  EXPECT_LT(worst_error(adjust(walk.keyframes, walk.links)), 0.005);
}

TEST(Adjustment, MovesTheRestToAKeyframeThatIsHeld) {
  Walk walk(kHall);
  walk.keyframes.front().pose.p.x() += 0.05;
  walk.keyframes.back().pose = on_the_way(19);
  walk.keyframes.back().hold = 1e-5;
  EXPECT_LT(worst_error(adjust(walk.keyframes, walk.links)), 0.004);
}

TEST(Adjustment, CopesWithNothingToGoBy) {
  EXPECT_TRUE(adjust({}, {}).empty());
  const Eigen::Vector3f nowhere = Eigen::Vector3f::Constant(NAN);
  EXPECT_EQ(worst_error(adjust({{on_the_way(0), {}}, {on_the_way(1), {nowhere, Eigen::Vector3f::Zero()}}}, {})), 0);
  EXPECT_THROW(adjust({}, {Link{}}), std::out_of_range);
}

TEST(Adjustment, FindsEachBeamsAim) {
  const auto aim_error = [](int beam) { return 1e-3 * std::sin(2.0 * beam); };
  testkit::Random random;
  Problem problem;
  problem.lidars.emplace_back().has_beams = true;
  for (std::size_t i = 0; i < 20; ++i) {
    problem.nodes.push_back({on_the_way(static_cast<int>(i))});
    problem.sweeps.push_back({i, i, 0, {}});
    for (const Eigen::Vector3f& point : scan_of(kHall, problem.nodes[i].pose, random, aim_error)) {
      problem.sweeps[i].returns.push_back({point});
    }
  }
  solve(problem, {});
  // The middle beams see only upright walls, which say nothing of elevation.
  for (const int beam : {0, 1, 2, 3, 12, 13, 14, 15}) {
    const float elevation = 0.07F * (static_cast<float>(beam) - 7.5F);
    const Eigen::Vector3f found =
        problem.lidars[0].beams.corrected({10 * std::cos(elevation), 0, 10 * std::sin(elevation)});
    EXPECT_NEAR(std::atan2(found.z(), found.x()) - elevation, aim_error(beam), 3e-4) << beam;
  }
}

TEST(Adjustment, TermsAgreeWithFiniteDifferences) {
  testkit::Random random;
  Problem problem;
  for (int i = 0; i < 2; ++i) {
    problem.nodes.push_back({on_the_way(i), kFree, 100'000'000 * i, normals(random, 3, 1), Vec6::Zero()});
  }
  const Pose T_to_from = on_the_way(1).inverse() * on_the_way(0);
  const Link link{1, 0, T_to_from};
  ImuStep step{1, T_to_from.R, normals(random, 3, 0.05), normals(random, 3, 1), {}, {}, {}};
  step.errors.setZero();
  for (float& slope : step.by_errors.reshaped()) slope = static_cast<float>(0.1 * random.normal());

  const Unknowns unknowns(problem);
  const VecX error = normals(random, unknowns.size, 1e-6);
  Problem moved = problem;
  move(moved, error);
  const auto check = [&](const auto& measurement) {
    const Term term = term_of(problem, measurement);
    VecX own(term.jacobian.cols());
    own << error.segment(Unknowns::node(term.from), Unknowns::kNode),
        error.segment(Unknowns::node(term.to), Unknowns::kNode), error.tail(unknowns.constant_count);
    EXPECT_LT((term_of(moved, measurement).residual - term.residual - product(term.jacobian, own)).norm(), 1e-10);
  };
  check(link);
  check(step);
}

}  // namespace
}  // namespace plait::adjustment
