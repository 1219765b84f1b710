#pragma once

#include <deque>

#include "tools/live/inbox.hpp"

namespace plait::live {

/// Whether a topic holds the results of this or another Plait, which are no sensor's readings.
inline bool is_plaits_own(std::string_view topic) { return topic.find("/plait/") != std::string_view::npos; }
bool is_static_tf(std::string_view topic, std::string_view type);
/// Whether a topic describes the rig, so that its messages hold long after they were sent.
bool is_lasting(std::string_view topic, std::string_view type);

/// The last few seconds of what was heard, as a recording. So the code that finds a recording's rig, and learns how to
/// read its sensors, does the same for a robot.
class Recent final : public sources::Container {
 public:
  /// The channel of a topic, which is added if it is new.
  std::size_t channel_of(const Endpoint& endpoint);
  std::optional<std::size_t> find(std::string_view topic) const;
  void add(Parcel parcel);
  /// Forgets what is too old. That, and add(), end any reading.
  void prune();
  /// Removes the parcels of the channels that are `wanted`, and returns them in their order.
  std::deque<Parcel> extract(const std::vector<bool>& wanted);
  /// Whether it holds enough of a topic's messages to learn how to read them.
  bool can_study(std::string_view topic) const;

  std::vector<std::string> notes() const override { return {}; }
  void list(const Visitor& visit) override;
  void select(const std::vector<bool>& wanted, const sources::Interval& interval) override;
  std::optional<sources::Packet> next() override;

 private:
  std::deque<Parcel> parcels_;
  std::vector<bool> wanted_;
  sources::Interval selected_;
  std::size_t next_ = 0;
};

}  // namespace plait::live
