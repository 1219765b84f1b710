#pragma once

#include <functional>
#include <span>

#include "plait/fusion.hpp"

namespace plait::fusion {

/// What may have gone wrong in a frame.
struct Suspect {
  enum class Kind { kNothing, kClock, kMotion, kMounting, kReadings };

  Kind kind = Kind::kNothing;
  const Sensor* sensor = nullptr;  ///< Null for the motion model.

  bool operator==(const Suspect&) const = default;
};

/// Lets the sensors check each other. When a Witness or the motion model disputes a frame's update, it repeats the
/// update with one suspect after another, and keeps the first result that satisfies them all, or else the best.
class Arbiter {
 public:
  /// `solve` takes `update` from its prior to the posterior, with `measurements`.
  void settle(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve);
  void report(Report& report) const;

 private:
  struct Claim {
    Suspect suspect;
    VecX change;
  };

  bool is_borne_out(Claim claim);

  // This frame's.
  double surprise_ = 0;
  double agreement_ = 1;  ///< The lowest that any party had with the first update.
  Suspect verdict_;
  Claim claim_;  ///< The best explanation, which the next frame may have to bear out.
  bool unsettled_ = false;

  int frames_ = 0;
  int disputes_ = 0;  ///< Frames in a row.
  double usual_surprise_ = 0;
  double effort_ = 0;    ///< Steps that hearings took lately.
  double relapses_ = 0;  ///< How often the motion model was at fault lately.
  double mapless_ = 0;   ///< For how long every LiDAR has been outvoted, as a share of what can be borne.
};

}  // namespace plait::fusion
