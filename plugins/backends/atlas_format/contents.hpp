#pragma once

#include <array>
#include <bitset>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plait/geometry.hpp"

/// What an atlas holds, and its bytes. docs/atlas-format.md states them, and stored atlases depend on them.
namespace plait::atlas {

using Cloud = std::vector<Eigen::Vector3f>;
using Key = std::array<int, 3>;

inline constexpr double kVoxelEdge = 0.5;  ///< m.
inline constexpr int kTileVoxels = 32;     ///< Along each edge.
inline constexpr double kTileEdge = kVoxelEdge * kTileVoxels;
/// No coordinate in an atlas is larger, m.
inline constexpr double kFarthest = 1.6e7;

/// The surface in one voxel.
struct Surfel {
  Eigen::Vector3f centre;
  Eigen::Vector3f normal;  ///< Of either sign.
  float thickness = 0;     ///< σ along the normal, m.
};

/// A cube of the map. The tile with key k has its lowest corner at k × kTileEdge.
struct Tile {
  std::vector<Surfel> surfels;  ///< From that corner, and at most one in a voxel.
  /// The voxels that beams passed through, by place_of().
  std::bitset<std::size_t{kTileVoxels} * kTileVoxels * kTileVoxels> crossed;

  static std::size_t place_of(const Eigen::Vector3i& voxel) {
    return voxel.x() + kTileVoxels * (voxel.y() + kTileVoxels * voxel.z());
  }
};

inline Vec3 corner_of(const Key& key) { return kTileEdge * Vec3(key[0], key[1], key[2]); }

/// Points within 128 m of their origin, to 4 mm, at three or four bytes each.
class PackedCloud {
 public:
  /// Leaves out what is farther away, and changes the order.
  explicit PackedCloud(const Cloud& points = {});
  /// Throws Damage.
  static PackedCloud from_bytes(std::string_view bytes);

  std::size_t size() const;
  Cloud unpack() const;
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// What the LiDARs saw along a metre or so. It moves as one piece when visits are merged.
struct View {
  Stamp stamp = 0;
  Pose T_map_view;  ///< Its origin is where the beams began.
  PackedCloud points;
};

/// One run.
struct Visit {
  std::vector<StampedPose> trajectory;  ///< T_map_imu.
  std::vector<View> views;              ///< In time order.
};

/// Each decoder throws Damage.
std::string encode(const Tile& tile);
Tile decode_tile(std::string_view bytes);
std::string encode(const View& view);
View decode_view(std::string_view bytes);
std::string encode(std::span<const StampedPose> trajectory);
std::vector<StampedPose> decode_trajectory(std::string_view bytes);

}  // namespace plait::atlas
