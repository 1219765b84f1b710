#pragma once

#include <filesystem>
#include <string>

#include "plait/output.hpp"
#include "tile.hpp"

namespace plait::point_cloud {

/// Overwrites the first bytes of a file.
void rewrite_start(const std::filesystem::path& path, const std::string& header);

/// A binary PLY or PCD file, as its extension says, which is written a tile at a time.
class CloudFile {
 public:
  /// A `wide` one has its coordinates as doubles.
  CloudFile(std::filesystem::path path, bool coloured, bool wide);

  void write(const Tile& tile);
  /// Puts the number of points in the header.
  void close();

 private:
  /// Its length does not depend on the number of points.
  std::string header() const;

  std::filesystem::path path_;
  bool is_ply_;
  bool coloured_;
  bool wide_;
  std::size_t points_ = 0;
  OutputFile file_;
};

}  // namespace plait::point_cloud
