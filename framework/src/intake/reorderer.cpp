#include "intake/reorderer.hpp"

#include <algorithm>
#include <utility>

namespace plait {
namespace {

/// Samples come in bursts and cost nothing to hold. Any other message holds up a frame.
constexpr std::size_t kImuPatience = 8;
constexpr Stamp kLongestPeriod = 60'000'000'000;

}  // namespace

Reorderer::Reorderer(const Sensor& sensor, Findings& findings, Output output)
    : sensor_(&sensor),
      findings_(&findings),
      output_(std::move(output)),
      patience_(sensor.type == kImu ? kImuPatience : 1) {}

bool Reorderer::follows_on(Stamp stamp) const {
  return !last_ || period_ == 0 || stamp - *last_ - period_ <= period_ / 2;
}

void Reorderer::pass(Message message) {
  const Stamp stamp = message.stamp();
  if (last_) {
    // A gap or a burst moves the estimate no further than any other step does.
    const Stamp step = std::min(stamp - *last_, kLongestPeriod);
    period_ = period_ == 0 ? step : period_ + std::clamp(step - period_, -period_ / 2, period_ / 2 + 8) / 8;
  }
  last_ = stamp;
  output_(std::move(message));
}

void Reorderer::pass_first_waiting() {
  pass(waiting_.front().message);
  waiting_.erase(waiting_.begin());
}

void Reorderer::push(Message message) {
  const Stamp stamp = message.stamp();
  const auto stamp_of = [](const Waiting& waiting) { return waiting.message.stamp(); };
  const auto place = std::ranges::lower_bound(waiting_, stamp, {}, stamp_of);
  if (stamp == last_ || (place != waiting_.end() && stamp_of(*place) == stamp)) {
    findings_->count(*sensor_, "stamp repeated");
    return;
  }
  if (last_ && stamp < *last_) {
    findings_->count(*sensor_, "stamp ran backwards");
    return;
  }
  if (waiting_.empty() && follows_on(stamp)) {
    pass(std::move(message));
    return;
  }
  std::for_each(place, waiting_.end(), [](Waiting& later) { ++later.overtaken; });
  waiting_.insert(place, {std::move(message)});
  const std::size_t strays =
      std::erase_if(waiting_, [&](const Waiting& waiting) { return waiting.overtaken > patience_; });
  if (strays > 0) findings_->count(*sensor_, "stray stamp", strays);
  while (!waiting_.empty() && (follows_on(stamp_of(waiting_.front())) || waiting_.size() > patience_)) {
    if (waiting_.front().overtaken > 0) findings_->count(*sensor_, "put back in order");
    pass_first_waiting();
  }
}

void Reorderer::release_until(Stamp time) {
  while (!waiting_.empty() && waiting_.front().message.stamp() <= time) pass_first_waiting();
}

}  // namespace plait
