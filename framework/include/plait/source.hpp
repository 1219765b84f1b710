#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "plait/messages.hpp"
#include "plait/node.hpp"

namespace plait {

/// The part of a recording to read.
struct Selection {
  std::vector<int> sensors;       ///< By Sensor::index. No other sensor's messages are decoded.
  Stamp start = 0;                ///< After the recording's first message.
  std::optional<Stamp> duration;  ///< From there.
  bool colour = false;
};

/// One stream of a recording, as far as its index tells.
struct Topic {
  std::string name;
  std::string message_type;  ///< As in `sensor_msgs/Imu`.
  std::string sensor_type;   ///< kImu, kLidar or kCamera; empty when its messages are read as Records.
  std::size_t messages = 0;
  Stamp first = 0;  ///< When its first and last message were recorded.
  Stamp last = 0;
  Stamp longest_gap = 0;
};

/// Reads one kind of recording. It throws InputError for anything wrong with one.
class __attribute__((visibility("default"))) Source : public Node {
 public:
  Role role() const final { return Role::kSource; }

  /// Whether this is its kind of recording, from a quick look.
  virtual bool recognises(const std::filesystem::path& recording) const = 0;
  /// Once, before all that follows.
  virtual void open(const std::filesystem::path& recording) = 0;

  virtual std::vector<Topic> topics() { return {}; }
  /// The rig that the recording itself describes, if it does.
  virtual std::optional<Rig> rig() { return std::nullopt; }
  /// T_world_imu, if the recording has it. The estimator never sees it.
  virtual std::vector<StampedPose> truth() { return {}; }

  /// Starts reading, again if need be. It checks each selected sensor's topic and first message against `rig`, which
  /// outlives the reading, so that a mismatch is found before the run.
  virtual void select(const Rig& rig, const Selection& selection) = 0;
  /// The next message in the order of arrival, or nothing at the end. Images have the size of Sensor::camera.
  virtual std::optional<Message> next() = 0;
  /// The share of the selection that has been read, from 0 to 1.
  virtual double progress() const = 0;
  /// What the user should know so far, a sentence each: inferred units, a truncated file, skipped messages.
  virtual std::vector<std::string> notes() const { return {}; }
};

}  // namespace plait
