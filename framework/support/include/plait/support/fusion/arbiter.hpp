#pragma once

#include <functional>
#include <optional>
#include <span>

#include "plait/fusion.hpp"

namespace plait::fusion {

class Hearing;
struct Finding;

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
  /// Forgets all but the effort that it has spent.
  void restart();

 private:
  struct Claim {
    Suspect suspect;
    VecX change;
  };

  static std::optional<Finding> confirm(Hearing& hearing, const Finding& first, const Claim& claim);
  Finding hear(Hearing& hearing, const Finding& first, const Claim& before);

  // This frame's.
  double surprise_ = 0;
  double agreement_ = 1;  ///< The lowest that any party had with the first update.
  Suspect verdict_;
  Claim claim_;  ///< A new calibration, which the next frame has to bear out.
  bool unsettled_ = false;

  int frames_ = 0;
  int disputes_ = 0;  ///< Frames in a row.
  double usual_surprise_ = 0;
  double effort_ = 0;             ///< Steps that hearings took lately.
  std::optional<int> last_jolt_;  ///< The last frame in which the motion model was at fault.
  double mapless_ = 0;            ///< For how long every LiDAR has been outvoted, as a share of what can be borne.
};

}  // namespace plait::fusion
