#include <cstdlib>

#include "reading.hpp"

namespace plait::recordings_test {
namespace {

std::string ranges_definition(Ros ros) {
  const std::string rule = "\n================================================================================\n";
  if (ros == Ros::k1) {
    return "Header header  # when\r\nuint8 GOOD = 1\r\nstring NOTE=a # b\r\nRange[] ranges\r\nuint8[] blob\r\nint16[2] "
           "pair" +
           rule + "MSG: std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id" + rule +
           "MSG: uwb/Range\nstring id\nbool valid\nfloat64 metres\n";
  }
  return "std_msgs/Header header\nuint8 GOOD=1\nuwb/msg/Range[<=8] ranges\nuint8[] blob\nint16[2] pair [1, 2]" + rule +
         "MSG: std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id" + rule +
         "MSG: uwb/msg/Range\nstring<=5 id \"a=b\"\nbool valid true\nfloat64 metres\n";
}

Stored ranges_message(Ros ros) {
  Fields fields(ros);
  fields.header(kStart + 5, "tag").count(2).text("north").put(true, 4.5).text("a longer name").put(false, 6.25);
  fields.blob(std::string(5001, 'x')).put(std::int16_t{-3}, std::int16_t{4});
  return {"/uwb", "uwb/Ranges", kStart + kMs, fields.bytes(), ranges_definition(ros)};
}

Record from_db3(const Stored& message) {
  const Scratch scratch;
  write_db3(scratch / "a.db3", {message});
  return read(scratch / "a.db3", rig_of({sensor_on(message.topic, "other")})).at<Record>(0);
}

TEST(Records, AnUnknownTypeGivesTheSameFieldsInEitherGeneration) {
  const Rig rig = rig_of({sensor_on("/uwb", "uwb")});
  const Record record = read(Ros::k1, {ranges_message(Ros::k1)}, rig).at<Record>(0);
  EXPECT_EQ(record.type, "uwb/Ranges");
  EXPECT_EQ(record.stamp, kStart + 5);
  const decltype(record.fields) expected{{"header.stamp.sec", 1.7e9}, {"header.stamp.nanosec", 5.0},
                                         {"header.frame_id", "tag"},  {"ranges.size", 2.0},
                                         {"ranges[0].id", "north"},   {"ranges[0].valid", 1.0},
                                         {"ranges[0].metres", 4.5},   {"ranges[1].id", "a longer name"},
                                         {"ranges[1].valid", 0.0},    {"ranges[1].metres", 6.25},
                                         {"blob.size", 5001.0},       {"pair.size", 2.0},
                                         {"pair[0]", -3.0},           {"pair[1]", 4.0}};
  EXPECT_EQ(record.fields, expected);
  EXPECT_EQ(read(Ros::k2, {ranges_message(Ros::k2)}, rig).at<Record>(0).fields, expected);
  EXPECT_EQ(from_db3(ranges_message(Ros::k2)).fields, expected);
  EXPECT_THAT(refusal([&] { record.number("range"); }), HasSubstr("ranges[0].metres"));
}

TEST(Records, CommonTypesNeedNoDefinition) {
  const std::string odometry =
      Fields(Ros::k2).header(kStart).text("base").zeros(7 + 36).put(1.0, 2.0, 3.0).zeros(3 + 36).bytes();
  EXPECT_EQ(from_db3({"/a", "nav_msgs/Odometry", kStart, odometry, ""}).vector("twist.twist.linear"), Vec3(1, 2, 3));

  const std::string fix =
      Fields(Ros::k2).header(kStart).put(std::int8_t{-1}, std::uint16_t{1}, 48.5).zeros(2 + 9).put(true).bytes();
  const Record position = from_db3({"/a", "sensor_msgs/NavSatFix", kStart, fix, ""});
  EXPECT_EQ(position.number("status.status"), -1);
  EXPECT_EQ(position.number("latitude"), 48.5);

  const Record twist =
      from_db3({"/a", "geometry_msgs/Twist", kStart + 7, Fields(Ros::k2).zeros(5).put(0.5).bytes(), ""});
  EXPECT_EQ(twist.number("angular.z"), 0.5);
  EXPECT_EQ(twist.stamp, kStart + 7);
  EXPECT_THAT(refusal([] {
                from_db3({"/a", "uwb/Ranges", kStart, "", ""});
              }),
              HasSubstr("no .msg definition of uwb/Ranges"));
}

TEST(Records, EndlessDefinitionsAreRefused) {
  const auto refusal_of = [](const char* definition) {
    return refusal([&] { read(Ros::k1, {{"/a", "a/A", kStart, "", definition}}, rig_of({sensor_on("/a", "other")})); });
  };
  EXPECT_THAT(refusal_of("A inner"), HasSubstr("levels, and the limit is 32"));
  EXPECT_THAT(refusal_of("B inner"), HasSubstr("lacks the type `a/B`"));
  EXPECT_THAT(refusal_of("B[4000000000] many\nMSG: a/B\n"), HasSubstr("values or more"));
}

/// A recording that says all about its rig, by topic.
std::map<std::string, Stored> described_recording() {
  const auto joint = [](Fields& tf, const char* parent, const char* child, const Vec3& shift, double yaw) {
    tf.header(kStart, parent).text(child).vector(shift).put(0.0, 0.0, std::sin(yaw / 2), std::cos(yaw / 2));
  };
  Fields fixed(Ros::k2);
  joint(fixed.count(2), "base", "/imu", {1, 0, 0}, M_PI / 2);
  joint(fixed, "base", "lidar", {1, 2, 0}, 0);
  Fields repeated(Ros::k2);
  joint(repeated.count(1), "lidar", "camera", {0, 0, 3}, 0);
  Fields info(Ros::k2);
  info.header(kStart).count(2).count(4).text("equidistant").count(4).put(0.1, 0.0, 0.0, 0.01);
  info.put(5.0, 0.0, 2.0, 0.0, 6.0, 1.0, 0.0, 0.0, 1.0).zeros(9 + 12).put(0, 0, 0, 0, 0, 0, false);
  const std::string image = image_message(Ros::k2, kStart, 4, 2, "mono8", "12345678");

  std::map<std::string, Stored> topics;
  const auto add = [&](const char* topic, const char* type, const std::string& data) {
    topics[topic] = {topic, type, kStart, data, ""};
  };
  add("/imu", "sensor_msgs/Imu", imu_message(Ros::k2, {kStart}));
  add("/points", "livox_ros_driver2/CustomMsg", livox_message(Ros::k2, {kStart, {}}));
  add("/cam/image", "sensor_msgs/Image", image);
  add("/cam/image/copy", "sensor_msgs/Image", image);
  add("/cam/camera_info", "sensor_msgs/CameraInfo", info.bytes());
  add("/tf_static", "tf2_msgs/TFMessage", fixed.bytes());
  add("/tf", "tf2_msgs/TFMessage", repeated.bytes());
  return topics;
}

std::pair<Rig, std::vector<std::string>> rig_without(const std::string& topic, std::vector<Stored> messages = {}) {
  for (const auto& [name, message] : described_recording()) {
    if (name != topic) messages.push_back(message);
  }
  const Scratch scratch;
  write_db3(scratch / "a.db3", messages);
  const auto source = open_source(scratch.path());
  return {source->rig().value_or(Rig{}), source->notes()};
}

TEST(DescribedRig, ComesFromTopicsTfAndCameraInfo) {
  const auto [rig, notes] = rig_without("");
  ASSERT_EQ(rig.sensors.size(), 3);
  EXPECT_TRUE((rig.find("lidar")->T_imu_sensor * Vec3(1, 0, 0)).isApprox(Vec3(2, -1, 0)));
  EXPECT_TRUE(rig.find("camera")->T_imu_sensor.p.isApprox(Vec3(2, 0, 3)));
  EXPECT_THAT(rig.find("camera")->camera.value().calibration(),
              testing::FieldsAre(Camera::Model::kEquidistant, 4, 2, ElementsAre(5, 6, 2, 1),
                                 ElementsAre(0.1, 0, 0, 0.01, 0), testing::Each(0)));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("/cam/image/copy repeats another camera")));
}

