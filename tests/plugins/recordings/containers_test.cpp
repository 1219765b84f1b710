#include <algorithm>

#include "plait/parallel.hpp"
#include "plait/testkit/random.hpp"
#include "reading.hpp"
#include "tests/fuzz/targets.hpp"

namespace plait::recordings_test {
namespace {

constexpr std::size_t kSamples = 200;

/// IMU samples every 10 ms whose x rate is their number, among messages that no decoder could read.
std::vector<Stored> numbered_samples(Ros ros) {
  std::vector<Stored> messages;
  for (std::size_t i = 0; i < kSamples; ++i) {
    const Stamp stamp = kStart + static_cast<Stamp>(i) * 10 * kMs;
    const ImuSample sample{stamp, {static_cast<double>(i), 2, 3}, {4, 5, 6}};
    messages.push_back({"/imu", "sensor_msgs/Imu", stamp + kMs, imu_message(ros, sample), ""});
    if (i % 10 == 0) messages.push_back({"/other", "sensor_msgs/Image", stamp + 2 * kMs, "?", ""});
  }
  return messages;
}

Rig imu_rig() { return rig_of({sensor_on("/imu", kImu)}); }

void expect_samples(const Reading& reading, std::size_t first, std::size_t count) {
  ASSERT_EQ(reading.messages.size(), count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto& sample = std::get<ImuSample>(reading.messages[i].data);
    ASSERT_EQ(sample.stamp, kStart + static_cast<Stamp>(first + i) * 10 * kMs);
    ASSERT_EQ(sample.angular_rate, Vec3(static_cast<double>(first + i), 2, 3));
    ASSERT_EQ(sample.specific_force, Vec3(4, 5, 6));
  }
}

std::string db3_of(const std::vector<Stored>& messages) {
  const Scratch scratch;
  write_db3(scratch / "a.db3", messages);
  return testkit::read_file(scratch / "a.db3");
}

/// The same messages in every kind of file, by its name.
std::map<std::string, std::string> every_container() {
  const std::vector<Stored> old = numbered_samples(Ros::k1);
  const std::vector<Stored> cdr = numbered_samples(Ros::k2);
  std::vector<Stored> squeezed = cdr;
  for (Stored& message : squeezed) message.data = compressed("zstd", message.data);
  constexpr std::size_t kChunk = 4000;
  return {{"plain.bag", ros1_bag(old, {"", kChunk})},
          {"lz4.bag", ros1_bag(old, {"lz4", kChunk})},
          {"bz2.bag", ros1_bag(old, {"bz2", kChunk})},
          {"ros1.mcap", mcap(old, Ros::k1, {"lz4", kChunk})},
          {"plain.mcap", mcap(cdr, Ros::k2, {"", kChunk})},
          {"zstd.mcap", mcap(cdr, Ros::k2, {"zstd", kChunk})},
          {"unindexed.mcap", mcap(cdr, Ros::k2, {"zstd", kChunk, false})},
          {"unchunked.mcap", mcap(cdr, Ros::k2, {"", kChunk, true, false})},
          {"messages.mcap", mcap(squeezed, Ros::k2, {"", kChunk})},
          {"whole.mcap.zstd", compressed("zstd", mcap(cdr, Ros::k2))},
          {"odd %20?#name.db3", db3_of(cdr)},
          {"messages.db3", db3_of(squeezed)},
          {"whole.db3.zstd", compressed("zstd", db3_of(cdr))}};
}

TEST(Containers, AllGiveTheSameMessagesTopicsAndSelections) {
  const Scratch scratch;
  for (const auto& [name, bytes] : every_container()) {
    SCOPED_TRACE(name);
    const auto source = open_source(scratch.write(name, bytes));
    const Rig rig = imu_rig();
    const Reading all = read(*source, rig);
    expect_samples(all, 0, kSamples);
    EXPECT_THAT(all.notes, IsEmpty());
    EXPECT_EQ(source->progress(), 1);
    expect_samples(read(*source, rig, {{}, 500 * kMs, 295 * kMs}), 50, 30);

    const std::vector<Topic> topics = source->topics();
    ASSERT_EQ(topics.size(), 2);
    EXPECT_THAT(topics[0], testing::FieldsAre("/imu", "sensor_msgs/Imu", "imu", kSamples, kStart + kMs,
                                              kStart + 1991 * kMs, 10 * kMs));
    EXPECT_EQ(topics[1].messages, kSamples / 10);
  }
}

TEST(Containers, ThreadsChangeNeitherMessagesNorNotes) {
  const Scratch scratch;
  for (const char* compression : {"lz4", "bz2", "zstd"}) {
    std::string bytes = ros1_bag(numbered_samples(Ros::k1), {compression, 2000});
    const auto whole = scratch.write("whole.bag", bytes);
    const std::string start = compressed(compression, "text").substr(0, 3);
    bytes.at(bytes.find(start, bytes.size() / 2)) = '?';
    const auto damaged = scratch.write("damaged.bag", bytes);
    for (const int threads : {1, 2, 7}) {
      SCOPED_TRACE(std::string(compression) + " on " + std::to_string(threads));
      const ThreadLimit limit(threads);
      expect_samples(read(whole, imu_rig()), 0, kSamples);
      const Reading reading = read(damaged, imu_rig());
      EXPECT_THAT(reading.messages.size(), AllOf(testing::Lt(kSamples), testing::Gt(kSamples - 10)));
      EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("1 damaged chunk")));
    }
  }
}

