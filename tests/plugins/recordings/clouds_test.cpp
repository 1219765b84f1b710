#include <cmath>
#include <functional>
#include <numbers>

#include "reading.hpp"

namespace plait::recordings_test {
namespace {

using enum CloudMessage::Type;

constexpr int kBeams = 4;
constexpr int kColumns = 100;
constexpr int kSweeps = 6;
constexpr Stamp kLastFiring = 99 * kMs;

/// How a driver lays out the sweeps of one LiDAR, which fires its beams together every millisecond.
struct Driver {
  std::vector<CloudMessage::Field> extra;  ///< After x, y, z and intensity. The first holds `time`, any other the beam.
  std::function<double(Stamp start, Stamp offset)> time;
  Stamp header_after_start = 0;
  bool beam_by_beam = false;
  bool organised = false;
  bool spins = true;
  bool arrival_known = true;
  Stamp epoch = kStart;
  int columns_in_view = kColumns;
};

/// Each point's intensity is its column. One beam in each of three columns has no return.
CloudMessage sweep_from(const Driver& driver, Stamp start) {
  CloudMessage cloud{{{"x", 0, kF32}, {"y", 4, kF32}, {"z", 8, kF32}, {"intensity", 12, kF32}},
                     30,
                     driver.organised ? kBeams : 1U,
                     {}};
  cloud.fields.insert(cloud.fields.end(), driver.extra.begin(), driver.extra.end());
  for (int i = 0; i < kBeams * kColumns; ++i) {
    const int column = driver.beam_by_beam ? i % kColumns : i / kBeams;
    const int beam = driver.beam_by_beam ? i / kColumns : i % kBeams;
    const double azimuth = driver.spins ? std::numbers::pi * (1 - 2.0 * column / kColumns) : std::sin(i);
    const double range = beam != 1 || column > 2 ? 10 : std::array<double, 3>{0, NAN, INFINITY}.at(column);
    if (column >= driver.columns_in_view && !driver.organised) continue;
    const double seen = column < driver.columns_in_view ? range : 0;
    std::vector<double> values{seen * std::cos(azimuth), seen * std::sin(azimuth), 0, 1.0 * column};
    if (driver.time) values.push_back(driver.time(start, column * kMs));
    values.resize(cloud.fields.size(), beam);
    cloud.add(values);
  }
  return cloud;
}

std::vector<Stored> sweeps_of(const Driver& driver, Ros ros) {
  std::vector<Stored> messages;
  for (Stamp start = driver.epoch; start < driver.epoch + kSweeps * 100 * kMs; start += 100 * kMs) {
    const Stamp stamp = start + driver.header_after_start;
    messages.push_back({"/points", "sensor_msgs/PointCloud2", driver.arrival_known ? start + 105 * kMs : stamp,
                        sweep_from(driver, start).bytes(ros, stamp), ""});
  }
  return messages;
}

Rig lidar_rig(Hints hints = {}) { return rig_of({sensor_on("/points", kLidar, std::move(hints))}); }

void expect_true_times(const Driver& driver, const std::string& said, const Hints& hints = {}) {
  for (const Ros ros : {Ros::k1, Ros::k2}) {
    const Reading reading = read(ros, sweeps_of(driver, ros), lidar_rig(hints));
    EXPECT_THAT(reading.notes, ElementsAre(HasSubstr(said)));
    ASSERT_EQ(reading.messages.size(), kSweeps);
    const auto& scan = reading.at<Scan>(2);
    ASSERT_EQ(scan.points.size(), kBeams * driver.columns_in_view - 3);
    EXPECT_TRUE(std::ranges::is_sorted(scan.points, {}, &LidarPoint::offset));
    // Times from the order are as coarse as one firing.
    const double tolerance = said == "their order" ? 1e6 : 1e3;
    for (const LidarPoint& point : scan.points) {
      ASSERT_NEAR(static_cast<double>(scan.stamp + point.offset - driver.epoch - 200 * kMs), point.intensity * 1e6,
                  tolerance);
    }
  }
}

Driver timed(const char* name, CloudMessage::Type type, double unit, bool absolute) {
  return {{{name, 18, type}},
          [=](Stamp start, Stamp offset) { return static_cast<double>((absolute ? start : 0) + offset) / unit; }};
}

Driver ouster() {
  Driver driver = timed("t", kU32, 1, false);
  driver.beam_by_beam = driver.organised = true;
  return driver;
}

TEST(Clouds, OusterIsOrganisedWithNanosecondsFromTheStart) { expect_true_times(ouster(), "in nanoseconds"); }

TEST(Clouds, VelodyneCountsBackFromItsLastPacket) {
  expect_true_times(
      {{{"time", 18, kF32}}, [](Stamp /*start*/, Stamp offset) { return to_seconds(offset - 98 * kMs); }, 98 * kMs},
      "backwards");
}

TEST(Clouds, AbsoluteTimesAreTakenAsTheyAreWhereverTheStampIs) {
  expect_true_times(timed("timestamp", kF64, 1e9, true), "in seconds, and span about 100 ms; they are absolute");
  expect_true_times(timed("timestamp", kF64, 1, true), "in nanoseconds, and span about 100 ms; they are absolute");
  Driver robosense = timed("timestamp", kF64, 1e9, true);
  robosense.header_after_start = kLastFiring;
  expect_true_times(robosense, "absolute");
  robosense.epoch = 100 * kMs;
  expect_true_times(robosense, "absolute");
}

TEST(Clouds, TheValuesSettleTheUnitAndTheNameDoesNot) {
  expect_true_times(timed("t", kU32, 1e3, false), "in microseconds");
  expect_true_times(timed("time", kF32, 1e6, false), "in milliseconds");
  expect_true_times(timed("timestamp", kF64, 1e9, false), "in seconds");
  expect_true_times(timed("curvature", kF32, 1e6, false), "`curvature`", {{"point_time_field", "curvature"}});
}

TEST(Clouds, TimesThatOutlastTheCloudsAreScaledToThem) {
  expect_true_times(timed("time", kF32, 1e8, false), "(1 is taken as the time from one cloud to the next)");
  expect_true_times(timed("time", kF32, 1e8, false), "(1 is taken as", {{"point_time_unit", "sweep"}});
  const Reading by_column = read(Ros::k1, sweeps_of(timed("t", kU32, 1e5, false), Ros::k1), lidar_rig());
  EXPECT_NEAR(to_seconds(by_column.at<Scan>(0).end() - kStart), 0.099, 0.001);
}

TEST(Clouds, SecondsAndNanosecondsMayBeTwoFields) {
  std::vector<Stored> messages;
  for (Stamp start = kStart + 950 * kMs; messages.size() < kSweeps; start += 100 * kMs) {
    CloudMessage cloud{
        {{"x", 0, kF32}, {"y", 4, kF32}, {"z", 8, kF32}, {"time_sec", 12, kU32}, {"time_nsec", 16, kU32}}, 20, 1, {}};
    for (Stamp time = start; time < start + 100 * kMs; time += kMs)
      cloud.add({1, 2, 3, std::floor(to_seconds(time)), static_cast<double>(time % kSecond)});
    messages.push_back({"/points", "sensor_msgs/PointCloud2", start + 105 * kMs, cloud.bytes(Ros::k2, start), ""});
  }
  const Scan across_a_second = read(Ros::k2, messages, lidar_rig()).at<Scan>(0);
  EXPECT_EQ(across_a_second.points.size(), 100);
  EXPECT_NEAR(to_seconds(across_a_second.stamp - kStart), 0.95, 1e-6);
  EXPECT_NEAR(to_seconds(across_a_second.end() - kStart), 1.049, 1e-6);
}

TEST(Clouds, LivoxPointsThatAreTaggedAsNoiseAreDropped) {
  CloudMessage cloud{{{"x", 0, kF32}, {"y", 4, kF32}, {"z", 8, kF32}, {"tag", 12, kU8}, {"line", 13, kU8}}, 14, 1, {}};
  for (const double tag : {0, 1, 2, 3, 4, 8, 16, 17, 32}) cloud.add({1, tag, 0, tag, 0});
  const Reading reading =
      read(Ros::k1, {{"/points", "sensor_msgs/PointCloud2", kStart, cloud.bytes(Ros::k1, kStart), ""}}, lidar_rig());
  std::vector<float> kept;
  for (const LidarPoint& point : reading.at<Scan>(0).points) kept.push_back(point.position.y());
  EXPECT_THAT(kept, ElementsAre(0, 3, 16, 32));
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("start, as Livox's drivers set it")));
}

