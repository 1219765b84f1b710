#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <span>
#include <vector>

namespace plait::place_recognition {

/// Points around a keyframe's position, along the odometry's axes, whose z points up.
using Cloud = std::vector<Eigen::Vector3f>;

/// Sections 5.2 and 5.3 of the spatiotemporal paper: the greatest height in each ring and sector around a keyframe.
class Descriptor {
 public:
  static constexpr int kRings = 20;
  static constexpr int kSectors = 60;
  /// Each ring's mean height and how much of it is occupied. Turning changes neither.
  using Key = Eigen::Matrix<float, 2 * kRings, 1>;

  struct Match {
    double distance = 0;  ///< From 0 to √2.
    double heading = 0;   ///< Turning this descriptor's cloud by this angle about z lines it up with the other's.
  };

  /// From a keyframe's scans. With several, a height counts only if two of them reach it thereabouts.
  Descriptor(std::span<const Cloud> scans, double radius);

  const Key& key() const { return key_; }
  /// Equations 30 to 32, averaged over the rings that either descriptor occupies.
  Match match(const Descriptor& other) const;

 private:
  using Rings = Eigen::Matrix<float, kRings, kSectors>;

  Rings normalised() const;

  Eigen::Matrix<std::uint8_t, kRings, kSectors> heights_;  ///< 255 is the clipped top. None is zero.
  Key key_;
};

}  // namespace plait::place_recognition
