#include "leaf_filter.hpp"

#include <cmath>

namespace plait::point_to_plane {

const std::vector<Leaf>& LeafFilter::apply(const DeskewedScan& scan, double leaf_size) {
  index_.clear();
  leaves_.clear();
  // The grid moves from scan to scan, or a rig at rest would feed the map the same few points for ever.
  const Eigen::Vector3f shift = (Vec3(0.8191725, 0.6710436, 0.5497005) * ++calls_)
                                    .unaryExpr([](double x) { return x - std::floor(x); })
                                    .cast<float>();
  const auto scale = static_cast<float>(1 / leaf_size);

  for (const DeskewedScan::Point& point : scan.points) {
    const voxels::CellKey key = voxels::key_of(voxels::cell_of<float>(point.position * scale + shift));
    const auto [entry, is_new] = index_.try_emplace(key, static_cast<std::uint32_t>(leaves_.size()));
    if (is_new) {
      leaves_.push_back({point.position, point.phase, 1});
    } else {
      Leaf& leaf = leaves_[entry->second];
      leaf.position += point.position;
      leaf.phase += point.phase;
      leaf.returns += 1;
    }
  }
  for (Leaf& leaf : leaves_) {
    const float share = 1 / leaf.returns;
    leaf.position *= share;
    leaf.phase *= share;
  }
  return leaves_;
}

}  // namespace plait::point_to_plane
