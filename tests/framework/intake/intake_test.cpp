#include "plait/intake.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numbers>

#include "plait/error.hpp"
#include "plait/testkit/random.hpp"

namespace plait {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::UnorderedElementsAre;

constexpr Stamp kMs = 1'000'000;
constexpr Stamp kSecond = 1000 * kMs;
constexpr Stamp kStart = 1'700'000'000 * kSecond;
constexpr int kImuIndex = 0;
constexpr int kLidarIndex = 1;
constexpr int kCameraIndex = 2;

Scan scan_at(Stamp stamp) {
  Scan scan;
  scan.stamp = stamp;
  for (int i = 0; i < 10; ++i) scan.points.push_back({{1, 2, 3}, 0, static_cast<std::int32_t>(10 * kMs * i)});
  return scan;
}

Message lidar_message(Scan scan) { return {kLidarIndex, std::make_shared<Scan>(std::move(scan))}; }

/// Five seconds of a 200 Hz IMU and a 10 Hz LiDAR, which a test spoils before it plays them.
class IntakeTest : public testing::Test {
 protected:
  struct Event {
    int sensor;
    Stamp stamp;  ///< After kStart.
  };

  IntakeTest() {
    for (const std::string_view type : {kImu, kLidar, kCamera}) {
      Sensor sensor;
      sensor.name = sensor.type = type;
      rig.add(sensor);
    }
    rig.sensors[kCameraIndex].camera.emplace(Camera::Calibration{Camera::Model::kRadtan, 4, 2, {4, 4, 2, 1}, {}});
    for (Stamp time = 0; time < 5 * kSecond; time += 5 * kMs) {
      events.push_back({kImuIndex, time});
      if (time > 100 * kMs && time % (100 * kMs) == 5 * kMs) events.push_back({kLidarIndex, time - 105 * kMs});
    }
    clean = events;
  }

  auto event(int sensor, Stamp milliseconds) {
    return std::ranges::find_if(events,
                                [&](const Event& e) { return e.sensor == sensor && e.stamp == milliseconds * kMs; });
  }

  void set_clock(std::initializer_list<int> sensors, Stamp from, Stamp until, Stamp by) {
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (std::ranges::count(sensors, events[i].sensor) > 0 && clean[i].stamp >= from && clean[i].stamp < until)
        events[i].stamp += by;
    }
  }

  void push(const Event& event) {
    const Stamp stamp = kStart + event.stamp;
    if (event.sensor == kLidarIndex) {
      intake().push(lidar_message(scan_at(stamp)));
    } else {
      const Vec3 rate = (turn + rate_noise * random.vec3()) / rate_unit;
      intake().push({kImuIndex, ImuSample{stamp, rate, (Vec3(0, 0, 9.8) + force_noise * random.vec3()) / force_unit}});
    }
  }

  void play() {
    for (const Event& event : events) push(event);
    intake().flush();
  }

  Intake& intake() {
    if (!intake_) intake_.emplace(rig, [this](Message message) { out.push_back(std::move(message)); });
    return *intake_;
  }

  static std::vector<Stamp> stamps(const std::vector<Event>& list, int sensor) {
    std::vector<Stamp> found;
    for (const Event& event : list) {
      if (event.sensor == sensor) found.push_back(event.stamp);
    }
    return found;
  }

  void expect_output(const std::vector<Event>& expected) const {
    std::vector<Event> passed;
    for (const Message& message : out) passed.push_back({message.sensor, message.stamp() - kStart});
    EXPECT_EQ(stamps(passed, kImuIndex), stamps(expected, kImuIndex));
    EXPECT_EQ(stamps(passed, kLidarIndex), stamps(expected, kLidarIndex));
  }

  const ImuSample& first_sample() const {
    return std::get<ImuSample>(std::ranges::find(out, kImuIndex, &Message::sensor)->data);
  }

  Rig rig;
  std::vector<Event> events;
  std::vector<Event> clean;
  std::vector<Message> out;
  testkit::Random random;
  Vec3 turn = Vec3::Zero();
  double rate_noise = 0.004;
  double force_noise = 0.03;
  double rate_unit = 1;
  double force_unit = 1;

 private:
  std::optional<Intake> intake_;
};

TEST_F(IntakeTest, CleanStreamsWaitOnlyAtTheStart) {
  for (std::size_t i = 0; i < events.size(); ++i) {
    push(events[i]);
    if (events[i].stamp >= 200 * kMs) {
      ASSERT_EQ(out.size(), i + 1);
    }
  }
  expect_output(clean);
  EXPECT_THAT(intake().faults(), IsEmpty());
  EXPECT_THAT(intake().notes(), IsEmpty());
}

TEST_F(IntakeTest, InfersGDespiteAWildFirstSample) {
  force_unit = kStandardGravity;
  intake().push({kImuIndex, ImuSample{kStart - 5 * kMs, Vec3::Zero(), {0, 0, 8}}});
  play();
  EXPECT_EQ(intake().acceleration_unit(), kStandardGravity);
  EXPECT_NEAR(std::get<ImuSample>(out.back().data).specific_force.z(), 9.8, 0.2);
  EXPECT_THAT(intake().notes(), ElementsAre(HasSubstr("in g")));
}

