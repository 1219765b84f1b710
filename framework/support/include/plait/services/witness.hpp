#pragma once

#include <optional>

#include "plait/estimate.hpp"

namespace plait {

/// A time offset that changes by more than this between frames has jumped, s.
inline constexpr double kClockJump = 0.05;

/// A measurement that can say whether its readings bear an estimate out. A policy's arbiter weighs one such sensor
/// against the others and the motion model.
class __attribute__((visibility("default"))) Witness {
 public:
  /// Each share is of what is usual for the sensor, so 1 is agreement.
  struct Testimony {
    double near = 1;           ///< Of the readings that are roughly where they are expected.
    double fit = 1;            ///< Of those that fit, along the direction of the pose in which the fewest do.
    bool contradicts = false;  ///< Most readings say something else, and would pull the estimate there.
    double range = 1;          ///< How far off its readings typically lie, m.
  };

  virtual ~Witness() = default;

  virtual const Sensor& sensor() const = 0;
  /// On the last linearize(). None if it has no readings, or does not know yet what is usual.
  virtual std::optional<Testimony> testimony() const { return std::nullopt; }
  /// The same in absolute terms, from its first comparison on.
  virtual std::optional<double> share_that_fits() const { return std::nullopt; }
  /// The update starts over from another prior. A sensor that is `outvoted` has no say in it, and keeps its readings
  /// out of its map.
  virtual void start_over(const Estimate& prior, bool outvoted) = 0;
};

/// Whether the rig moves enough at the frame's end for a sensor's readings to change.
inline bool moves(const Estimate& estimate) {
  const Moment now = estimate.moment(estimate.frame().end);
  return now.velocity.norm() > 0.05 || now.angular_rate.norm() > 0.05;
}

}  // namespace plait
