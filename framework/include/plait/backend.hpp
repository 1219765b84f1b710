#pragma once

#include <functional>
#include <optional>

#include "plait/correction.hpp"
#include "plait/node.hpp"

namespace plait {

/// Works off the frame loop. All backends' jobs run on one worker, one at a time, in the order that they were handed
/// out, and their results take effect a fixed number of frames later, so thread timing never shows in a trajectory.
/// Backends see no warm-up frames. The host waits for the worker before it calls restart(), and finish() is their last
/// job.
class __attribute__((visibility("default"))) Backend : public Node {
 public:
  using Job = std::function<void()>;

  Role role() const final { return Role::kBackend; }

  /// On the frame loop, after every commit. Returns a job that owns whatever it needs of the frame, or an empty one.
  virtual Job collect(const Estimate& posterior) = 0;
  /// On the worker, after a frame's jobs. A corrector returns its whole correction if that has changed.
  virtual std::optional<Correction> correction() { return std::nullopt; }
  /// On the frame loop, between frames: the user's guess at T_map_imu, for the latest frame.
  virtual void suggest(const Pose& /*T_map_imu*/) {}
  /// Once all backends have finished, and before the sinks close: may improve on the whole run's correction and on the
  /// calibrated rig. Its time does not count as the estimator's.
  virtual void conclude(Correction& /*correction*/, Rig& /*rig*/) {}
};

}  // namespace plait