TEST(Containers, ThreadsChangeNothingInLargeZstdMessagesAndFiles) {
  // Noise after a message's last field makes it large. Zeros after that make some grow manyfold.
  std::vector<Stored> large = numbered_samples(Ros::k2);
  testkit::Random random;
  for (std::size_t i = 0; i < large.size(); i += 3) {
    for (int k = 0; k < 40'000; ++k) large[i].data += static_cast<char>(random.bits());
    if (i % 30 == 0) large[i].data.append(500'000, '\0');
  }
  std::vector<Stored> squeezed = large;
  for (Stored& message : squeezed) message.data = compressed("zstd", message.data);
  const Scratch scratch;
  const auto file = scratch.write("whole.mcap.zstd", compressed("zstd", mcap(large, Ros::k2)));
  const auto messages = scratch.write("messages.mcap", mcap(squeezed, Ros::k2));
  squeezed[102].data[4] = '\xFF';
  const auto damaged = scratch.write("damaged.mcap", mcap(squeezed, Ros::k2));
  for (const int threads : {1, 2, 7}) {
    SCOPED_TRACE(threads);
    const ThreadLimit limit(threads);
    expect_samples(read(file, imu_rig()), 0, kSamples);
    expect_samples(read(messages, imu_rig()), 0, kSamples);
    const Reading reading = read(damaged, imu_rig());
    EXPECT_EQ(reading.messages.size(), kSamples - 1);
    EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("1 compressed message(s) were damaged")));
  }
}

TEST(Containers, AFileCutAnywhereGivesItsFirstMessagesAndSaysSo) {
  const Scratch scratch;
  for (const auto& [name, bytes] : every_container()) {
    // These are so small that a cut leaves no whole zstd block, or no page of messages.
    if (name.starts_with("whole") || name == "messages.db3") continue;
    std::size_t most = 0;
    for (std::size_t percent = 40; percent < 85; percent += 4) {
      SCOPED_TRACE(name + " at " + std::to_string(percent));
      const Reading reading = read(scratch.write(name, bytes.substr(0, bytes.size() * percent / 100)), imu_rig());
      expect_samples(reading, 0, reading.messages.size());
      EXPECT_GE(reading.messages.size(), std::exchange(most, reading.messages.size()));
      EXPECT_THAT(reading.notes, Contains(HasSubstr("cut short")));
    }
    EXPECT_GT(most, kSamples / 2) << name;
  }
}

