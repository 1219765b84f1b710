// tests/ci/threads runs these under ThreadSanitizer too, so they do without the simulator, which is slow to build.
#include "plait/live_odometry.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "plait/output.hpp"
#include "plait/parallel.hpp"
#include "tests/doubles/doubles.hpp"

namespace plait::doubles {
namespace {

using testing::HasSubstr;

/// The room's messages, and what a pipeline makes of them.
class Live : public HostTest {
 protected:
  void SetUp() override {
    const auto source = pipeline.open_source("room");
    rig = source->rig().value();
    truth = source->truth();
    source->select(rig, {});
    while (auto message = source->next()) messages.push_back(*message);
  }

  std::string offline_trajectory() const {
    std::string lines;
    Odometry odometry(pipeline.build(rig), {}, [&](const FrameResult& frame, const Estimate& /*posterior*/) {
      lines += tum_line({frame.stamp, frame.navigation.pose});
    });
    for (const Message& message : messages) odometry.push(message);
    odometry.finish();
    return lines;
  }

  /// Each sensor pushes from a thread of its own, as fast as it can.
  std::string threaded_trajectory() const {
    std::string lines;
    LiveOptions options;
    options.queue_bytes = 100'000;
    options.on_frame = [&](const FrameResult& frame) { lines += tum_line({frame.stamp, frame.navigation.pose}); };
    options.on_state = [](const BodyState& state) { EXPECT_TRUE(state.covariance.allFinite()); };
    LiveOdometry odometry(pipeline, rig, options);
    const auto drive = [&](int sensor) {
      for (const Message& message : messages) {
        if (message.sensor == sensor) odometry.push(message);
      }
    };
    std::thread imu(drive, 0);
    drive(1);
    imu.join();
    odometry.finish();
    return lines;
  }

