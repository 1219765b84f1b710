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
  Driver old_velodyne{{{"ring", 16, kU16}}, {}, 100 * kMs};
  expect_true_times(old_velodyne, "their azimuth");
  old_velodyne.arrival_known = false;
  expect_true_times(old_velodyne, "end, by assumption");
  expect_true_times({{}, {}, 0, true, true}, "their column");
  expect_true_times({{{"tag", 16, kU8}, {"line", 17, kU8}}, {}, 0, false, false, false}, "their order");
  expect_true_times({{{"t", 16, kU32}}, [](Stamp /*start*/, Stamp /*offset*/) { return 0; }}, "have no times");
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
              AllOf(HasSubstr("53.9 years ahead"), HasSubstr("time_offset: 1699999949.895")));

  const auto first_scan = [&] {
    const Reading reading = read(Ros::k1, messages, rig);
    return reading.at<Scan>(std::ranges::find(reading.messages, 0, &Message::sensor) - reading.messages.begin());
  };
  rig.sensors[0].time_offset = 1699999949.895;
  EXPECT_NEAR(to_seconds(first_scan().stamp) - rig.sensors[0].time_offset, 50, 0.01);
  rig.sensors[0].time_offset = 0;
  rig.sensors[1].hints["clock"] = "recorder";
  EXPECT_EQ(first_scan().stamp, kStart);
  rig.sensors[0].hints["clock"] = "recorder";
  EXPECT_EQ(first_scan().end(), kStart + 105 * kMs);
}

}  // namespace
}  // namespace plait::recordings_test
