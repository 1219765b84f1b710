#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plait/fusion.hpp"
#include "plait/services/witness.hpp"

namespace plait::fusion {

/// Lets the sensors check each other. When a witness or the motion model disputes a frame's update, it repeats the
/// update under one explanation after another, and keeps the first that satisfies them all, or else the best.
class Arbiter {
 public:
  /// What may have gone wrong.
  struct Suspect {
    enum class Kind { kNothing, kClock, kMotion, kMounting, kReadings };

    Kind kind = Kind::kNothing;
    const Sensor* sensor = nullptr;  ///< Null for the motion.

    bool operator==(const Suspect&) const = default;
  };

  /// `solve` takes `update` from its prior to the posterior, with `measurements`.
  void settle(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve);
  void report(Report& report) const;

 private:
  class Hearing;

  struct Claim {
    Suspect suspect;
    VecX change;
  };

  bool is_borne_out(Claim claim);
  void remember(const Suspect& verdict, bool disputed);

  int frames_ = 0;
  double surprise_ = 0;
  double usual_surprise_ = 0;
  Suspect verdict_;        ///< This frame's.
  Claim claim_;  ///< The last frame's best explanation.
  double effort_ = 0;
  int disputes_ = 0;       ///< Frames in a row with a dispute, explained or not.
  double relapses_ = 0;    ///< How often the motion was at fault lately.
  double agreement_ = 1;   ///< The lowest that any witness had with this frame's first update.
  bool unsettled_ = false;
};

}  // namespace plait::fusion
