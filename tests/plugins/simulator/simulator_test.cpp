#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plait/error.hpp"
#include "plait/parallel.hpp"
#include "plait/pipeline.hpp"
#include "plait/testkit/scratch.hpp"
#include "plait/testkit/simulation.hpp"

namespace plait::testkit {
namespace {

std::unique_ptr<Source> open_scene(std::string_view text) { return open_source(Scratch().write("a.sim.yaml", text)); }

auto refuses(const std::string& cause) { return testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)); }

TEST(Simulator, OpensEveryShippedScene) {
  int scenes = 0;
  for (const auto& file : std::filesystem::directory_iterator("configs/scenes")) {
    const std::unique_ptr<Source> source = open_source(file.path());
    EXPECT_GE(source->rig().value().sensors.size(), 3) << file;
    EXPECT_GT(source->truth().size(), 1000) << file;
    ++scenes;
  }
  EXPECT_GE(scenes, scene_names().size());
}

/// A moment of a scene, as numbers.
std::vector<double> opening_of(Source& source) {
  const Rig rig = source.rig().value();
  source.select(rig, {{0, 1, 2, 3, 4}, from_seconds(2), from_seconds(0.3)});
  std::vector<double> numbers;
  while (const std::optional<Message> message = source.next()) {
    numbers.push_back(seconds_at(message->stamp()));
    if (const auto* sample = std::get_if<ImuSample>(&message->data)) {
      numbers.push_back(sample->angular_rate.sum() + sample->specific_force.sum());
    } else if (const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message->data)) {
      for (const LidarPoint& point : (*scan)->points) numbers.push_back(point.position.sum());
    } else if (const auto* image = std::get_if<std::shared_ptr<const Image>>(&message->data)) {
      numbers.insert(numbers.end(), (*image)->grey.begin(), (*image)->grey.end());
    } else {
      for (const auto& [name, value] : std::get<std::shared_ptr<const Record>>(message->data)->fields) {
        numbers.push_back(std::get<double>(value));
      }
    }
  }
  return numbers;
}

TEST(Simulator, HasTheDefaultsThatTheManualStatesOnAnyNumberOfThreads) {
  const std::vector<double> stated = opening_of(*open_source("docs/examples/every_key.sim.yaml"));
  const ThreadLimit limit(1);
  const std::vector<double> plain = opening_of(*open_scene("scene: room\nwheels: {}\ngnss: {}\n"));
  EXPECT_GT(plain.size(), 200'000);
  EXPECT_THAT(stated, testing::Pointwise(testing::DoubleNear(1e-4), plain));
}

TEST(Simulator, PlaysWhatTheFileSaysUnderTheUsersNumbering) {
  const std::unique_ptr<Source> source = open_scene(
      "scene: corridor\nseed: 5\nduration: 1\nlidars: []\nimu: {rotation: [180, 0, 0]}\n"
      "cameras: [{}, {name: rear, rotation: [0, 0, 180], width: 64, height: 48, time_offset: 0.01, outages: [0, "
      "0.5]}]\n");
  const Rig own = source->rig().value();
  EXPECT_LT((own.find("rear")->T_imu_sensor.R.col(2) + Vec3::UnitX()).norm(), 0.05);
  Rig rig;
  rig.add(*own.find("rear"));
  rig.add(own.imu());
  source->select(rig, {{0}, 0, {}});
  const Message message = source->next().value();
  EXPECT_EQ(message.sensor, 0);
  EXPECT_EQ(message.stamp(), stamp_at(0.55));
  EXPECT_EQ(std::get<std::shared_ptr<const Image>>(message.data)->grey.size(), 64 * 48);
  EXPECT_NEAR(source->progress(), 0.54, 1e-6);

  rig.sensors[0].topic = "/camera";
  EXPECT_THAT([&] { source->select(rig, {{0}, 0, {}}); }, refuses("320x240"));
  rig.sensors[0].topic = "/left";
  EXPECT_THAT([&] { source->select(rig, {{0}, 0, {}}); }, refuses("/camera, /rear"));
  EXPECT_THAT([&] { source->select(rig, {{1}, from_seconds(2), {}}); }, refuses("lasts only 1.0 s"));
}

TEST(Simulator, DrawsTheFlawsThatTheFileDoesNotState) {
  const std::unique_ptr<Source> source =
      open_scene("scene: room\nflaws: true\nseed: 4\nimu: none\nlidars: []\ncameras: {focal_error: 0}\n");
  Scenario scenario;
  scenario.seed = 4;
  const Simulation drawn(scenario.with_flaws());
  const Rig rig = source->rig().value();
  ASSERT_EQ(rig.sensors.size(), 1);
  EXPECT_EQ(rig.sensors[0].camera->principal_point(), drawn.rig().find("camera")->camera->principal_point());
  EXPECT_EQ(rig.sensors[0].camera->focal_length(), drawn.true_rig().find("camera")->camera->focal_length());
}

TEST(Simulator, ReadsAScaleErrorRowByRow) {
  const std::unique_ptr<Source> source = open_scene(
      "scene: room\nimu: {noise_scale: 0, accel_bias: [0, 0, 0], accel_scale_error: [0, 0, 0.1, 0, 0, 0, 0, 0, 0]}");
  source->select(source->rig().value(), {{0}, 0, {}});
  EXPECT_NEAR(std::get<ImuSample>(source->next().value().data).specific_force.x(), 0.1 * kStandardGravity, 1e-6);
}

TEST(Simulator, NamesWhatIsWrongWithAFile) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"scene: coridor", "`corridor`"},
           {"", "`scene`"},
           {"scene: room\nsped: 2", "a.sim.yaml:2"},
           {"scene: room\nlidars: [{patern: dome}]", "`pattern`"},
           {"scene: room\ncameras: {width: 100000}", "2048"},
           {"scene: room\ndarkness: [[5, 3]]", "ends before it begins"},
           {"scene: room\nimu: off", "`none`"},
           {"scene: room\nimu: none\nlidars: []\ncameras: []", "a.sim.yaml: the scene has no sensors"},
           {"scene: room\nspeed: 0.0001", "two hours"},
           {"scene: room\nlidars: [{name: camera}]", "two sensors are called `camera`"}}) {
    EXPECT_THAT([&text = text] { open_scene(text); }, refuses(cause)) << text;
  }
}

}  // namespace
}  // namespace plait::testkit
