#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plait/time.hpp"
#include "plugins/sources/decoding/bytes.hpp"
#include "plugins/sources/decoding/interval.hpp"

namespace plait::sources {

/// A stream of messages of one type.
struct Channel {
  std::string topic;
  std::string type;        ///< As the recording spells it.
  std::string encoding;    ///< "ros1" or "cdr", or something that cannot be decoded.
  std::string definition;  ///< The text of the type's .msg files, if the recording has it.
};

/// A message that is still serialised.
struct Packet {
  std::size_t channel = 0;
  Stamp recorded = 0;
  Bytes data;
};

/// Messages as they are stored, whatever they mean.
class Container {
 public:
  using Visitor = std::function<void(std::size_t channel, Stamp recorded)>;

  Container() = default;
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  virtual ~Container() = default;

  const std::vector<Channel>& channels() const { return channels_; }
  /// When the messages were recorded.
  const Interval& interval() const { return interval_; }
  /// What was found to be missing or damaged so far, a sentence each.
  virtual std::vector<std::string> notes() const = 0;

  /// Visits every message, in any order, without reading it if there is an index.
  virtual void list(const Visitor& visit) = 0;
  /// Starts reading, again if need be. `wanted` has an entry for each channel.
  virtual void select(const std::vector<bool>& wanted, const Interval& interval) = 0;
  /// The next message in the order of recording. Its bytes are valid until the next call.
  virtual std::optional<Packet> next() = 0;

 protected:
  void add_channel(Channel channel) {
    // Channels may share a definition in the file, so their copies can outgrow it.
    described_bytes_ += channel.topic.size() + channel.type.size() + channel.definition.size();
    check_limit(described_bytes_, kMaxMessageBytes, "the list of topics", "bytes");
    check_limit(channels_.size() + 1, kMaxChannels, "the list of topics", "entries");
    channels_.push_back(std::move(channel));
  }
  void set_interval(const Interval& interval) { interval_ = interval; }
  void widen_interval(const Interval& interval) { interval_.include(interval); }

 private:
  std::vector<Channel> channels_;
  std::size_t described_bytes_ = 0;
  Interval interval_;
};

/// Whether the path is a file with a recording's name or first bytes, or a folder with such files.
bool is_recording(const std::filesystem::path& path);

/// Opens a file, or a folder of files as one recording. Throws an InputError that names the file.
std::unique_ptr<Container> open_recording(const std::filesystem::path& path);

/// Each opens one file whose first bytes are those of its format, and throws Damage if nothing can be saved.
std::unique_ptr<Container> open_ros1_bag(const std::filesystem::path& path);
std::unique_ptr<Container> open_mcap(const std::filesystem::path& path);
std::unique_ptr<Container> open_db3(const std::filesystem::path& path);

}  // namespace plait::sources
