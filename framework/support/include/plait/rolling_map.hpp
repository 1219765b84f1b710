#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plait/deskew.hpp"
#include "plait/report.hpp"
#include "plait/support/cells/cell_table.hpp"

namespace plait {

/// The registered scan, and a map of bounded size, to look at or to steer by. Both are in the odometry frame. The map
/// keeps the first return in each voxel, and once it is full, each new point replaces the oldest.
class RollingMap {
 public:
  struct Point {
    Eigen::Vector3f position;
    float intensity = 0;
  };
  struct Options {
    std::size_t scan_points = 20'000;  ///< Each LiDAR's frame is sampled down to about this many.
    std::size_t map_points = 200'000;
    double resolution = 0.2;  ///< The voxels' edge, m.
  };

  RollingMap() = default;
  explicit RollingMap(const Options& options) : options_(options) {}

  /// Takes each frame in turn. A lost one has no scan, and a new segment empties the map.
  void add(const FrameResult& frame, const Estimate& posterior);

  /// The last frame's returns of all LiDARs, deskewed.
  const std::vector<Point>& scan() const { return scan_; }
  const std::vector<Point>& map() const { return map_; }

 private:
  std::uint64_t key_at(const Point& point) const;
  void insert(const Point& point);

  Options options_;
  DeskewedScan deskewed_;
  std::vector<Point> scan_;
  std::vector<Point> map_;
  std::size_t oldest_ = 0;
  CellTable<bool> occupied_;
  int segment_ = 0;
};

}  // namespace plait
