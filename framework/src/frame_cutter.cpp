#include "frame_cutter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace plait {
namespace {

constexpr Stamp kShortestFrame = 20'000'000;
/// A segment's first frame seeds the map, and part of a sweep would leave the next frame nothing to match.
constexpr Stamp kShortestFirstFrame = 90'000'000;
/// Past this, the silence of all sensors ends a segment.
constexpr Stamp kLongestPause = 1'000'000'000;
/// The most that a sensor's messages wait for the IMU, which bounds the memory that they take.
constexpr Stamp kLongestBacklog = 15'000'000'000;
/// A frame has the IMU's samples from this long before it, so that a clock's step of half a second can be found.
constexpr Stamp kFarMargin = 600'000'000;

}  // namespace

Stamp FrameCutter::Stream::end_of(const Message& message) const {
  const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
  return (scan != nullptr ? (*scan)->end() : message.stamp()) - offset;
}

FrameCutter::FrameCutter(const Rig& rig, const FrameRules& rules, const std::vector<int>& sensors,
                         const std::set<int>& for_sinks)
    : rules_(rules), imu_sensor_(rig.has_imu() ? &rig.imu() : nullptr), rig_size_(rig.sensors.size()) {
  for (const int index : sensors) {
    const Sensor& sensor = rig.sensors.at(static_cast<std::size_t>(index));
    if (&sensor == imu_sensor_) continue;
    Stream& stream = (for_sinks.contains(index) ? sink_streams_ : streams_).emplace_back();
    stream.sensor = &sensor;
    stream.offset = from_seconds(sensor.time_offset);
  }
  const std::string_view other = rules.end_at == kCamera ? kLidar : kCamera;
  for (const std::string_view type : {std::string_view(rules.end_at), other}) {
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      if (streams_[i].sensor->type == type) leaders_.push_back(i);
    }
  }
}

void FrameCutter::add(Message message) {
  const auto sink = std::ranges::find(sink_streams_, message.sensor, &Stream::index);
  if (sink != sink_streams_.end()) return add_to(*sink, std::move(message), completed_);
  const auto own = std::ranges::find(streams_, message.sensor, &Stream::index);
  if (std::holds_alternative<ImuSample>(message.data)) {
    heard_ = std::max(heard_, message.stamp());
  } else if (own == streams_.end()) {
    return;
  } else {
    heard_ = std::max(heard_, own->end_of(message) - (follows_imu() ? from_seconds(rules_.max_imu_wait) : 0));
  }
  unread_.push_back(std::move(message));
}

void FrameCutter::admit(Message message) {
  if (const auto* sample = std::get_if<ImuSample>(&message.data)) return add_imu(*sample);
  Stream& own = *std::ranges::find(streams_, message.sensor, &Stream::index);
  add_to(own, std::move(message), begin_);
  newest_ = std::max(newest_, own.reached);
  imu_silent_ = imu_silent_ || (begin_ != kNever && newest_ - imu_heard_ > from_seconds(rules_.max_imu_wait));
}

void FrameCutter::add_to(Stream& stream, Message message, Stamp closed) {
  const Stamp end = stream.end_of(message);
  if (stream.first == kNever) stream.first = stream.start_of(message);
  stream.reached = std::max(stream.reached, end);

  if (end <= closed || stream.start_of(message) < closed - kShortestFirstFrame) {
    ++faults_[stream.sensor->name + ": came after its frame"];
  }
  if (end <= closed) return;
  if (std::holds_alternative<std::shared_ptr<const Image>>(message.data)) {
    if (end - stream.last_image < from_seconds(rules_.min_image_period)) return;
    stream.last_image = end;
  }
  stream.waiting.push_back(std::move(message));
  while (stream.end_of(stream.waiting.front()) < end - kLongestBacklog) drop_uncovered(stream);
}

void FrameCutter::drop_uncovered(Stream& stream) {
  // Sensors never start and stop at quite the same moment.
  const Stamp end = stream.end_of(stream.waiting.front());
  const bool at_the_edge =
      !follows_imu() || (!imu_.empty() && end > imu_.front().stamp - kLongestPause && end < now() + kLongestPause);
  if (!at_the_edge) ++faults_[stream.sensor->name + ": no IMU samples at its time"];
  stream.waiting.pop_front();
}