TEST(Containers, ADatabaseCutBeforeItsTreesInnerPagesGivesItsMessages) {
  // So many that the tree has three levels, and some so long that they take several pages.
  constexpr std::size_t kMany = 6000;
  std::vector<Stored> messages;
  for (std::size_t i = 0; i < kMany; ++i) {
    const ImuSample sample{kStart + static_cast<Stamp>(i) * 10 * kMs, {static_cast<double>(i), 2, 3}, {4, 5, 6}};
    const std::string frame(i % 20 == 0 ? 2 * i : 200, 'f');
    messages.push_back({"/imu", "sensor_msgs/Imu", sample.stamp, imu_message(Ros::k2, sample, frame), ""});
  }
  const std::string bytes = db3_of(messages);
  const Scratch scratch;
  for (const std::size_t percent : {10, 40, 95}) {
    const Reading reading = read(scratch.write("a.db3", bytes.substr(0, bytes.size() * percent / 100)), imu_rig());
    expect_samples(reading, 0, reading.messages.size());
    EXPECT_GT(reading.messages.size(), kMany * percent / 100);
    EXPECT_THAT(reading.notes, Contains(HasSubstr("cut short")));
  }
}

TEST(Containers, ACrashedRecorderLosesOnlyItsLastMessage) {
  const Scratch scratch;
  const std::string open_chunk = ros1_bag(numbered_samples(Ros::k1), {"", 4000, false});
  expect_samples(read(scratch.write("a.bag.active", open_chunk + std::string(999, '\0')), imu_rig()), 0, kSamples);
  expect_samples(read(scratch.write("b.bag", open_chunk.substr(0, open_chunk.size() - 1)), imu_rig()), 0, kSamples - 1);
  expect_samples(read(scratch.write("c.bag", ros1_bag(numbered_samples(Ros::k1), {"lz4", 4000, false})), imu_rig()), 0,
                 kSamples);
}

TEST(Containers, ADamagedChunkOrMessageIsSkippedAndCounted) {
  const Scratch scratch;
  std::vector<Stored> messages = numbered_samples(Ros::k1);
  messages.back().data.resize(40);
  std::string bag = ros1_bag(messages, {"bz2", 4000});
  bag[bag.find("BZh", bag.size() / 2)] = '?';
  const Reading reading = read(scratch.write("a.bag", bag), imu_rig());
  EXPECT_NEAR(static_cast<double>(reading.messages.size()), kSamples - 14, 1);
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("1 damaged chunk"), HasSubstr("imu: 1 damaged message")));
}

TEST(Containers, ChunksThatOverlapAreMergedByTime) {
  std::vector<Stored> messages = numbered_samples(Ros::k1);
  std::ranges::stable_sort(messages, {}, [](const Stored& message) { return message.recorded / (10 * kMs) % 3; });
  const Scratch scratch;
  expect_samples(read(scratch.write("a.bag", ros1_bag(messages, {"lz4", 4000})), imu_rig()), 0, kSamples);
}

TEST(Containers, SplitsAreReadInTimeOrderWhateverTheirNames) {
  const Scratch scratch;
  for (const Ros ros : {Ros::k1, Ros::k2}) {
    const std::vector<Stored> all = numbered_samples(ros);
    for (std::ptrdiff_t part = 0; part < 11; ++part) {
      const std::vector<Stored> some(all.begin() + 20 * part, all.begin() + 20 * (part + 1));
      const std::string number = std::to_string(part);
      ros == Ros::k1 ? scratch.write("old/a_" + number + ".bag", ros1_bag(some))
                     : scratch.write("new/a_" + number + ".db3", db3_of(some));
    }
  }
  expect_samples(read(scratch / "old", imu_rig()), 0, kSamples);
  expect_samples(read(scratch / "new", imu_rig(), {{}, kSecond, std::nullopt}), 100, 100);

  scratch.write("new/metadata.yaml", "rosbag2_bagfile_information: {relative_file_paths: [new/a_0.db3, a_11.db3]}");
  EXPECT_THAT(refusal([&] { open_source(scratch / "new"); }), HasSubstr("a_11.db3 is missing"));
}

TEST(Containers, AFolderOfDifferentRecordingsIsRefused) {
  const Scratch scratch;
  std::vector<Stored> messages = numbered_samples(Ros::k1);
  messages.back().recorded += 9 * kSecond;
  scratch.write("a.bag", ros1_bag(messages));
  scratch.write("b.bag", ros1_bag(messages));
  EXPECT_THAT(refusal([&] { open_source(scratch.path()); }), HasSubstr("more than one recording"));
}

