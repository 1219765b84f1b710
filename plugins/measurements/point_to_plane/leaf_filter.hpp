#pragma once

#include <cstdint>
#include <vector>

#include "plait/deskew.hpp"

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
  struct Sum {
    Eigen::Array4f total = Eigen::Array4f::Zero();  ///< Of positions and phases.
    std::uint64_t key = 0;
    float returns = 0;
  };

  std::vector<std::uint32_t> slots_;
  std::vector<Sum> sums_;
  std::vector<Leaf> leaves_;
  int calls_ = 0;
};

}  // namespace plait::point_to_plane
