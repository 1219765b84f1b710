#pragma once

#include <vector>

#include "tile.hpp"

namespace plait::point_cloud {

/// Beams cannot be shown to pass close to a floor or a wall, which would leave a walker's feet and shoulders. So this
/// also marks what was seen only while something that `moved` was near, unless it lies on a surface that was seen at
/// other times. `resolution` is the tile's.
void add_bodies(const Tile& tile, double resolution, std::vector<bool>& moved);

}  // namespace plait::point_cloud
