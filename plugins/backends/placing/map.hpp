#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "plait/support/cells/cell_key.hpp"
#include "plugins/backends/atlas_format/contents.hpp"

/// Finds where scans lie in a stored map, and keeps them there.
namespace plait::placing {

using atlas::Cloud;
using atlas::Key;
using atlas::Surfel;
using atlas::Tile;

inline Eigen::Vector3i voxel_of(const Vec3& point) { return cell_of(point / atlas::kVoxelEdge); }
inline Key tile_of(const Eigen::Vector3i& voxel) { return {voxel.x() >> 5, voxel.y() >> 5, voxel.z() >> 5}; }
inline Eigen::Vector3i within_tile(const Eigen::Vector3i& voxel) {
  return {voxel.x() & 31, voxel.y() & 31, voxel.z() & 31};
}
static_assert(atlas::kTileVoxels == 32);

inline bool is_level(const Surfel& surfel) { return std::abs(surfel.normal.z()) > 0.8F; }
/// Corners, posts and leaves, whose normal says little.
inline bool is_rough(const Surfel& surfel) { return surfel.thickness > 0.045F; }

/// What a map says about a point.
enum class Finding : std::uint8_t {
  kOnLevel,       ///< It lies on a floor or a ceiling, which fit anywhere.
  kOnStructure,   ///< It lies on another surface.
  kContradicted,  ///< The map saw empty space there.
  kUnknown,
};
inline bool is_on_surface(Finding finding) { return finding == Finding::kOnLevel || finding == Finding::kOnStructure; }

/// Encoded tiles in memory.
using Tiles = std::map<Key, std::string>;

/// Surfaces and empty space, of any size: only the tiles that were used last are held.
class Map {
 public:
  using Loader = std::function<Tile(const Key&)>;

  Map(std::vector<Key> keys, Loader load);
  explicit Map(Tiles tiles);

  const std::vector<Key>& keys() const { return keys_; }
  /// Reads a tile, and does not hold it.
  Tile load(const Key& key) const { return load_(key); }
  std::size_t tiles_held() const { return held_; }

  /// These give the surfel's centre relative to the point.
  std::optional<Surfel> in_voxel(const Vec3& point);
  /// The best match in the cube of `width`³ voxels around the point.
  std::optional<Surfel> nearest(const Vec3& point, int width);
  bool crossed(const Vec3& point);
  Finding judge(const Vec3& point);

 private:
  /// A tile whose surfels are sorted by column, and upwards in each.
  struct Page {
    static constexpr std::size_t kColumns = std::size_t{atlas::kTileVoxels} * atlas::kTileVoxels;

    explicit Page(const Tile& from);
    /// The place in `tile.surfels` of a voxel's surfel, if it has one.
    std::optional<std::size_t> find(const Eigen::Vector3i& voxel) const;

    Tile tile;
    std::array<std::uint32_t, kColumns> occupied{};  ///< A bit for each height.
    std::array<std::uint16_t, kColumns> first{};
    std::uint64_t last_use = 0;
  };

  /// Null where the map has no tile. Valid until the next call.
  const Page* page(const Key& key);
  const Page* turn_to(const Key& key);
  std::optional<Surfel> surfel(const Eigen::Vector3i& voxel, const Vec3& point);

  std::vector<Key> keys_;  ///< Sorted.
  Loader load_;
  std::vector<std::unique_ptr<Page>> pages_;  ///< By key; null if it is not held.
  std::size_t held_ = 0;
  std::uint64_t uses_ = 0;
  Key open_key_{INT32_MAX, 0, 0};
  const Page* open_ = nullptr;
};

}  // namespace plait::placing