TEST_F(IntakeTest, InfersDegreesAtRest) {
  rate_unit = std::numbers::pi / 180;
  force_unit = kStandardGravity;
  play();
  EXPECT_EQ(intake().angular_rate_unit(), rate_unit);
  EXPECT_LT(first_sample().angular_rate.norm(), 0.03);
  EXPECT_THAT(intake().notes(), Contains(HasSubstr("degrees per second")));
}

TEST_F(IntakeTest, InfersDegreesInAFastTurn) {
  rate_unit = std::numbers::pi / 180;
  turn = {0, 0, 1};
  force_noise = 3;
  play();
  EXPECT_NEAR(first_sample().angular_rate.z(), 1, 0.03);
}

TEST_F(IntakeTest, KeepsRadiansOnAShakingSpinningDrone) {
  turn = {3, 10, 25};
  rate_noise = 0.3;
  force_noise = 2;
  play();
  EXPECT_EQ(intake().angular_rate_unit(), 1);
  EXPECT_THAT(intake().notes(), IsEmpty());
}

TEST_F(IntakeTest, TheRigsUnitsOverrideTheData) {
  rig.sensors[kImuIndex].acceleration_unit = 2;
  rig.sensors[kImuIndex].angular_rate_unit = 3;
  turn = {0, 0, 1};
  play();
  EXPECT_NEAR(first_sample().specific_force.z(), 19.6, 0.3);
  EXPECT_NEAR(first_sample().angular_rate.z(), 3, 0.1);
}

TEST_F(IntakeTest, PutsNeighboursBackInOrder) {
  std::iter_swap(event(kImuIndex, 1010), event(kImuIndex, 1030));
  std::iter_swap(event(kLidarIndex, 2000), event(kLidarIndex, 2100));
  play();
  expect_output(clean);
  EXPECT_THAT(intake().faults(), Contains(Pair("lidar: put back in order", 1)));
}

TEST_F(IntakeTest, DropsRepeatsAndLateMessages) {
  events.insert(event(kImuIndex, 1000), {kImuIndex, 1000 * kMs});
  events.insert(event(kImuIndex, 2000), {kImuIndex, 1700 * kMs});
  events.insert(event(kLidarIndex, 3000), {kLidarIndex, 2900 * kMs});
  play();
  expect_output(clean);
  EXPECT_THAT(intake().faults(),
              UnorderedElementsAre(Pair("imu: stamp repeated", 1), Pair("imu: stamp ran backwards", 1),
                                   Pair("lidar: stamp repeated", 1)));
}

TEST_F(IntakeTest, AStrayStampCostsOneMessage) {
  events.insert(events.begin(), {{kImuIndex, 9999 * kSecond}, {kLidarIndex, -kStart}});
  events.insert(event(kImuIndex, 1000), {kImuIndex, 1501 * kMs});
  events.insert(event(kImuIndex, 2000), {kImuIndex, 9999 * kSecond});
  events.insert(event(kImuIndex, 3000), {kImuIndex, -kStart});
  events.insert(event(kLidarIndex, 1000), {kLidarIndex, 1650 * kMs});
  events.insert(event(kLidarIndex, 3000), {kLidarIndex, 9999 * kSecond});
  play();
  expect_output(clean);
  EXPECT_THAT(intake().faults(), UnorderedElementsAre(Pair("imu: stray stamp", 4), Pair("lidar: stray stamp", 3)));
}

TEST_F(IntakeTest, GapsStayGaps) {
  std::erase_if(events, [](const Event& e) {
    const auto within = [&](Stamp from, Stamp to) { return e.stamp > from * kMs && e.stamp < to * kMs; };
    return e.sensor == kImuIndex ? within(500, 750) || within(3000, 4300) : within(1000, 2500);
  });
  play();
  expect_output(events);
  EXPECT_THAT(intake().faults(), UnorderedElementsAre(Pair("lidar: fell silent for a while", 1)));
}

TEST_F(IntakeTest, SaysThatTheImuEndedBeforeTheScans) {
  std::erase_if(events, [](const Event& event) { return event.sensor == kImuIndex && event.stamp > 2 * kSecond; });
  play();
  EXPECT_THAT(intake().faults(), IsEmpty()) << "another motion model may carry those scans";
  EXPECT_THAT(intake().notes(), ElementsAre(HasSubstr("it ends 2.9 s before the scans")));
}

TEST_F(IntakeTest, SaysThatTheScansEndedBeforeTheImu) {
  std::erase_if(events, [](const Event& event) { return event.sensor == kLidarIndex && event.stamp > 2 * kSecond; });
  play();
  EXPECT_THAT(intake().faults(), IsEmpty());
  EXPECT_THAT(intake().notes(), ElementsAre(HasSubstr("lidar: its scans end 2.9 s before")));
}

