#pragma once

#include "leaf_filter.hpp"
#include "plait/deskew.hpp"

namespace plait::point_to_plane {

/// How a deskewed scan follows the state. It hangs on two handles, fixed to the LiDAR at the scan's first and last
/// stamps, and each point moves with a blend of the two by its phase. A rigid scan has the last handle only. When the
/// scan is deskewed, both handles are at its origin, along the world's axes.
class ScanHandles {
 public:
  ScanHandles() = default;
  ScanHandles(const Estimate& estimate, const Sensor& lidar, const DeskewedScan& scan, bool rigid);

  int count() const { return rigid_ ? 1 : 2; }

  /// Where the handles are under one estimate.
  struct Placement {
    Pose first;
    Pose last;

    Vec3 operator*(const Leaf& leaf) const {
      const Vec3 point = leaf.position.cast<double>();
      const Vec3 early = first * point;
      return early + static_cast<double>(leaf.phase) * (last * point - early);
    }
  };
  Placement place(const Estimate& estimate) const;
  /// The handles' errors, one below the other.
  Variable variable(const Estimate& estimate) const;
  /// `to` ⊟ `from`, in that order too.
  VecX step(const Placement& to, const Placement& from) const;

 private:
  struct Handle {
    Stamp stamp = 0;
    Pose T_lidar_handle;
  };

  const Sensor* lidar_ = nullptr;
  Handle first_;
  Handle last_;
  bool rigid_ = true;
};

}  // namespace plait::point_to_plane
