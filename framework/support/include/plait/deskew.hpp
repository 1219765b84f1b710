#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <vector>

#include "plait/estimate.hpp"

namespace plait {

/// A LiDAR's returns of one frame, as if they had all been measured at once.
struct DeskewedScan {
  struct Point {
    Eigen::Vector3f position;  ///< Relative to `origin`, along the world's axes.
    float phase = 0;           ///< When it was measured: 0 at `first`, 1 at `last`.
  };

  Stamp first = 0;  ///< On the LiDAR's clock.
  Stamp last = 0;
  Vec3 origin = Vec3::Zero();  ///< Where the LiDAR was at `last`.
  std::vector<Point> points;
  std::vector<float> intensities;
};

struct DeskewOptions {
  double min_range = 0.5;
  double max_range = 1000;
  /// A longer frame is sampled evenly down to about this many points, in a way that favours no beam.
  std::size_t max_points = std::numeric_limits<std::size_t>::max();
  /// Of those, it keeps the ones within the angle of that cosine from this unit axis, in the LiDAR's frame.
  Vec3 axis = Vec3::UnitX();
  double min_cosine = -1;
};

/// Places each return with the LiDAR's pose at its own time, and drops those in the rig's crop box. Reuses `scan`'s
/// memory, and leaves it empty if the frame has no returns.
void deskew(const Estimate& estimate, const Sensor& lidar, const DeskewOptions& options, DeskewedScan& scan);

/// The two halves of deskew(). It holds a frame's returns and their poses, so it can outlive the estimate.
class Deskewer {
 public:
  /// `lidar` outlives it.
  Deskewer(const Estimate& estimate, const Sensor& lidar);

  void apply(const DeskewOptions& options, DeskewedScan& scan) const;

 private:
  /// Poses are computed at this many even steps through a frame, and blended linearly in between. In a frame of 0.1 s
  /// at 5 rad/s the blend is off by 0.3 mm at a range of 10 m, along the beam.
  static constexpr int kSteps = 32;

  const Sensor* lidar_;
  std::vector<ScanPiece> pieces_;
  std::size_t total_ = 0;
  Stamp first_ = 0;
  Stamp last_ = 0;
  Vec3 origin_ = Vec3::Zero();
  std::array<Eigen::Matrix4f, kSteps + 2>
      knots_{};  ///< [R | p] with a spare row, so that a column is one SIMD register.
};

}  // namespace plait