TEST(Clouds, HintsMirrorTheCloudAndDropNearPoints) {
  const std::vector<Stored> messages = sweeps_of(ouster(), Ros::k1);
  const auto last_point = [&](Hints hints) {
    return read(Ros::k1, messages, lidar_rig(std::move(hints))).at<Scan>(0).points.back().position;
  };
  EXPECT_EQ(last_point({{"axes", "x -y z"}, {"min_range", "9.9"}}),
            last_point({}).cwiseProduct(Eigen::Vector3f(1, -1, 1)));
  EXPECT_THAT(read(Ros::k1, messages, lidar_rig({{"min_range", "10.1"}})).at<Scan>(0).points, IsEmpty());
}

TEST(Clouds, NeitherATimeOffsetNorARoundedArrivalMovesTheStamp) {
  std::vector<Stored> messages = sweeps_of(ouster(), Ros::k1);
  Rig rig = lidar_rig();
  for (const double offset : {-0.069, -0.169, 0.2}) {
    rig.sensors[0].time_offset = offset;
    EXPECT_EQ(read(Ros::k1, messages, rig).at<Scan>(0).stamp, kStart) << offset;
  }
  Driver converted = ouster();
  converted.epoch += 123'456;
  for (const Stamp unit : {Stamp{1000}, kMs}) {
    messages = sweeps_of(converted, Ros::k1);
    for (Stored& message : messages) message.recorded = (message.recorded - 105 * kMs) / unit * unit;
    EXPECT_EQ(read(Ros::k1, messages, lidar_rig()).at<Scan>(0).stamp, converted.epoch) << unit;
  }
}