  ThreadLimit limit{1};  // TBB's own locks are invisible to ThreadSanitizer.
  Pipeline pipeline = Pipeline::load(kRoomPipeline);
  Rig rig;
  std::vector<StampedPose> truth;
  std::vector<Message> messages;
};

TEST_F(Live, TwoAtOnceFedFromTwoThreadsEachGiveTheOfflineBytes) {
  pipeline.set("frames.max_wait=10");  // Unpaced threads can drift apart by the whole recording.
  auto other = std::async(std::launch::async, [&] { return threaded_trajectory(); });
  const std::string mine = threaded_trajectory();
  const std::string offline = offline_trajectory();
  EXPECT_GT(offline.size(), 2000U);
  EXPECT_EQ(mine, offline);
  EXPECT_EQ(other.get(), offline);
}

TEST_F(Live, FollowsTheBodyAtEveryImuSample) {
  std::vector<BodyState> states;
  LiveOptions options;
  options.T_imu_body = {exp_so3({0.5, 0, 1}), {1, -0.5, 0.2}};
  options.on_state = [&](const BodyState& state) { states.push_back(state); };
  LiveOdometry odometry(pipeline, rig, options);
  for (const Message& message : messages) odometry.push(message);
  odometry.finish();

  ASSERT_GT(states.size(), 300U);
  EXPECT_EQ(states.back().stamp, truth.back().stamp);
  const std::size_t skipped = truth.size() - states.size();
  const auto body = [&](std::size_t i) { return truth[skipped + i].pose * options.T_imu_body; };
  for (std::size_t i = 1; i + 1 < states.size(); ++i) {
    const BodyState& state = states[i];
    ASSERT_EQ(state.stamp, truth[skipped + i].stamp);
    // Seen from the body, which leaves out the tilt of the odometry frame.
    const Vec6 rate = boxminus(body(i + 1), body(i - 1)) / 0.01;
    const Mat3 R_body_world = body(i).R.transpose();
    ASSERT_LT(boxminus(states[0].pose.inverse() * state.pose, body(0).inverse() * body(i)).norm(), 0.03);
    ASSERT_LT((state.pose.R.transpose() * state.velocity - R_body_world * rate.tail<3>()).norm(), 0.05);
    ASSERT_LT((state.angular_velocity - R_body_world * rate.head<3>()).norm(), 0.01);
    if (state.frame == states[i - 1].frame) {
      ASSERT_GT(state.covariance(2, 2), states[i - 1].covariance(2, 2) + 1e-12) << "yaw is ever less certain";
    }
  }
}

TEST(BodyState, CarriesTheCovarianceAsFiniteDifferencesDo) {
  State state(std::make_shared<StateLayout>());
  state.navigation() = {{exp_so3({0.3, -1, 2}), {4, 5, 6}}, {1, 2, 3}, {0.01, 0.02, -0.01}};
  const ImuSample sample{0, {0.5, -0.7, 0.9}};
  const Pose T_imu_body{exp_so3({1, 0, 0.2}), {0.4, -0.8, 1.1}};
  for (int trial = 0; trial < kNavigationSize; ++trial) {
    VecX error(kNavigationSize);
    for (int i = 0; i < kNavigationSize; ++i) error[i] = 1e-6 * std::sin((1 + trial) * (1 + i * i));
    const BodyState here = body_state(state.navigation(), error * error.transpose(), sample, T_imu_body);
    const BodyState there = body_state(state.boxplus(error).navigation(), NavigationMatrix::Zero(), sample, T_imu_body);
    VecX moved(9);
    moved << boxminus(there.pose, here.pose), there.velocity - here.velocity;
    EXPECT_TRUE(MatX(here.covariance).isApprox(moved * moved.transpose(), 1e-4));
  }
}

TEST_F(Live, DropsOldScansButNoImuSamplesWhenItFallsBehind) {
  std::promise<void> stalled;
  std::promise<void> released;
  std::size_t states = 0;
  LiveOptions options;
  options.overflow = Overflow::kDropOldest;
  options.queue_bytes = 800'000;  // About 18 of the room's 100 scans.
  options.on_state = [&](const BodyState& /*state*/) {
    if (states++ > 0) return;
    stalled.set_value();
    released.get_future().wait();
  };
  const auto source = pipeline.set("source.seconds=10").open_source("room");
  source->select(rig, {});
  LiveOdometry odometry(pipeline, rig, options);
  for (int count = 0; auto message = source->next(); ++count) {
    odometry.push(*message);
    if (count == 340) stalled.get_future().wait();
  }
  released.set_value();
  const Outcome outcome = odometry.finish();
  EXPECT_THAT(outcome.faults.at("lidar: dropped by the full queue"),
              testing::AllOf(testing::Gt(60U), testing::Lt(80U)));
  EXPECT_FALSE(outcome.faults.contains("imu: dropped by the full queue"));
}

TEST_F(Live, InRealTimeEachSampleGivesItsStateWhileTheEstimatorIsHeldUp) {
  std::promise<void> held;
  std::promise<void> released;
  std::vector<BodyState> states;
  std::string lines;
  int frames = 0;
  LiveOptions options;
  options.real_time = true;
  options.on_state = [&](const BodyState& state) { states.push_back(state); };
  options.on_frame = [&](const FrameResult& frame) {
    lines += tum_line({frame.stamp, frame.navigation.pose});
    if (++frames != 13) return;
    held.set_value();
    released.get_future().wait();
  };
  LiveOdometry odometry(pipeline, rig, options);
  const Stamp pause = messages.front().stamp() + from_seconds(1.6);
  auto message = messages.begin();
  for (; message->stamp() < pause; ++message) odometry.push(*message);
  held.get_future().wait();
  for (; message != messages.end(); ++message) {
    odometry.push(*message);
    if (message->sensor != rig.imu().index) continue;
    EXPECT_EQ(states.empty() ? 0 : states.back().stamp, message->stamp());
  }
  released.set_value();
  EXPECT_THAT(odometry.health().silence, testing::SizeIs(rig.sensors.size()));
  odometry.finish();
  ASSERT_FALSE(states.empty());
  EXPECT_EQ(states.back().status, Status::kDegraded) << "its frame is over a second old";
  EXPECT_EQ(lines, offline_trajectory());
}

/// The same message, stamped later.
Message delayed(const Message& message, Stamp delay) {
  if (const auto* sample = std::get_if<ImuSample>(&message.data)) {
    return {message.sensor, ImuSample{sample->stamp + delay, sample->angular_rate, sample->specific_force}};
  }
  const Scan& scan = *std::get<std::shared_ptr<const Scan>>(message.data);
  return {message.sensor, std::make_shared<const Scan>(Scan{scan.stamp + delay, scan.points})};
}

TEST_F(Live, StatesGoOnEvenlyWhenTheImusClockIsSet) {
  const auto states_with = [&](Stamp step) {
    std::string lines;
    LiveOptions options;
    options.on_state = [&](const BodyState& state) { lines += tum_line({state.stamp, state.pose}); };
    LiveOdometry odometry(pipeline, rig, options);
    for (const Message& message : messages) {
      const bool after = message.sensor == rig.imu().index && message.stamp() > truth[truth.size() / 2].stamp;
      odometry.push(delayed(message, after ? step : 0));
    }
    EXPECT_EQ(odometry.finish().faults.contains("imu: clock jumped"), step != 0);
    return lines;
  };
  const std::string even = states_with(0);
  for (const double step : {-100, 100}) {
    const std::string mended = states_with(from_seconds(step));
    EXPECT_EQ(std::ranges::count(mended, '\n'), std::ranges::count(even, '\n'));
    EXPECT_EQ(mended.substr(mended.size() - 200), even.substr(even.size() - 200));
  }
}

TEST_F(Live, RefusesALidarOnAnotherClockLongBeforeTheEnd) {
  for (const auto& [offset, words] : {std::pair{37, " s ahead of those of `imu`"}, {-37, " s behind those of `imu`"}}) {
    LiveOdometry odometry(pipeline, rig, {});
    std::size_t pushed = 0;
    const auto push_all = [&, delay = from_seconds(offset)] {
      for (; pushed < messages.size(); ++pushed) {
        odometry.push(delayed(messages[pushed], messages[pushed].sensor == rig.imu().index ? 0 : delay));
      }
    };
    EXPECT_THAT(refusal(push_all), HasSubstr(words));
    EXPECT_LT(messages.at(pushed).stamp() - messages.front().stamp(), from_seconds(2));
    EXPECT_THAT(refusal([&] { odometry.finish(); }), HasSubstr("time_offset"));
  }
}

TEST(MessageQueue, ShedsLateScansOnlyAfterItsGrace) {
  const auto left_with = [](std::chrono::milliseconds grace) {
    MessageQueue queue(1 << 20, Overflow::kDropOldest, Shedding{.late_after = {}, .grace = grace});
    for (int i = 0; i < 3; ++i) {
      queue.push({0, ImuSample{}});
      queue.push({1, std::make_shared<const Scan>()});
    }
    queue.close();
    std::vector<int> sensors;
    while (const std::optional<Message> message = queue.pop()) sensors.push_back(message->sensor);
    EXPECT_EQ(sensors.size() + queue.dropped()[1], 6U);
    return sensors;
  };
  EXPECT_THAT(left_with(std::chrono::hours(1)), testing::ElementsAre(0, 1, 0, 1, 0, 1));
  EXPECT_THAT(left_with({}), testing::ElementsAre(0, 0, 0));
}

TEST(MessageQueue, StaysBoundedWithImuSamplesAlone) {
  MessageQueue queue(1280, Overflow::kDropOldest);
  for (Stamp stamp = 0; stamp < 100; ++stamp) queue.push({0, ImuSample{stamp}});
  queue.close();
  EXPECT_FALSE(queue.push({}));
  EXPECT_EQ(queue.pop().value().stamp(), 90);
  EXPECT_EQ(queue.dropped().at(0), 90U);
}

TEST_F(Live, RefusesAMessageThatIsNotItsSensorsAndGoesOn) {
  LiveOdometry odometry(pipeline, rig, {});
  EXPECT_THAT(refusal([&] { odometry.push({7, ImuSample{}}); }), HasSubstr("no sensor 7"));
  EXPECT_THAT(refusal([&] { odometry.push({1, ImuSample{}}); }), HasSubstr("`lidar` cannot take an IMU sample"));
  EXPECT_THAT(refusal([&] { odometry.push({1, std::shared_ptr<const Scan>()}); }), HasSubstr("a null scan"));
  for (const Message& message : messages) odometry.push(message);
  EXPECT_GT(odometry.finish().scans, 25U);
  EXPECT_THROW(odometry.push(messages.front()), std::logic_error);
}

TEST_F(Live, PassesAPluginsFailureToTheCaller) {
  pipeline.set("bad.plugin=saboteur").set("fusion.inputs.ungated=bad");
  LiveOptions options;
  options.queue_bytes = 1;
  LiveOdometry odometry(pipeline, rig, options);
  const auto push_all = [&] {
    for (const Message& message : messages) odometry.push(message);
  };
  EXPECT_THAT(push_all, testing::ThrowsMessage<PluginError>(HasSubstr("node `bad`")));
  EXPECT_THROW(odometry.finish(), PluginError);
}

}  // namespace
}  // namespace plait::doubles
