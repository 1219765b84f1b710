#include "tools/live/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "tools/live/sockets.hpp"

namespace plait::live {
namespace {

constexpr double kWarningLasts = 5;  ///< Seconds after the last fault.
constexpr double kLongestWithoutFrame = 3;
constexpr std::size_t kMostTold = 1000;

/// Seconds.
double longest_silence(const Sensor& sensor) {
  if (sensor.type == kImu) return 0.5;
  return sensor.type == kLidar ? 1 : 3;
}

bool is_fresh(const std::optional<Clock::time_point>& time) { return time && seconds_since(*time) < kWarningLasts; }

}  // namespace

std::string printable(std::string text) {
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0 && letter != '\n'; };
  std::ranges::replace_if(text, is_control, ' ');
  return text;
}

void Watchdog::tell(Host::Level level, std::string sentence) {
  // A number that stands alone is a count or a measure. One within a word is part of a name, as in `lidar2`.
  std::string gist;
  for (const char letter : sentence) {
    const bool in_word = !gist.empty() && std::isalnum(static_cast<unsigned char>(gist.back())) != 0;
    if (in_word || std::isdigit(static_cast<unsigned char>(letter)) == 0) gist += letter;
  }
  if (told_.size() < kMostTold && told_.insert(gist).second) host_->tell(level, printable(std::move(sentence)));
}

void Watchdog::report_waiting(const std::string& reason) {
  publish({{Diagnosis::kWarn, "tracking", "waiting: " + printable(reason)}, check_sockets()});
}

void Watchdog::report(Tracker& tracker, const std::vector<const Sensor*>& sensors,
                      const std::map<std::string, std::size_t>& refused) {
  Health health = tracker.health();
  for (const auto& [fault, count] : refused) health.faults[fault] += count;
  const RigGuard::Verdict rig = tracker.rig_verdict();
  for (const std::string& note : health.notes) tell(Host::kNote, note);
  for (const std::string& note : rig.notes) tell(Host::kWarning, note);

  std::vector<Diagnosis> diagnoses{check_data(health.faults), check_sockets()};
  if (tracker.latency().count() > 0) {
    diagnoses.front().values.emplace_back("latency_ms_p99", fmt::format("{:.2f}", tracker.latency().quantile_ms(0.99)));
  }
  for (const Sensor* sensor : sensors) {
    diagnoses.push_back(check_sensor(*sensor, health.silence.at(static_cast<std::size_t>(sensor->index))));
  }
  if (!rig.fault.empty()) {
    diagnoses.push_back({Diagnosis::kError, "rig", rig.fault});
    tell(Host::kWarning, diagnoses.back().message);
  }
  if (const double seconds = tracker.frameless_for(); seconds > kLongestWithoutFrame) {
    diagnoses.push_back({Diagnosis::kError, "tracking", fmt::format("nothing was estimated for {:.0f} s", seconds)});
  }
  if (tracker.lost_frames() > 0) tell(Host::kWarning, "Tracking was lost. /diagnostics has each frame's status.");
  publish(diagnoses);
}

ros_topics::Diagnosis Watchdog::check_sensor(const Sensor& sensor, double silence) {
  const std::string name = "sensor " + sensor.name;
  if (silence < longest_silence(sensor)) {
    if (silent_.erase(sensor.index) > 0) host_->tell(Host::kNote, fmt::format("`{}` is heard again.", sensor.name));
    return {Diagnosis::kOk, name, "receiving"};
  }
  const std::string message =
      printable(fmt::format("silent for {:.1f} s: {}", silence, subscriptions_->explain_silence(sensor.topic)));
  if (silent_.insert(sensor.index).second)
    host_->tell(Host::kWarning, fmt::format("`{}` is {}.", sensor.name, message));
  return {sensor.type == kImu || sensor.type == kLidar ? Diagnosis::kError : Diagnosis::kWarn, name, message};
}

ros_topics::Diagnosis Watchdog::check_data(const std::map<std::string, std::size_t>& faults) {
  if (std::exchange(faults_, faults) != faults) last_fault_ = Clock::now();
  Diagnosis diagnosis{Diagnosis::kOk, "data", "in order"};
  if (is_fresh(last_fault_)) diagnosis = {Diagnosis::kWarn, "data", "messages were dropped or mended"};
  for (const auto& [fault, count] : faults) {
    diagnosis.values.emplace_back(fault, std::to_string(count));
    tell(Host::kWarning, fault + ". /diagnostics keeps the count.");
  }
  return diagnosis;
}

ros_topics::Diagnosis Watchdog::check_sockets() {
  const SocketLosses losses = socket_losses();
  if (std::exchange(lost_datagrams_, losses.datagrams) < losses.datagrams) last_lost_datagram_ = Clock::now();
  Diagnosis diagnosis{Diagnosis::kOk, "network", "in order", {{"lost_datagrams", std::to_string(losses.datagrams)}}};
  if (!is_fresh(last_lost_datagram_)) return diagnosis;
  diagnosis.level = Diagnosis::kWarn;
  diagnosis.message = fmt::format(
      "A socket buffer of {} kB overflowed, so messages are lost or sent again. It must hold a whole cloud: run "
      "`sudo sysctl -w net.core.rmem_max=33554432 net.core.rmem_default=33554432`, and start again.",
      losses.buffer_bytes / 1024);
  tell(Host::kWarning, diagnosis.message);
  return diagnosis;
}

void Watchdog::publish(const std::vector<Diagnosis>& diagnoses) {
  std::vector<Diagnosis::Level> levels(diagnoses.size());
  std::ranges::transform(diagnoses, levels.begin(), &Diagnosis::level);
  if (std::exchange(levels_, levels) == levels && seconds_since(published_) < 1) return;
  published_ = Clock::now();
  const Stamp now = time_of_day();
  outlet_->send(ros_topics::kDiagnostics, now, ros_topics::diagnostics_message(now, diagnoses));
}

}  // namespace plait::live