TEST_F(IntakeTest, APauseOfAllSensorsStaysAPause) {
  set_clock({kImuIndex, kLidarIndex}, 2 * kSecond, 9 * kSecond, 60 * kSecond);
  play();
  expect_output(events);
}

TEST_F(IntakeTest, RecoversWhenAllClocksAreSetBack) {
  set_clock({kImuIndex, kLidarIndex}, 2 * kSecond, 9 * kSecond, -30 * kSecond);
  play();
  expect_output(clean);
  EXPECT_THAT(intake().notes(), Contains(HasSubstr("imu: its clock jumped by -30.000 s")));
}

class OneClockTest : public IntakeTest, public testing::WithParamInterface<std::tuple<int, Stamp>> {};

TEST_P(OneClockTest, RecoversWhenItIsSetAndSetRightAgain) {
  const auto [sensor, seconds] = GetParam();
  set_clock({sensor}, 2 * kSecond, 3500 * kMs, seconds * kSecond);
  play();
  expect_output(clean);
  EXPECT_THAT(intake().faults(), ElementsAre(Pair(rig.sensors[sensor].name + ": clock jumped", 2)));
}

INSTANTIATE_TEST_SUITE_P(, OneClockTest,
                         testing::Combine(testing::Values(kImuIndex, kLidarIndex),
                                          testing::Values(-1'000'000'000, -5, 5, 100'000)));

TEST_F(IntakeTest, StatesTheGapBetweenClocksYearsApart) {
  set_clock({kLidarIndex}, 0, 9 * kSecond, -100'000'000 * kSecond);
  EXPECT_THAT([&] { play(); }, testing::ThrowsMessage<InputError>(HasSubstr("are -100000000.")));
  EXPECT_LT(out.size(), 100);
}

TEST_F(IntakeTest, DropsWhatIsNotFiniteEmptyOrOfAnotherSize) {
  Scan holed = scan_at(kStart);
  holed.points[0].position.x() = NAN;
  std::swap(holed.points[3], holed.points[5]);
  intake().push({kImuIndex, ImuSample{kStart, {0, NAN, 0}, Vec3::Zero()}});
  intake().push(lidar_message({}));
  intake().push(lidar_message(holed));
  intake().push({kCameraIndex, std::make_shared<Image>(Image{kStart, 2, 4, std::vector<std::uint8_t>(8), {}})});
  intake().flush();
  ASSERT_EQ(out.size(), 1);
  const Scan& mended = *std::get<std::shared_ptr<const Scan>>(out[0].data);
  EXPECT_EQ(mended.stamp, kStart + 10 * kMs);
  EXPECT_TRUE(std::ranges::is_sorted(mended.points, {}, &LidarPoint::offset));
  EXPECT_THAT(intake().faults(), UnorderedElementsAre(Pair("imu: sample not finite", 1), Pair("lidar: empty scan", 1),
                                                      Pair("lidar: scan with points not finite", 1),
                                                      Pair("camera: image of another size", 1)));
}

TEST_F(IntakeTest, TrimsAScanThatOverlapsTheOneBefore) {
  event(kLidarIndex, 1000)->stamp = 975 * kMs;
  play();
  event(kLidarIndex, 975)->stamp = 995 * kMs;
  expect_output(events);
  EXPECT_THAT(intake().faults(), ElementsAre(Pair("lidar: scan overlapped the one before", 1)));
}

TEST_F(IntakeTest, StampsRiseWhateverComesIn) {
  for (Event& event : events) {
    if (event.stamp > kSecond && random.uniform() < 0.1)
      event.stamp += from_seconds(random.normal() * std::pow(10, random.uniform(-3, 3)));
  }
  play();
  std::array<Stamp, 2> last{};
  for (const Message& message : out)
    ASSERT_LT(std::exchange(last.at(message.sensor), message.stamp()), message.stamp());
  EXPECT_GT(out.size(), 0.8 * static_cast<double>(events.size()));
}

TEST(SortByTime, AgreesWithAStableSort) {
  testkit::Random random;
  for (const double spread : {3.0, 5e3, 1e9}) {
    Scan scan;
    // Half of the points crowd into one slice of time.
    for (int i = 0; i < 20'000; ++i) {
      const double offset = random.uniform(-1, 1) * (i % 2 == 0 ? spread : 3);
      scan.points.push_back({{1, 0, 0}, static_cast<float>(i), static_cast<std::int32_t>(offset)});
    }
    std::vector<LidarPoint> expected = scan.points;
    std::ranges::stable_sort(expected, {}, &LidarPoint::offset);
    sort_by_time(scan);
    EXPECT_EQ(scan.points.front().offset, 0);
    EXPECT_TRUE(std::ranges::equal(scan.points, expected, [&](const LidarPoint& a, const LidarPoint& b) {
      return a.intensity == b.intensity && scan.stamp + a.offset == b.offset;
    }));
  }
}

}  // namespace
}  // namespace plait
