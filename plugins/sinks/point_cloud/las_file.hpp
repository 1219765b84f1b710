#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "plait/output.hpp"
#include "plugins/sinks/mapping/services.hpp"
#include "tile.hpp"

namespace plait::point_cloud {

/// A LAS 1.4 file with points of format 6, or 7 with colour, which is written a tile at a time.
class LasFile {
 public:
  /// LAS has 16 bits of intensity, and `brightest` gets the highest. `earth` may be null.
  LasFile(std::filesystem::path path, bool coloured, float brightest, const mapping::Georeference* earth);

  void write(const Tile& tile);
  /// Puts the points' number and bounds in the header.
  void close();

 private:
  std::string header() const;
  /// From a tile's own coordinates to the file's, m. Across a tile, a projection bends by micrometres.
  Eigen::Affine3d projection_of(const Tile& tile) const;

  std::filesystem::path path_;
  bool coloured_;
  float brightest_;
  const mapping::Georeference* earth_;
  std::string system_;
  std::optional<Vec3> origin_;  ///< Of the points' integers.
  Eigen::AlignedBox3i bounds_;  ///< Of those.
  std::uint64_t points_ = 0;
  OutputFile file_;
};

}  // namespace plait::point_cloud