TEST(DescribedRig, NamesWhatIsMissing) {
  EXPECT_THAT(refusal([] { rig_without("/points"); }), HasSubstr("no point clouds"));
  EXPECT_THAT(refusal([] { rig_without("/tf_static"); }),
              HasSubstr("no TF joins the frame `lidar` of /points to the IMU's frame `imu`"));
  const auto [rig, notes] = rig_without("/cam/camera_info");
  EXPECT_EQ(rig.sensors.size(), 2);
  EXPECT_THAT(notes, Contains(HasSubstr("camera is left out: /cam/image has no calibrated CameraInfo")));
}

TEST(DescribedRig, WithNoImuIsPlacedOnTheLidar) {
  const Rig rig = rig_without("/imu").first;
  ASSERT_EQ(rig.sensors.size(), 2);
  EXPECT_TRUE(rig.find("lidar")->T_imu_sensor.p.isZero());
  EXPECT_TRUE(rig.find("camera")->T_imu_sensor.p.isApprox(Vec3(0, 0, 3)));
}

/// An image of 4 × 2 pixels, and a CameraInfo that rectifies by a roll and has a baseline.
std::vector<Stored> camera_on(const std::string& space, const char* name, const char* frame, double roll,
                              double baseline) {
  Fields info(Ros::k2);
  info.header(kStart, frame)
      .count(2)
      .count(4)
      .text("rational_polynomial")
      .count(8)
      .put(0.1, 0.0, 0.0, 0.0, 0.0, 0.2, 0.0, 0.0);
  info.put(5.0, 0.0, 2.0, 0.0, 6.0, 1.0, 0.0, 0.0, 1.0);
  info.put(std::cos(roll), -std::sin(roll), 0.0, std::sin(roll), std::cos(roll), 0.0, 0.0, 0.0, 1.0);
  info.put(7.0, 0.0, 2.0, -7 * baseline, 0.0, 7.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0).put(0, 0, 0, 0, 0, 0, false);
  return {
      {space + name, "sensor_msgs/Image", kStart, image_message(Ros::k2, kStart, 4, 2, "mono8", "12345678", frame), ""},
      {space + "/camera_info", "sensor_msgs/CameraInfo", kStart, info.bytes(), ""}};
}

