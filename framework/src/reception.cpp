#include "reception.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "plait/error.hpp"

namespace plait {
namespace {

/// Seconds. Delays and reordering change a stamp's lead over another by less, and a clock that is set by more.
constexpr double kSteadyLead = 0.5;
constexpr Stamp kLeadMustLast = 1'000'000'000;

}  // namespace

Reception::Reception(const Graph& graph)
    : graph_(&graph),
      timekeeper_((graph.rig->has_imu() ? graph.rig->imu() : *graph.rig->of_type(kLidar).at(0)).index),
      intake_(*graph.rig, [this](Message message) { mended_.push_back(std::move(message)); }),
      heard_(graph.rig->sensors.size()) {}

std::vector<Message> Reception::take(Message message) {
  const int sensor = message.sensor;
  const Stamp as_it_came = message.stamp();
  heard_.at(static_cast<std::size_t>(sensor)).last = Clock::now();
  intake_.push(std::move(message));

  const std::optional<Stamp> before = now_;
  for (const Message& mended : mended_) {
    if (mended.sensor == timekeeper_) now_ = mended.stamp();
    const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&mended.data);
    if (scan != nullptr) check_clock(graph_->rig->sensors[static_cast<std::size_t>(mended.sensor)], **scan);
  }
  if (sensor == timekeeper_ && now_ != before) {
    const double shift = to_seconds(*now_) - to_seconds(as_it_came);
    if (std::abs(shift - to_seconds(clock_shift_)) > kSteadyLead) {
      clock_shift_ = std::abs(shift) > kSteadyLead ? *now_ - as_it_came : 0;
    }
  }
  return std::exchange(mended_, {});
}

std::vector<Message> Reception::flush() {
  intake_.flush();
  return std::exchange(mended_, {});
}

/// Frames wait only so long for either sensor. A lead beyond that, and steady from the start, is no delay.
void Reception::check_clock(const Sensor& lidar, const Scan& scan) {
  Heard& heard = heard_[static_cast<std::size_t>(lidar.index)];
  if (heard.in_step || !now_ || !graph_->rig->has_imu() || std::ranges::count(graph_->sensors, lidar.index) == 0)
    return;
  const double lead = to_seconds(scan.end() - *now_) - lidar.time_offset;
  heard.in_step = lead < graph_->frames.max_imu_wait && lead > -graph_->frames.max_wait - kSteadyLead;
  if (!heard.lead || std::abs(lead - heard.lead->seconds) > kSteadyLead) heard.lead = {lead, scan.end()};
  if (heard.in_step || scan.end() - heard.lead->since < kLeadMustLast) return;
  throw InputError(fmt::format(
      "the stamps of sensor `{}` are {:.1f} s {} those of `{}`, so the two are on different clocks; synchronise them, "
      "or give it `time_offset: {:.3f}` in the rig (as measured on arrival, so it includes its delay)",
      lidar.name, std::abs(lead), lead > 0 ? "ahead of" : "behind", graph_->rig->imu().name, lead + lidar.time_offset));
}

Health Reception::health() const {
  Health health{{}, intake_.notes(), intake_.faults()};
  for (const Heard& heard : heard_) {
    health.silence.push_back(std::chrono::duration<double>(Clock::now() - heard.last).count());
  }
  return health;
}

}  // namespace plait
