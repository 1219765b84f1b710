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
  for (Message& mended : std::exchange(mended_, {})) {
    if (mended.sensor == timekeeper_) now_ = mended.stamp();
    if (!is_stray(mended)) mended_.push_back(std::move(mended));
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

/// While one LiDAR is in step with the IMU, another that is on a different clock can be done without.
bool Reception::is_stray(const Message& message) {
  const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
  if (scan == nullptr) return false;
  const bool has_lidar = std::ranges::any_of(heard_, &Heard::in_step);
  check_clock(graph_->rig->sensors[static_cast<std::size_t>(message.sensor)], **scan, !has_lidar);
  Heard& heard = heard_[static_cast<std::size_t>(message.sensor)];
  const bool stray = has_lidar && heard.lead && !heard.in_step;
  heard.strays += stray ? 1 : 0;
  return stray;
}

/// Frames wait only so long for either sensor. A lead beyond that, and steady from the start, is no delay.
void Reception::check_clock(const Sensor& lidar, const Scan& scan, bool is_needed) {
  Heard& heard = heard_[static_cast<std::size_t>(lidar.index)];
  if (heard.in_step || !now_ || !graph_->rig->has_imu() || std::ranges::count(graph_->sensors, lidar.index) == 0)
    return;
  const double lead = to_seconds(scan.end() - *now_) - lidar.time_offset;
  heard.in_step = lead < graph_->frames.max_imu_wait && lead > -graph_->frames.max_wait - kSteadyLead;
  if (!heard.lead || std::abs(lead - heard.lead->seconds) > kSteadyLead) heard.lead = {lead, scan.end()};
  if (heard.in_step || !is_needed || scan.end() - heard.lead->since < kLeadMustLast) return;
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
  for (const Sensor& sensor : graph_->rig->sensors) {
    const std::size_t strays = heard_[static_cast<std::size_t>(sensor.index)].strays;
    if (strays > 0) health.faults[sensor.name + ": on another clock than the IMU"] = strays;
  }
  return health;
}

}  // namespace plait