void FrameCutter::drop_the_rest() {
  for (Stream& stream : streams_) {
    while (!stream.waiting.empty()) drop_uncovered(stream);
  }
}

void FrameCutter::add_imu(const ImuSample& sample) {
  if (first_imu_ == kNever) first_imu_ = sample.stamp;
  imu_.push_back(sample);
  imu_heard_ = std::max(newest_, sample.stamp);
  imu_silent_ = false;
  // Before the first frame nothing else consumes them.
  while (begin_ == kNever && imu_.front().stamp < sample.stamp - kLongestBacklog) imu_.pop_front();
}

bool FrameCutter::has_passed(const Stream& stream, Stamp time) const {
  // Readings that prove to be stamped late probably arrive that much later too.
  const Stamp found_late = std::max<Stamp>(stream.offset - from_seconds(stream.sensor->time_offset), 0);
  return closed_ || stream.reached >= time || now() >= time + from_seconds(rules_.max_wait) + found_late;
}

bool FrameCutter::find_beginning() {
  // A segment begins with the first scan that any IMU covers, or with any reading if no LiDAR is in use.
  const bool has_lidar = std::ranges::any_of(streams_, [](const Stream& s) { return s.sensor->type == kLidar; });
  const Stamp earliest = follows_imu() ? imu_.front().stamp : kNever;
  std::optional<Stamp> begin;
  for (Stream& stream : streams_) {
    while (!stream.waiting.empty() && stream.end_of(stream.waiting.front()) <= earliest) drop_uncovered(stream);
    if (stream.waiting.empty() || (has_lidar && stream.sensor->type != kLidar)) continue;
    const Stamp start = stream.start_of(stream.waiting.front()) - 1;
    begin = std::min(start, begin.value_or(start));
  }
  if (streams_.empty()) begin = earliest;
  if (!begin || *begin >= now()) return false;
  if (!std::ranges::all_of(streams_, [&](const Stream& s) { return has_passed(s, *begin); })) return false;
  if (follows_imu() && *begin - earliest > kLongestPause)
    ++faults_[imu_sensor_->name + ": began over a second before the scans"];
  begin_ = std::max(*begin, earliest);
  first_ = true;
  return true;
}

std::optional<Stamp> FrameCutter::find_end() const {
  const Stamp latest = begin_ + from_seconds(rules_.max_period);
  for (const std::size_t leader : leaders_) {
    const Stream& stream = streams_[leader];
    for (const Message& message : stream.waiting) {
      const Stamp end = stream.end_of(message);
      if (end >= begin_ + (first_ ? kShortestFirstFrame : kShortestFrame) && end <= latest) return end;
    }
    if (!has_passed(stream, latest)) return std::nullopt;
  }
  return latest;
}

std::optional<Frame> FrameCutter::next() {
  while (!cut_) {
    cut_ = cut();
    if (cut_) break;
    if (unread_.empty()) {
      if (std::exchange(closed_, closing_) == closing_) return std::nullopt;
      continue;
    }
    admit(std::move(unread_.front()));
    unread_.pop_front();
  }
  const auto is_ready = [&](const Stream& stream) {
    return closing_ || stream.reached >= cut_->end || heard_ >= cut_->end + from_seconds(rules_.max_wait);
  };
  return std::ranges::all_of(sink_streams_, is_ready) ? std::exchange(cut_, std::nullopt) : std::nullopt;
}

void FrameCutter::follow(const State& state) {
  for (Stream& stream : streams_) {
    const Stamp change = from_seconds(state.time_offset(*stream.sensor)) - stream.offset;
    if (std::abs(change) <= from_seconds(rules_.max_time_offset) / 2) continue;
    stream.offset += change;
    stream.reached -= change;
    stream.last_image -= change;
  }
}

Stamp FrameCutter::margin_ahead() const {
  return std::max(from_seconds(rules_.max_time_offset), looks_far_ ? kFarMargin : 0);
}

void FrameCutter::complete_for_sinks(Frame& frame) {
  for (Stream& stream : sink_streams_) take(stream, frame);
  completed_ = frame.end;
}