/// Clouds with no times, from a LiDAR that rests for two seconds and then moves through a box.
std::vector<Stored> clouds_in_a_box(bool swept) {
  std::vector<Stored> messages;
  for (int sweep = 0; sweep < 40; ++sweep) {
    CloudMessage cloud{{{"x", 0, kF32}, {"y", 4, kF32}, {"z", 8, kF32}}, 12, 1, {}};
    for (int column = 0; column < 200; ++column) {
      const Vec3 place(std::max(0.1 * (sweep + (swept ? column / 200.0 : 0)) - 2, 0.0), 0, 0);
      const double azimuth = -2 * std::numbers::pi * column / 200;
      for (int beam = -8; beam < 8; ++beam) {
        const Vec3 ray(std::cos(azimuth), std::sin(azimuth), 0.03 * beam);
        const Vec3 point =
            ray * (Vec3(6, 4, 3) - place.cwiseProduct(ray.cwiseSign())).cwiseQuotient(ray.cwiseAbs()).minCoeff();
        cloud.add({point.x(), point.y(), point.z()});
      }
    }
    const Stamp stamp = kStart + 100 * kMs * sweep;
    messages.push_back({"/points", "sensor_msgs/PointCloud2", stamp + 2 * kMs, cloud.bytes(Ros::k1, stamp), ""});
  }
  return messages;
}

TEST(Clouds, SnapshotsAreToldFromSweepsByTheirSeam) {
  const Reading snapshots = read(Ros::k1, clouds_in_a_box(false), lidar_rig());
  EXPECT_THAT(snapshots.notes, ElementsAre(HasSubstr("snapshot")));
  EXPECT_EQ(snapshots.at<Scan>(0).stamp, kStart);
  EXPECT_EQ(snapshots.at<Scan>(0).end(), kStart);
  EXPECT_THAT(read(Ros::k1, clouds_in_a_box(true), lidar_rig()).notes, ElementsAre(HasSubstr("their azimuth")));
}

