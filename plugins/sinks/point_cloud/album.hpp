#pragma once

#include <vector>

#include "exposures.hpp"
#include "plait/correction.hpp"
#include "plugins/sinks/mapping/spool.hpp"
#include "tile.hpp"

namespace plait::point_cloud {

/// The run's photos, on disk, which colour the map once the poses are final.
class Album {
 public:
  Album(const std::filesystem::path& folder, const std::vector<const Sensor*>& cameras);

  /// The photo's lens outlives the album.
  void add(const mapping::Photo& photo);
  /// Once, after the last photo.
  void place(const Correction& correction);

  /// Blends each point's colour from the nearest photos that show it. Safe from several threads at once.
  void paint(Tile& tile, const Moments& moments) const;

 private:
  struct Entry {
    const mapping::Lens* lens = nullptr;
    std::size_t camera = 0;
    std::size_t number = 0;  ///< Among that camera's exposures.
    StampedPose pose;        ///< T_odom_camera, and after place() T_map_camera.
    float reach = 0;         ///< The greatest range that it shows.
    bool is_rgb = false;
    mapping::Spool::Extent<std::uint8_t> pixels;
    mapping::Spool::Extent<float> depth;
  };

  struct Canvas;

  static const Camera& model(const Entry& entry) { return entry.lens->camera(); }
  std::vector<const Entry*> facing(const Tile& tile, const Moments& moments) const;
  Image read_image(const Entry& entry) const;
  void paint(const Entry& entry, const Tile& tile, Canvas& canvas) const;

  mapping::Spool spool_;
  std::vector<Exposures> exposures_;
  std::vector<Entry> entries_;
};

}  // namespace plait::point_cloud