/// Ends the segment if no sensor has anything for the next second, and some sensor has after that.
bool FrameCutter::skip_pause() {
  const auto sample = std::ranges::upper_bound(imu_, begin_, {}, &ImuSample::stamp);
  constexpr Stamp kNone = std::numeric_limits<Stamp>::max();
  Stamp next = sample == imu_.end() ? kNone : sample->stamp;
  for (const Stream& stream : streams_) {
    if (!stream.waiting.empty()) next = std::min(next, stream.start_of(stream.waiting.front()));
  }
  if (next == kNone || next - begin_ <= kLongestPause) return false;
  ++faults_["all sensors: silent for over a second"];
  if (sample != imu_.end()) imu_.erase(imu_.begin(), sample);
  begin_ = kNever;
  return true;
}

std::optional<Frame> FrameCutter::cut() {
  if ((follows_imu() && imu_.empty()) || (begin_ == kNever && !find_beginning())) return std::nullopt;
  const std::optional<Stamp> end = find_end();
  if (!end) return std::nullopt;

  if (follows_imu()) {
    // At the very end, the last sample may be held for as long as the samples are apart.
    const Stamp spacing = imu_.size() > 1 ? imu_.back().stamp - imu_[imu_.size() - 2].stamp : 0;
    const Stamp reach = closed_ ? -std::min(spacing, from_seconds(0.1)) : margin_ahead();
    const bool ended_early = closed_ && newest_ - imu_.back().stamp > kLongestPause;
    if (imu_.back().stamp < *end + reach && !ended_early) return std::nullopt;
  }
  if (!std::ranges::all_of(streams_, [&](const Stream& s) { return has_passed(s, *end); })) return std::nullopt;
  if (skip_pause()) return cut();
  const auto is_empty = [](const Stream& s) { return s.waiting.empty(); };
  if (closed_ && !streams_.empty() && std::ranges::all_of(streams_, is_empty)) return std::nullopt;

  Frame frame{begin_, *end, take_imu(*end), std::vector<Readings>(rig_size_)};
  for (Stream& stream : streams_) take(stream, frame);
  begin_ = *end;
  first_ = false;
  return frame;
}

std::vector<ImuSample> FrameCutter::take_imu(Stamp end) {
  if (imu_.empty()) return {};
  const Stamp margin = std::max(from_seconds(rules_.max_time_offset), kFarMargin);
  while (imu_.size() > 1 && imu_[1].stamp <= begin_ - margin) imu_.pop_front();
  const auto last = std::ranges::lower_bound(imu_, end + margin_ahead(), {}, &ImuSample::stamp);
  return {imu_.begin(), last == imu_.end() ? last : std::next(last)};
}

void FrameCutter::take(Stream& stream, Frame& frame) {
  Readings& readings = frame.readings[static_cast<std::size_t>(stream.sensor->index)];
  for (const Message& message : stream.waiting) {
    const Stamp start = stream.start_of(message);
    if (start > frame.end) break;
    if (const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data)) {
      const auto after = [&](Stamp time) {
        return std::ranges::upper_bound((*scan)->points, time - start, std::less<>(), &LidarPoint::offset);
      };
      const std::span<const LidarPoint> points(after(frame.begin), after(frame.end));
      if (!points.empty()) readings.scans.push_back({*scan, points});
    } else if (start > frame.begin) {
      if (const auto* image = std::get_if<std::shared_ptr<const Image>>(&message.data)) {
        readings.images.push_back(*image);
      } else {
        readings.records.push_back(std::get<std::shared_ptr<const Record>>(message.data));
      }
    }
  }
  while (!stream.waiting.empty() && stream.end_of(stream.waiting.front()) <= frame.end) stream.waiting.pop_front();
}

std::string FrameCutter::describe_streams() const {
  const auto span = [](const Sensor& sensor, Stamp first, Stamp last) {
    if (first == kNever) return fmt::format("`{}` gave nothing", sensor.name);
    return fmt::format("`{}` covers {:.2f} to {:.2f} s", sensor.name, to_seconds(first), to_seconds(last));
  };
  std::vector<std::string> spans;
  if (imu_sensor_ != nullptr)
    spans.push_back(span(*imu_sensor_, first_imu_, imu_.empty() ? kNever : imu_.back().stamp));
  for (const Stream& stream : streams_) spans.push_back(span(*stream.sensor, stream.first, stream.reached));
  return fmt::format("{}", fmt::join(spans, ", "));
}

}  // namespace plait