TEST(Containers, WhatCannotBeReadIsRefusedWithItsCause) {
  const Scratch scratch;
  std::string bomb = ros1_bag(numbered_samples(Ros::k1), {"lz4", 1 << 20});
  bomb.replace(bomb.find("size=") + 5, 4, bytes_of(0xF0000000U));
  const std::map<std::string, std::string> causes{{"", "the file is empty"},
                                                  {"#ROSBAG V1.2\n", "rosbag fix"},
                                                  {"#ROSBAG V2.0\nab", "ends within its header"},
                                                  {"version https://git-lfs.github.com/spec/v1", "git lfs pull"},
                                                  {"<html>", "does not start as"},
                                                  {ros1_bag({}), "no topics at all"},
                                                  {ros1_bag(numbered_samples(Ros::k1), {"xz"}), "compression `xz`"},
                                                  {bomb, "the limit is 1073741824"}};
  for (const auto& [bytes, cause] : causes) {
    const std::filesystem::path file = scratch.write("a.bag", bytes);
    EXPECT_THAT(refusal([&] { read(file, imu_rig()); }), AllOf(HasSubstr(file.string()), HasSubstr(cause)));
  }
}

TEST(Containers, AWrongSensorIsRefusedWithTheWayOut) {
  const auto refusal_of = [](const Sensor& sensor, const Selection& selection = {}) {
    return refusal([&] { read(Ros::k1, numbered_samples(Ros::k1), rig_of({sensor}), selection); });
  };
  EXPECT_THAT(refusal_of(sensor_on("/imu/data", kImu)), HasSubstr("to one of: /imu"));
  EXPECT_THAT(refusal_of(sensor_on("/imu", kLidar)), HasSubstr("needs sensor_msgs/PointCloud2"));
  EXPECT_THAT(refusal_of(sensor_on("/other", kCamera)), HasSubstr("first message cannot be read"));
  EXPECT_THAT(refusal_of(sensor_on("/imu", kImu, {{"clok", "recorder"}})), HasSubstr("unknown hint `clok`"));
  EXPECT_THAT(refusal_of(sensor_on("/imu", kImu, {{"clock", "gps"}})), HasSubstr("one of: header, recorder"));
  EXPECT_THAT(refusal_of(sensor_on("/imu", kImu, {{"axes", "x x z"}})), HasSubstr("once each"));
  EXPECT_THAT(refusal_of(sensor_on("imu", kImu), {{}, 3 * kSecond, std::nullopt}), HasSubstr("lasts 2.0 s"));
}

TEST(Containers, HintsSwapAxesAndThinOut) {
  const Rig rig = rig_of({sensor_on("/imu", kImu, {{"axes", "Y, -x, z"}, {"keep_every", "4"}})});
  const Reading reading = read(Ros::k2, numbered_samples(Ros::k2), rig);
  ASSERT_EQ(reading.messages.size(), kSamples / 4);
  EXPECT_EQ(std::get<ImuSample>(reading.messages[1].data).angular_rate, Vec3(2, -4, 3));
  EXPECT_EQ(std::get<ImuSample>(reading.messages[1].data).specific_force, Vec3(5, -4, 6));
}

TEST(FuzzInputs, AreReadOrRefusedAndSoAreTheirMutations) {
  testkit::Random random;
  for (const auto& [name, target] : fuzz::targets()) {
    std::size_t accepted = 0;
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path("tests/fuzz/inputs") / name)) {
      SCOPED_TRACE(file.path());
      std::string input = testkit::read_file(file.path());
      accepted += target(input) ? 1 : 0;
      for (int round = 0; round < 20; ++round) {
        input[random.bits() % input.size()] = static_cast<char>(random.bits());
        EXPECT_NO_THROW(target(input));
      }
    }
    EXPECT_GT(accepted, 0) << name;
  }
}

}  // namespace
}  // namespace plait::recordings_test
