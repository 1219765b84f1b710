#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "plait/ros_messages.hpp"
#include "plugins/sources/ros_messages/converter.hpp"

namespace plait::ros_messages {
namespace {

using sources::Damage;
using sources::Wire;

constexpr std::size_t kMostTimings = 5;
constexpr std::size_t kMostDamagedToStudy = 5;
constexpr std::size_t kMostToStudy = 200;
constexpr std::size_t kMostInOneTurn = 50;  ///< Messages, when two sensors take turns.

/// A tool that writes a recording from files gives each message its stamp as its arrival, perhaps rounded.
bool is_copy_of(Stamp arrival, Stamp stamp) {
  Stamp unit = 1000;
  while (unit < 10'000'000 && arrival % (10 * unit) == 0) unit *= 10;
  return std::abs(arrival - stamp) < unit;
}

}  // namespace

class Decoder::Implementation {
 public:
  Implementation(const Sensor& sensor, const MessageType& type, bool colour) : sensor_(&sensor), format_(type.format) {
    sources::Hints hints(sensor);
    on_recorder_clock_ = hints.choice("clock", {"header", "recorder"}) == 1;
    keep_every_ = static_cast<std::size_t>(hints.number("keep_every", 1, 1000).value_or(1));
    if (!is_record()) wanted_frame_ = hints.text("frame_id");
    converter_ = make_converter(sensor, hints, type, colour);
    hints.refuse_others();
  }

  Wish study(Serialised message, Stamp arrival, double clock_lead) {
    Wish wish = Wish::kNext;
    try {
      Wire start(message, format_);
      if (const sources::Header header = converter_->header_of(start); is_own(header.frame)) {
        Wire wire(message, format_);
        wish = converter_->study(wire, age_of(header.stamp, arrival, clock_lead));
        if (++studied_ <= kMostTimings && (header.stamp != 0 || !is_record())) {
          const Stamp stamp = on_recorder_clock_ ? arrival : header.stamp;
          timings_.push_back({to_seconds(stamp) - sensor_->time_offset, to_seconds(arrival)});
        }
      }
    } catch (const Damage& damage) {
      count(damage);
    }
    return ++tried_ < kMostToStudy && damaged_ < kMostDamagedToStudy ? wish : Wish::kNone;
  }

  void decide() {
    if (studied_ == 0 && damaged_ > 0) throw InputError("its first message cannot be read: " + first_damage_);
    if (studied_ == 0 && wanted_frame_) {
      throw InputError(
          fmt::format("its first messages have the frame `{}`, and none has `{}`; correct the hint `frame_id`",
                      other_frame_.value_or(""), *wanted_frame_));
    }
    converter_->decide();
    for (Timing& timing : timings_) timing.measured += on_recorder_clock_ ? 0 : to_seconds(converter_->lag());
    damaged_ = 0;
    first_frame_.reset();
    other_frame_.reset();
  }

  const std::vector<Timing>& timings() const { return timings_; }

  std::optional<Message> decode(Serialised message, Stamp arrival) {
    try {
      if (!is_record() && !is_own(Wire(message, format_).header().frame)) return std::nullopt;
      if (decoded_++ % keep_every_ != 0) return std::nullopt;
      Wire wire(message, format_);
      return Message{sensor_->index, converter_->convert(wire, {arrival, on_recorder_clock_})};
    } catch (const Damage& damage) {
      count(damage);
      return std::nullopt;
    }
  }

  std::size_t damaged() const { return damaged_; }

  std::vector<std::string> notes() const {
    std::vector<std::string> notes;
    if (const auto note = converter_->note()) notes.push_back(fmt::format("{}: {}.", sensor_->name, *note));
    if (damaged_ > 0) {
      notes.push_back(fmt::format("{}: {} damaged message(s) were skipped; in the first, {}.", sensor_->name, damaged_,
                                  first_damage_));
    }
    return notes;
  }

 private:
  bool is_record() const { return sensor_->type != kImu && sensor_->type != kLidar && sensor_->type != kCamera; }

  void count(const Damage& damage) {
    if (damaged_++ == 0) first_damage_ = damage.what();
  }

  /// A frame may be renamed during a recording, or garbled in one message. One that keeps coming back after another
  /// is one of two sensors.
  bool is_own(std::string_view frame) {
    if (!first_frame_) first_frame_ = wanted_frame_.value_or(std::string(frame));
    if (frame != *first_frame_) {
      other_frame_ = frame.substr(0, 200);
      return !wanted_frame_;
    }
    if (wanted_frame_ || !other_frame_) return true;
    if (decoded_ > 0 && (!returned_at_ || decoded_ - *returned_at_ > kMostInOneTurn)) {
      returned_at_ = decoded_;
      other_frame_.reset();
      return true;
    }
    throw InputError(fmt::format(
        "two sensors share its topic: the frames `{0}` and `{1}` take turns. Say which of them the rig's mounting is "
        "for, with `hints: {{frame_id: {0}}}` or `hints: {{frame_id: {1}}}`. To use both, give each an entry in the "
        "rig",
        *first_frame_, *other_frame_));
  }

  /// The rig's time offset counts only between clocks that are far apart. Otherwise an offset that was measured under
  /// one reading of the messages could change that reading.
  std::optional<Stamp> age_of(Stamp stamp, Stamp arrival, double clock_lead) const {
    if (on_recorder_clock_ || is_copy_of(arrival, stamp)) return std::nullopt;
    double age = to_seconds(arrival) - to_seconds(stamp) - clock_lead;
    if (age < -0.1 || age > 0.5) age += sensor_->time_offset;
    return std::abs(age) < 5 ? std::optional(from_seconds(age)) : std::nullopt;
  }

  const Sensor* sensor_;
  WireFormat format_;
  std::unique_ptr<sources::Converter> converter_;
  bool on_recorder_clock_ = false;
  std::size_t keep_every_ = 1;
  std::optional<std::string> wanted_frame_;

  std::optional<std::string> first_frame_;
  std::optional<std::string> other_frame_;
  std::optional<std::size_t> returned_at_;  ///< How many messages were decoded when the first frame last came back.
  std::vector<Timing> timings_;
  std::size_t tried_ = 0;
  std::size_t studied_ = 0;
  std::size_t decoded_ = 0;
  std::size_t damaged_ = 0;
  std::string first_damage_;
};

Decoder::Decoder(const Sensor& sensor, const MessageType& type, bool colour)
    : implementation_(std::make_unique<Implementation>(sensor, type, colour)) {}
Decoder::Decoder(Decoder&& other) noexcept = default;
Decoder& Decoder::operator=(Decoder&& other) noexcept = default;
Decoder::~Decoder() = default;

Decoder::Wish Decoder::study(Serialised message, Stamp arrival, double clock_lead) {
  return implementation_->study(message, arrival, clock_lead);
}
void Decoder::decide() { implementation_->decide(); }
const std::vector<Decoder::Timing>& Decoder::timings() const { return implementation_->timings(); }
std::optional<Message> Decoder::decode(Serialised message, Stamp arrival) {
  return implementation_->decode(message, arrival);
}
std::size_t Decoder::damaged() const { return implementation_->damaged(); }
std::vector<std::string> Decoder::notes() const { return implementation_->notes(); }

}  // namespace plait::ros_messages
