#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plait/geometry.hpp"

namespace plait {

/// What the backends know better than the odometry: T_map_odom for any time.
struct Correction {
  struct Loop {
    Stamp earlier = 0;
    Stamp later = 0;
  };
  /// The corrected pose of one moment.
  struct Anchor {
    Stamp stamp = 0;
    Pose T_map_odom;
  };

  std::vector<Anchor> anchors;  ///< In time order.
  std::vector<Loop> loops;      ///< The loops that were accepted.
  /// What a smoother made of each frame, in time order. The anchors apply to the result.
  std::vector<Anchor> revisions{};
  /// In a run within a stored map: whether the last anchor leads into that map's frame.
  std::optional<bool> placed{};
  /// Moments that are tied to one frame by other means than loops, such as GNSS or a stored map. One to a segment will
  /// do.
  std::vector<Stamp> surveyed{};
  std::vector<std::string> notes{};   ///< What the run's summary should tell its user, a sentence each.
  std::vector<std::string> doubts{};  ///< Likewise, but each means that the run cannot be trusted throughout.

  /// T_map_imu for a pose of the odometry: blended between the anchors around `stamp`, and by the nearest one beyond
  /// them. Without anchors the pose is returned as it is.
  Pose apply(Stamp stamp, const Pose& T_odom_imu) const;
};

}  // namespace plait
