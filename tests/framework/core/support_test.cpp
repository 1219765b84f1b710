// What plugins share: anchors, tables of cells and threads.
#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "plait/parallel.hpp"
#include "plait/support/anchor.hpp"
#include "plait/support/cells/cell_table.hpp"
#include "plait/testkit/checks.hpp"
#include "plait/testkit/random.hpp"

namespace plait::testkit {
namespace {

/// An anchor that the LiDAR tied half a second ago.
class Anchoring : public testing::Test {
 protected:
  Anchoring() {
    fixture.add_time_offset("lidar");
    fixture.add_mounting("lidar");
    fixture.next_frame();
    hand_over(Mat6::Zero());
    fixture.next_frame(0.5);
  }

  UncertainPose lidar(const Estimate& estimate) const {
    return estimate.pose(fixture.sensor("lidar"), estimate.frame().end);
  }
  void hand_over(const Mat6& share) {
    Memory memory(fixture.estimate());
    anchor.hand_over(memory, lidar(fixture.estimate()), share);
  }
  UncertainPose in_store() { return anchor.locate(fixture.estimate(), lidar(fixture.estimate())); }
  MatX spread_in_store() { return fixture.estimate().covariance(in_store().variable); }

  Random random;
  Fixture fixture;
  Anchor anchor;
};

TEST_F(Anchoring, LocatesWithTheRightJacobianWhereverTheStoreHasMoved) {
  EXPECT_LT(boxminus(anchor.T_world_store(fixture.estimate()), Pose{}).norm(), 1e-12);
  fixture.set_belief(fixture.estimate().moved_by(0.02 * random.vector(fixture.estimate().state().size())).belief());
  const Pose T_world_store = anchor.T_world_store(fixture.estimate());
  hand_over(0.3 * Mat6::Identity());
  const Estimate& estimate = fixture.estimate();
  EXPECT_LT(boxminus(anchor.T_world_store(estimate), T_world_store).norm(), 1e-12);
  EXPECT_LT(boxminus(T_world_store * in_store().pose, lidar(estimate).pose).norm(), 1e-12);
  EXPECT_EQ(check_pose(estimate, [&](const Estimate& moved) { return anchor.locate(moved, lidar(moved)); }),
            Problems{});
}

TEST_F(Anchoring, NoShareChangesNothingAndAWholeOneLeavesTheSensorCertainInTheStore) {
  const MatX before = spread_in_store();
  ASSERT_GT(before.norm(), 1e-3);
  hand_over(Mat6::Zero());
  EXPECT_TRUE(spread_in_store().isApprox(before, 1e-10));
  hand_over(Mat6::Identity());
  EXPECT_LT(spread_in_store().norm(), 1e-14);
}

TEST_F(Anchoring, APartialShareLeavesAtLeastABlendsSpreadAndAtMostThatOfTyingAnewByChance) {
  const MatX before = spread_in_store();
  hand_over(0.3 * Mat6::Identity());
  const double left = spread_in_store().trace() / before.trace();
  EXPECT_TRUE(spread_in_store().isApprox(left * before, 1e-10));
  EXPECT_GT(left, 0.7 * 0.7 - 1e-10);
  EXPECT_LT(left, 0.7 + 1e-10);
}

TEST_F(Anchoring, KeepsTheCovariancePositiveSemidefiniteUnderAnyShare) {
  for (int frame = 0; frame < 30; ++frame) {
    const MatX fresh = random.matrix(6, 1 + frame % 7);
    const MatX root = random.matrix(6, 6);
    const MatX added = product_transposed(fresh, fresh);
    hand_over(solve_positive(added + product_transposed(root, root), added));
    ASSERT_GT(spectrum_of(fixture.estimate().belief().covariance()).values[0], -1e-12) << frame;
    fixture.next_frame();
  }
}

TEST_F(Anchoring, TiedAtTheStartItGivesTheWorldItsAxesAndLeavesTheBodyTheCalibrationsError) {
  Memory memory(fixture.estimate());
  anchor.release(memory);
  EXPECT_EQ(in_store().pose.p, lidar(fixture.estimate()).pose.p);
  Belief& belief = memory.belief();
  belief.reset(belief.mean().navigation(), NavigationMatrix::Zero());
  const Variable rotation = lidar(fixture.estimate()).variable.rows(0, 3);
  const MatX before = belief.covariance(rotation);
  ASSERT_GT(before.norm(), 1e-4);
  hand_over(Mat6::Zero());
  EXPECT_LT(belief.covariance(rotation).norm(), 1e-12);
  EXPECT_LT(spread_in_store().norm(), 1e-12);
  EXPECT_TRUE(belief.covariance(belief.variable(kRotation)).isApprox(before));
  EXPECT_NEAR(belief.covariance(belief.variable(fixture.block("lidar.time_offset")))(0, 0), 0.02 * 0.02, 1e-12);
}

TEST(CellTables, AgreeWithAMapUnderInsertsAndErases) {
  Random random;
  // Few cells make runs that wrap round the table's end, and many make it grow.
  for (const double reach : {1.0, 2.0, 8.0}) {
    CellTable<int> table;
    std::map<std::uint64_t, int> expected;
    for (int step = 0; step < 20'000; ++step) {
      const std::uint64_t key = key_of(cell_of(0.4 * reach * random.vec3()));
      ASSERT_EQ(table.find(key) != nullptr, expected.contains(key));
      if (expected.contains(key) && random.uniform() < 0.7) {
        table.erase(key);
        expected.erase(key);
      } else {
        ASSERT_EQ(table.insert(key, step), expected.emplace(key, step).first->second);
      }
      ASSERT_EQ(table.size(), expected.size());
    }
    for (const auto& [key, value] : expected) ASSERT_EQ(table.insert(key, -1), value);
    table.clear();
    EXPECT_EQ(table.size(), 0U);
    EXPECT_EQ(table.find(expected.begin()->first), nullptr);
  }
}

TEST(ParallelInOrder, FinishesInOrderAndPassesOnAFailure) {
  std::vector<std::size_t> expected(100);
  std::iota(expected.begin(), expected.end(), 0);
  for (const int threads : {1, 3}) {
    const ThreadLimit limit(threads);
    std::vector<std::size_t> finished;
    const auto make = [&](std::size_t i) {
      if (i == expected.size()) throw std::out_of_range("one too many");
      return [&finished, i] { finished.push_back(i); };
    };
    parallel_in_order(expected.size(), make);
    EXPECT_EQ(finished, expected);
    EXPECT_THROW(parallel_in_order(expected.size() + 1, make), std::out_of_range);
  }
}

}  // namespace
}  // namespace plait::testkit
