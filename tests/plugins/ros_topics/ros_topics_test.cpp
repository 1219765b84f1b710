// tests/ci/live checks these topics from end to end, with another decoder. Here is what a short drive cannot show.
#include <gtest/gtest.h>

#include <numbers>

#include "plait/ros_messages.hpp"
#include "plait/testkit/fixture.hpp"
#include "plugins/sinks/ros_topics/broadcast.hpp"

namespace plait::ros_topics {
namespace {

/// Keeps the last message of each topic.
struct LastMessages final : Outlet {
  void send(Output output, Stamp /*stamp*/, std::string_view message) override { last[output] = message; }

  Record read(Output output) const {
    Sensor reader;
    reader.type = "record";
    const std::vector<std::uint8_t> bytes(last.at(output).begin(), last.at(output).end());
    const auto message = ros_messages::Decoder(reader, {kOutputs.at(output).type}).decode(bytes, 0);
    return *std::get<std::shared_ptr<const Record>>(message.value().data);
  }

  std::map<Output, std::string> last;
};

TEST(RosTopics, CovariancesHaveRosOrderAndAxesAndALostOneIsHuge) {
  LastMessages outlet;
  const Broadcast broadcast(outlet, {});
  BodyState state;
  state.stamp = 5'000'000'000;
  state.clock_shift = 2'000'000'000;
  state.pose.R = exp_so3({0, 0, std::numbers::pi / 2});
  state.velocity = {0, 2, 0};
  state.covariance.diagonal() << 1, 2, 3, 4, 5, 6, 7, 8, 9;
  state.covariance(2, 3) = state.covariance(3, 2) = 0.5;
  state.angular_velocity_covariance(0, 0) = 10;
  broadcast.send_state(state);
  const Record odometry = outlet.read(kOdometry);
  EXPECT_EQ(odometry.stamp, 3'000'000'000);
  EXPECT_EQ(odometry.number("pose.covariance[0]"), 4);
  EXPECT_EQ(odometry.number("pose.covariance[5]"), 0.5);
  EXPECT_EQ(odometry.number("pose.covariance[35]"), 3);
  EXPECT_TRUE(odometry.vector("twist.twist.linear").isApprox(Vec3(2, 0, 0)));
  EXPECT_NEAR(odometry.number("twist.covariance[0]"), 8, 1e-9);
  EXPECT_NEAR(odometry.number("twist.covariance[7]"), 7 + 2 * 2 * 3, 1e-9) << "a wrong heading shows as a side slip";
  EXPECT_EQ(odometry.number("twist.covariance[21]"), 10);

  EXPECT_EQ(outlet.read(kTf).number("transforms.size"), 2);
  state.status = Status::kLost;
  state.placed = false;
  broadcast.send_state(state);
  EXPECT_GT(outlet.read(kOdometry).number("pose.covariance[0]"), 1e5);
  EXPECT_EQ(outlet.read(kTf).number("transforms.size"), 1);
}

TEST(RosTopics, ThePathStaysShortAndWhole) {
  LastMessages outlet;
  Broadcast broadcast(outlet, {});
  testkit::Fixture fixture;
  fixture.next_frame();
  FrameResult frame;
  for (int step = 0; step <= 20'000; ++step) {
    frame.stamp = step;
    frame.navigation.pose.p.x() = step;
    broadcast.send_frame(frame, fixture.estimate());
  }
  broadcast.send_the_rest();
  const Record path = outlet.read(kPath);
  const auto size = static_cast<int>(path.number("poses.size"));
  const auto x = [&](int i) { return path.number("poses[" + std::to_string(i) + "].pose.position.x"); };
  EXPECT_LE(size, 2000);
  EXPECT_EQ(x(0), 0);
  EXPECT_EQ(x(size - 1), 20'000);
  for (int i = 1; i < size; ++i) ASSERT_LE(x(i) - x(i - 1), 50);
}

TEST(RollingMap, KeepsTheNewestVoxelsAndStartsAfreshWithASegment) {
  RollingMap map({.map_points = 250});
  testkit::Fixture fixture;
  FrameResult frame;
  const auto see_wall_at = [&](float range) {
    fixture.next_frame();
    Scan scan{fixture.estimate().frame().end, {}};
    for (int i = 0; i < 100; ++i) scan.points.insert(scan.points.end(), 2, {{range, static_cast<float>(i), 0}, range});
    fixture.feed("lidar", scan);
    map.add(frame, fixture.estimate());
  };
  const auto count_at = [&](float range) {
    return std::ranges::count(map.map(), range, &RollingMap::Point::intensity);
  };
  for (const float range : {100.F, 200.F, 300.F, 400.F}) see_wall_at(range);
  EXPECT_EQ(map.scan().size(), 200U);
  EXPECT_EQ(std::vector({count_at(100), count_at(200), count_at(300), count_at(400)}),
            std::vector({0L, 50L, 100L, 100L}));

  frame.status = Status::kLost;
  see_wall_at(500);
  EXPECT_TRUE(map.scan().empty());
  frame.status = Status::kGood;
  ++frame.segment;
  see_wall_at(600);
  EXPECT_EQ(map.map().size(), 100U);
}

}  // namespace
}  // namespace plait::ros_topics