TEST(DescribedRig, PlacesRectifiedImagesByRAndP) {
  const auto cameras = [](const char* name, const char* right_frame) {
    std::vector<Stored> messages = camera_on("/a/left", name, "camera", 0.1, 0);
    std::ranges::copy(camera_on("/a/right", name, right_frame, 0.3, 0.5), std::back_inserter(messages));
    Fields tf(Ros::k2);
    tf.count(1).header(kStart, "camera").text("right").vector({0.5, -0.05, 0}).put(0.0, 0.0, 0.0, 1.0);
    messages.push_back({"/tf_static", "tf2_msgs/TFMessage", kStart, tf.bytes(), ""});
    const Rig rig = rig_without("/imu", messages).first;
    return std::pair(*rig.of_type(kCamera).at(0), *rig.of_type(kCamera).at(1));
  };
  const auto expect_at = [](const Sensor& camera, double roll, const Vec3& place) {
    EXPECT_LT(boxminus(camera.T_imu_sensor, Pose{exp_so3({0, 0, roll}), place}).norm(), 1e-9) << camera.topic;
  };
  const Vec3 by_baseline(0.5 * std::cos(0.1), -0.5 * std::sin(0.1), 3);
  const auto [left, right] = cameras("/image_rect", "camera");
  expect_at(left, -0.1, {0, 0, 3});
  expect_at(right, -0.1, by_baseline);
  EXPECT_EQ(left.camera.value().focal_length(), 7);
  expect_at(cameras("/image_rect", "right").second, -0.3, {0.5, -0.05, 3});

  const auto [raw_left, raw_right] = cameras("/image_raw", "camera");
  expect_at(raw_left, 0, {0, 0, 3});
  expect_at(raw_right, 0.2, by_baseline);
  EXPECT_THAT(raw_left.camera.value().calibration(),
              testing::FieldsAre(Camera::Model::kRational, 4, 2, ElementsAre(5, 6, 2, 1), ElementsAre(0.1, 0, 0, 0, 0),
                                 ElementsAre(0.2, 0, 0)));
}

TEST(DescribedRig, TellsDepthFromImagesAndScansByContent) {
  std::vector<Stored> messages = camera_on("/a/depth_cam/rgb", "/image", "camera", 0, 0);
  messages.push_back(
      {"/a/stereo", "sensor_msgs/Image", kStart, image_message(Ros::k2, kStart, 2, 2, "16UC1", "12345678"), ""});
  CloudMessage cloud{
      {{"x", 0, CloudMessage::kF32}, {"y", 4, CloudMessage::kF32}, {"z", 8, CloudMessage::kF32}}, 12, 1, {}};
  cloud.add({0, 0, 1});
  messages.push_back({"/a/points", "sensor_msgs/PointCloud2", kStart, cloud.bytes(Ros::k2, kStart, "camera"), ""});
  const auto [rig, notes] = rig_without("", messages);
  ASSERT_EQ(rig.sensors.size(), 3);
  EXPECT_EQ(rig.find("lidar")->topic, "/points");
  EXPECT_EQ(rig.find("camera")->topic, "/a/depth_cam/rgb/image");
  EXPECT_THAT(notes, AllOf(Contains(HasSubstr("/a/stereo is left out: it holds depth images")),
                           Contains(HasSubstr("/a/points is left out: it holds a depth camera's clouds"))));
}

class PublicRecordings : public testing::Test {
 protected:
  void SetUp() override {
    const char* shared = std::getenv("PLAIT_SHARED");
    if (shared == nullptr) GTEST_SKIP() << "PLAIT_SHARED is not set";
    formats = std::filesystem::path(shared) / "data/formats";
  }

