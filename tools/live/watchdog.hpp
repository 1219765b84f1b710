#pragma once

#include <set>

#include "tools/live/subscriptions.hpp"
#include "tools/live/tracker.hpp"

namespace plait::live {

/// Says how things are, by the computer's clock: on /diagnostics each second and whenever a level changes, and to the
/// user whenever there is something new.
class Watchdog {
 public:
  /// All three outlive it.
  Watchdog(const Host& host, ros_topics::Outlet& outlet, const Subscriptions& subscriptions)
      : host_(&host), outlet_(&outlet), subscriptions_(&subscriptions) {}

  /// Tells each sentence once, whatever numbers it holds later.
  void tell(Host::Level level, std::string sentence);
  /// Before tracking starts.
  void report_waiting(const std::string& reason);
  /// From then on. `sensors` are those in use. Throws what Tracker::health() throws.
  void report(Tracker& tracker, const std::vector<const Sensor*>& sensors,
              const std::map<std::string, std::size_t>& refused);

 private:
  using Diagnosis = ros_topics::Diagnosis;

  Diagnosis check_sensor(const Sensor& sensor, double silence);
  Diagnosis check_data(const std::map<std::string, std::size_t>& faults);
  Diagnosis check_sockets();
  void publish(const std::vector<Diagnosis>& diagnoses);

  const Host* host_;
  ros_topics::Outlet* outlet_;
  const Subscriptions* subscriptions_;
  std::set<std::string> told_;
  std::set<int> silent_;
  std::map<std::string, std::size_t> faults_;
  std::optional<Clock::time_point> last_fault_;
  std::size_t lost_datagrams_ = 0;
  std::optional<Clock::time_point> last_lost_datagram_;
  std::vector<Diagnosis::Level> levels_;
  Clock::time_point published_;
};

}  // namespace plait::live
