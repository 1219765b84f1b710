#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "plait/intake.hpp"
#include "plait/live_odometry.hpp"

namespace plait {

/// The receiving side of a LiveOdometry: its Intake, and what it can tell of the sensors' clocks without any frame.
class Reception {
 public:
  /// `graph` outlives it.
  explicit Reception(const Graph& graph);

  /// Returns the mended messages that this one sets free. Throws InputError if a LiDAR and the IMU are on other clocks.
  std::vector<Message> take(Message message);
  std::vector<Message> flush();

  /// What the intake adds to the stamps of the IMU, or else of the first LiDAR, since their clock was set.
  Stamp clock_shift() const { return clock_shift_; }
  Health health() const;

 private:
  using Clock = std::chrono::steady_clock;
  /// How far a LiDAR's stamps have steadily been ahead of the IMU's, and since when.
  struct Lead {
    double seconds = 0;
    Stamp since = 0;
  };
  struct Heard {
    Clock::time_point last = Clock::now();
    bool in_step = false;  ///< With the IMU, at any time so far.
    std::optional<Lead> lead{};
    std::size_t strays = 0;
  };

  bool is_stray(const Message& message);
  void check_clock(const Sensor& lidar, const Scan& scan, bool is_needed);

  const Graph* graph_;
  int timekeeper_;  ///< The sensor whose clock the others follow.
  std::vector<Message> mended_;
  Intake intake_;
  std::vector<Heard> heard_;  ///< By Sensor::index.
  std::optional<Stamp> now_;  ///< The timekeeper's last mended stamp.
  Stamp clock_shift_ = 0;
};

}  // namespace plait
