#pragma once

#include <optional>
#include <vector>

#include "plait/estimate.hpp"
#include "plugins/backends/adjustment/problem.hpp"
#include "plugins/sinks/mapping/spool.hpp"

namespace plait::refine {

/// What the adjustment needs of each frame. The bulk of it waits on disk.
class Journal {
 public:
  template <class Item>
  using Stored = mapping::Spool::Extent<Item>;

  struct StoredSweep {
    adjustment::Sweep rest;
    Stored<adjustment::Return> returns;
    Stored<Pose> path;
    double time_offset = 0;   ///< The filter's at the time,
    double offset_sigma = 0;  ///< and its σ.
  };
  struct Entry {
    adjustment::Node odometry;
    int segment = 0;
    Mat6 growth = Mat6::Zero();   ///< Of the filter's covariance since the frame before, along that frame's axes.
    Vec3 carried = Vec3::Zero();  ///< See Sweep::carried; along the odometry's axes.
    Pose begin{};                 ///< T_odom_imu at the frame's beginning, as this frame had it.
    Pose mounting{};              ///< The first LiDAR's, then,
    double time_offset = 0;       ///< and its offset, less what Sweep::late takes over.
    Stored<adjustment::ImuStep> step{};
    std::vector<StoredSweep> sweeps{};
  };

  /// Keeps about `points` returns of each LiDAR and frame.
  Journal(const std::filesystem::path& folder, std::vector<const Sensor*> lidars, std::size_t points)
      : spool_(folder), lidars_(std::move(lidars)), points_(points) {}

  void add(const Estimate& posterior);
  void restart() { ++segment_; }
  /// Once, at the end. Where the filter was sure of another time offset than its last, the clock has stepped or slewed,
  /// and the sweeps keep the difference.
  void follow_clocks(const State& last);

  const std::vector<Entry>& entries() const { return entries_; }
  /// Adds a frame's IMU step and sweeps to a problem whose last node it is. It `follows` if the node before is that of
  /// the frame before.
  void read(const Entry& entry, bool follows, adjustment::Problem& problem) const;

 private:
  void watch_for_rides(const Vec3& slip);

  mapping::Spool spool_;
  std::vector<const Sensor*> lidars_;
  std::size_t points_;
  int segment_ = 0;
  Mat6 covariance_ = Mat6::Zero();  ///< The filter's, of the last pose.
  Vec3 slip_ = Vec3::Zero();
  Stamp slipping_since_ = 0;
  Stamp ride_ = 0;  ///< The latest frame of one.
  std::vector<Entry> entries_;
};

/// The IMU's step through a frame, from the motion model's path, and so from the samples as that has mended them.
adjustment::ImuStep step_of(const Estimate& posterior);

/// About `count` of a LiDAR's returns, with the body's path while they were measured. It names no nodes yet.
adjustment::Sweep sweep_of(const Estimate& posterior, const Sensor& lidar, std::size_t count);

}  // namespace plait::refine