  /// Decodes every topic, each as what it holds, and counts the messages.
  std::size_t decode_all(const std::string& name) const {
    const auto source = open_source(formats / name);
    std::size_t decoded = 0;
    for (const Topic& topic : source->topics()) {
      if (topic.messages == 0) continue;
      const Rig rig = rig_of({sensor_on(topic.name, topic.sensor_type.empty() ? "other" : topic.sensor_type)});
      const std::size_t count = read(*source, rig).messages.size();
      EXPECT_EQ(count, topic.messages) << name << " " << topic.name;
      decoded += count;
    }
    return decoded;
  }

  std::filesystem::path formats;
};

TEST_F(PublicRecordings, EveryOneIsReadOrRefusedWithItsCause) {
  const std::map<std::string, std::size_t> counts{{"compressed_image.bag", 16},
                                                  {"velodyne_no_point_times.bag", 1},
                                                  {"ouster_ros1_profile.mcap", 273},
                                                  {"ouster_ros2_mcap", 25},
                                                  {"ros1_containers/example.bag", 8647},
                                                  {"ros1_containers/example-lz4.bag", 8647},
                                                  {"ros1_containers/example-bz2.bag", 8647},
                                                  {"ros1_containers/no-messages.bag", 0},
                                                  {"ros2_containers/mcap/talker", 20},
                                                  {"ros2_containers/sqlite3/talker", 20},
                                                  {"ros2_containers/mcap/wbag", 6074},
                                                  {"ros2_containers/sqlite3/wbag", 6074},
                                                  {"ros2_file_zstd/db3_zstd", 6},
                                                  {"ros2_file_zstd/mcap_zstd", 6},
                                                  {"ros2_file_zstd/mcap", 15}};
  for (const auto& [name, count] : counts) EXPECT_EQ(decode_all(name), count) << name;
  EXPECT_THAT(refusal([&] { decode_all("ros1_containers/empty-file.bag"); }), HasSubstr("the file is empty"));

  const auto packets = open_source(formats / "ros2_raw_packets");
  EXPECT_THAT(refusal([&] { packets->rig(); }), HasSubstr("only raw packets"));
  EXPECT_THAT(refusal([&] { read(*packets, rig_of({sensor_on(packets->topics().at(0).name, kLidar)})); }),
              HasSubstr("raw packets"));
}

TEST_F(PublicRecordings, OustersScansAreTheSameInBothProfilesAndItsClocksAreApart) {
  const Rig lidar = rig_of({sensor_on("/os1_cloud_node/points", kLidar)});
  const Scan old = read(formats / "ouster_ros1_profile.mcap", lidar).at<Scan>(1);
  const Scan cdr = read(formats / "ouster_ros2_mcap", lidar).at<Scan>(1);
  EXPECT_EQ(old.stamp, cdr.stamp);
  // As the Python library rosbags reads it: the first and last beams of the sweep have no return.
  EXPECT_EQ(old.points.size(), 45809);
  EXPECT_EQ(old.stamp, 1'588'075'038'729'033'505 + 3'515'160);
  EXPECT_EQ(old.end(), 1'588'075'038'729'033'505 + 98'338'670);
  EXPECT_TRUE(std::ranges::equal(old.points, cdr.points, {}, &LidarPoint::position, &LidarPoint::position));

  const auto source = open_source(formats / "ouster_ros1_profile.mcap");
  const Rig rig = source->rig().value_or(Rig{});
  ASSERT_EQ(rig.sensors.size(), 2);
  // Ouster's LiDAR frame faces backwards.
  EXPECT_NEAR(rig.find("lidar")->T_imu_sensor.R(0, 0), -1, 1e-6);
  EXPECT_THAT(refusal([&] { read(*source, rig); }), HasSubstr("50.3 years ahead"));
}

TEST_F(PublicRecordings, TheOldVelodyneGetsTimesAndTheJpgGetsPixels) {
  const Reading velodyne = read(formats / "velodyne_no_point_times.bag", rig_of({sensor_on("/pointcloud2", kLidar)}));
  EXPECT_EQ(velodyne.at<Scan>(0).points.size(), 124914);
  EXPECT_THAT(velodyne.notes,
              ElementsAre(AllOf(HasSubstr("derived from their order"), HasSubstr("LiDAR's own frame"))));
  const Reading camera =
      read(formats / "compressed_image.bag", rig_of({sensor_on("/raspicam_node/image/compressed", kCamera)}));
  EXPECT_EQ(camera.at<Image>(0).grey.size(), 1280 * 960);
}

}  // namespace
}  // namespace plait::recordings_test