TEST(Clouds, TwoLidarsOnOneTopicAreNamedAndTheHintPartsThem) {
  const auto with_rear_from = [](Stamp first) {
    std::vector<Stored> messages;
    for (Stamp start = kStart; start < kStart + kSecond; start += 100 * kMs) {
      const CloudMessage cloud = sweep_from(ouster(), start);
      const auto add = [&](const char* frame, Stamp stamp) {
        messages.push_back(
            {"/points", "sensor_msgs/PointCloud2", stamp + 105 * kMs, cloud.bytes(Ros::k1, stamp, frame), ""});
      };
      add("front", start);
      if (start >= kStart + first) add("rear", start + kMs);
    }
    return messages;
  };
  for (const Stamp first : {Stamp{0}, 700 * kMs}) {
    EXPECT_THAT(refusal([&] { read(Ros::k1, with_rear_from(first), lidar_rig()); }),
                AllOf(HasSubstr("`lidar` on /points"), HasSubstr("`hints: {frame_id: front}`")));
  }
  const Reading rear = read(Ros::k1, with_rear_from(0), lidar_rig({{"frame_id", "rear"}}));
  EXPECT_EQ(rear.messages.size(), 10);
  EXPECT_EQ(rear.at<Scan>(1).stamp, kStart + 101 * kMs);
  EXPECT_THAT(refusal([&] {
                read(Ros::k1, with_rear_from(0), lidar_rig({{"frame_id", "top"}}));
              }),
              HasSubstr("none has `top`"));
}

TEST(Clouds, StampsFromTheFutureAreOnAnotherClock) {
  std::vector<Stored> messages = sweeps_of(ouster(), Ros::k1);
  for (Stored& message : messages) message.recorded -= 3 * kSecond;
  for (Stamp time = kStart - 3 * kSecond; messages.size() < 60; time += 10 * kMs)
    messages.push_back({"/imu", "sensor_msgs/Imu", time + kMs, imu_message(Ros::k1, {time}), ""});
  Rig rig = rig_of({sensor_on("/points", kLidar), sensor_on("/imu", kImu)});
  EXPECT_THAT(refusal([&] { read(Ros::k1, messages, rig); }), HasSubstr("`time_offset: 2.996`"));
  rig.sensors[0].time_offset = 2.996;
  EXPECT_THAT(read(Ros::k1, messages, rig).notes, ElementsAre(HasSubstr("marks the sweep's start")));
}

TEST(Clouds, TimesOnAnotherClockAreMovedToTheHeaders) {
  expect_true_times(
      {{{"timestamp", 18, kF64}}, [](Stamp start, Stamp offset) { return 77 + to_seconds(start - kStart + offset); }},
      "moved to the header's clock");
}

TEST(Clouds, AStampAtTheEndShowsInTheArrivalOrElseNeedsAHint) {
  Driver driver = ouster();
  driver.header_after_start = kLastFiring;
  expect_true_times(driver, "end, going by when the clouds arrived");
  driver.arrival_known = false;
  expect_true_times(driver, "end, as the rig says", {{"stamp", "end"}});
  driver.header_after_start = 0;
  expect_true_times(driver, "start, by assumption");
}

TEST(Clouds, AStampAtTheEndIsNotTakenForTheLastReturn) {
  Driver driver = ouster();
  driver.columns_in_view = 80;
  driver.header_after_start = kLastFiring;
  expect_true_times(driver, "end");
  driver.organised = false;
  driver.header_after_start = 100 * kMs;
  expect_true_times(driver, "end");
}

TEST(Clouds, MissingTimesAreDerivedFromThePattern) {
  const auto no_time = [](Stamp /*start*/, Stamp /*offset*/) { return 0; };
  Driver old_velodyne{{{"ring", 16, kU16}}, {}, 100 * kMs};
  expect_true_times(old_velodyne, "their azimuth");
  old_velodyne.arrival_known = false;
  expect_true_times(old_velodyne, "end, by assumption");
  expect_true_times({{}, {}, 0, true, true}, "their column");
  expect_true_times({{{"tag", 16, kU8}, {"line", 17, kU8}}, no_time, 0, false, false, false}, "their order");
  expect_true_times({{{"t", 16, kU32}}, no_time}, "have no times");
}

