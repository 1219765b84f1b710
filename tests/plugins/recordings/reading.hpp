#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "plait/error.hpp"
#include "plait/pipeline.hpp"
#include "plait/source.hpp"
#include "plait/testkit/scratch.hpp"
#include "tests/support/message_writer.hpp"

namespace plait::recordings_test {

using namespace test_support;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testkit::Scratch;
using Hints = std::map<std::string, std::string>;

inline constexpr Stamp kMs = 1'000'000;
inline constexpr Stamp kSecond = 1000 * kMs;
inline constexpr Stamp kStart = 1'700'000'000 * kSecond;

inline Sensor sensor_on(std::string topic, std::string_view type, Hints hints = {}) {
  Sensor sensor;
  sensor.name = sensor.type = type;
  sensor.topic = std::move(topic);
  sensor.hints = std::move(hints);
  return sensor;
}

inline Rig rig_of(const std::vector<Sensor>& sensors) {
  Rig rig;
  for (const Sensor& sensor : sensors) rig.add(sensor);
  return rig;
}

/// All that a source gave.
struct Reading {
  std::vector<Message> messages;
  std::vector<std::string> notes;

  template <class Data>
  const Data& at(std::size_t index) const {
    return *std::get<std::shared_ptr<const Data>>(messages.at(index).data);
  }
};

/// Reads all of the rig's sensors.
inline Reading read(Source& source, const Rig& rig, Selection selection = {}) {
  for (const Sensor& sensor : rig.sensors) selection.sensors.push_back(sensor.index);
  source.select(rig, selection);
  Reading reading;
  while (const auto message = source.next()) reading.messages.push_back(*message);
  reading.notes = source.notes();
  return reading;
}

inline Reading read(const std::filesystem::path& recording, const Rig& rig, const Selection& selection = {}) {
  return read(*open_source(recording), rig, selection);
}

/// Reads the messages back from a ROS 1 bag, or from a ROS 2 MCAP file.
inline Reading read(Ros ros, const std::vector<Stored>& messages, const Rig& rig, const Selection& selection = {}) {
  const Scratch scratch;
  return read(scratch.write("recording", ros == Ros::k1 ? ros1_bag(messages) : mcap(messages, ros)), rig, selection);
}

/// The text of the InputError that `work` throws.
template <class Work>
std::string refusal(const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was not refused";
}

}  // namespace plait::recordings_test
