#pragma once

#include <vector>

#include "plait/deskew.hpp"
#include "plugins/maps/common/cell.hpp"

namespace plait::point_to_plane {

/// The mean of the returns in one cell of the downsampling grid.
struct Leaf {
  Eigen::Vector3f position;  ///< Like DeskewedScan::Point.
  float phase = 0;
  float returns = 0;
};

/// Downsamples a scan to one point for each cell of a grid, in the order in which the cells were first hit.
class LeafFilter {
 public:
  const std::vector<Leaf>& apply(const DeskewedScan& scan, double leaf_size);
  const std::vector<Leaf>& leaves() const { return leaves_; }

 private:
  voxels::CellIndex index_;
  std::vector<Leaf> leaves_;
  int calls_ = 0;
};

}  // namespace plait::point_to_plane