TEST(Clouds, WithoutAPatternTheWaysOutAreNamedAndWork) {
  const Driver unordered{{}, {}, 0, true};
  const std::vector<Stored> messages = sweeps_of(unordered, Ros::k1);
  EXPECT_THAT(refusal([&] { read(Ros::k1, messages, lidar_rig()); }),
              AllOf(HasSubstr("x, y, z, intensity"), HasSubstr("`point_times: azimuth`")));
  expect_true_times(unordered, "their azimuth", {{"point_times", "azimuth"}, {"start_azimuth", "180.001"}});
  const Reading instant = read(Ros::k1, messages, lidar_rig({{"point_times", "none"}}));
  EXPECT_EQ(instant.at<Scan>(0).end(), kStart);
}

TEST(Clouds, AUnitThatMakesNoSweepIsRefused) {
  EXPECT_THAT(refusal([] {
                read(Ros::k1, sweeps_of(ouster(), Ros::k1), lidar_rig({{"point_time_unit", "us"}}));
              }),
              HasSubstr("no sweep of 1 ms to 1 s"));
}

TEST(Clouds, LivoxMessagesOfEveryPackageAndGeneration) {
  Scan scan;
  scan.stamp = kStart;
  for (int i = 0; i < 5; ++i) scan.points.push_back({{1, 2, static_cast<float>(i)}, 200, i * 20'000'000});
  for (const char* type : {"livox_ros_driver/CustomMsg", "livox_ros_driver2/CustomMsg", "livox_interfaces/CustomMsg"}) {
    for (const Ros ros : {Ros::k1, Ros::k2}) {
      const Reading reading = read(ros,
                                   {{"/points", type, kStart, livox_message(ros, {kStart, {}}), ""},
                                    {"/points", type, kStart + 90 * kMs, livox_message(ros, scan), ""}},
                                   lidar_rig());
      EXPECT_THAT(reading.at<Scan>(0).points, IsEmpty());
      EXPECT_EQ(reading.at<Scan>(1).stamp, kStart);
      ASSERT_EQ(reading.at<Scan>(1).points.size(), 5);
      EXPECT_THAT(reading.at<Scan>(1).points.back(), testing::FieldsAre(Eigen::Vector3f(1, 2, 4), 200, 80 * kMs));
    }
  }
}

TEST(Clouds, RawPacketsAndOversizedCloudsAreRefused) {
  const auto refusal_of = [](const char* type, const std::string& data) {
    return refusal([&] { read(Ros::k1, {{"/points", type, kStart, data, ""}}, lidar_rig()); });
  };
  for (const char* type : {"velodyne_msgs/VelodyneScan", "ouster_ros/PacketMsg", "hesai_ros_driver/UdpFrame"}) {
    EXPECT_THAT(refusal_of(type, ""), HasSubstr("raw packets"));
  }
  EXPECT_THAT(refusal_of("sensor_msgs/PointCloud2", Fields(Ros::k1).header(kStart).count(65536).count(65536).bytes()),
              HasSubstr("the limit is 8388608"));
}

TEST(Clouds, ClocksYearsApartAreStatedAtOnceAndBothWaysOutWork) {
  std::vector<Stored> messages = sweeps_of(ouster(), Ros::k1);
  for (Stamp time = 0; time < 600 * kMs; time += 10 * kMs) {
    messages.push_back({"/imu", "sensor_msgs/Imu", kStart + time, imu_message(Ros::k1, {50 * kSecond + time}), ""});
  }
  Rig rig = rig_of({sensor_on("/points", kLidar), sensor_on("/imu", kImu)});
  EXPECT_THAT(refusal([&] { read(Ros::k1, messages, rig); }),
              AllOf(HasSubstr("53.9 years ahead"), HasSubstr("time_offset: 1699999949.995")));

  const auto first_scan = [&] {
    const Reading reading = read(Ros::k1, messages, rig);
    return reading.at<Scan>(std::ranges::find(reading.messages, 0, &Message::sensor) - reading.messages.begin());
  };
  rig.sensors[0].time_offset = 1699999949.995;
  EXPECT_NEAR(to_seconds(first_scan().stamp) - rig.sensors[0].time_offset, 50, 0.01);
  rig.sensors[0].time_offset = 0;
  rig.sensors[1].hints["clock"] = "recorder";
  EXPECT_EQ(first_scan().stamp, kStart);
  rig.sensors[0].hints["clock"] = "recorder";
  EXPECT_EQ(first_scan().end(), kStart + 105 * kMs);
}

}  // namespace
}  // namespace plait::recordings_test
