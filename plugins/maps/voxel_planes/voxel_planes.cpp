#include <algorithm>
#include <array>
#include <cmath>

#include "plait/plugin.hpp"
#include "plait/support/voxels/voxel_map.hpp"

namespace plait::voxel_planes {
namespace {

using voxels::Moments;
using voxels::Shape;
using voxels::Voxel;

constexpr int kMostShells = 6;

/// SA-LIVO's map (section V-G): a voxel's support grows shell by shell until it is planar.
class VoxelPlanes final : public voxels::VoxelMap {
 public:
  VoxelPlanes() : VoxelMap({}) {}

  void declare(Declaration& declaration) override {
    VoxelMap::declare(declaration);
    declaration.parameter("max_flatness", max_flatness_, "κ_th: points are planar if λ_min / trace is below this.")
        .between(0, 1.0 / 3);
    declaration.parameter("min_points", min_points_, "N_pca: the fewest samples that a plane is fitted to.")
        .between(5, 10'000);
    declaration.parameter("search_radius", search_radius_, "r_s: how far the support may grow, up to six shells.")
        .in("m")
        .between(0, 100);
    declaration.parameter("max_thickness", max_thickness_, "Support whose σ along the normal passes this is no plane.")
        .in("m")
        .between(0.001, 100);
  }

 private:
  Fit fit(const Voxel& voxel) const override {
    const int shells = std::clamp(static_cast<int>(std::ceil(search_radius_ / resolution())), 1, kMostShells);
    std::array<Moments, kMostShells + 1> by_shell{voxel.moments};
    const auto gather = [&](int first, int last) {
      grid().for_each_near(voxel.cell, first, last, [&](const Voxel& other, int shell) {
        by_shell[shell].add(other.moments, grid().offset_of(other.cell - voxel.cell));
      });
    };
    // When the voxels have grown with the scene, so has the clutter that a plane may hold.
    const double thickest = max_thickness_ * std::max(resolution() / options().voxel_size, 1.0);
    Moments support;
    for (int shell = 0; shell <= shells; ++shell) {
      // Most fits end at the first shell, and the rest are cheaper to gather together.
      if (shell == 1) gather(1, 1);
      if (shell == 2) gather(2, shells);
      support.add(by_shell[shell], Eigen::Vector3f::Zero());
      if (support.samples() < static_cast<float>(min_points_)) continue;
      const Shape shape(support);
      // κ alone accepts a wide floor with clutter on it.
      if (is_thicker(shape, thickest)) return {std::nullopt, shell == 0};
      if (shape.is_planar(max_flatness_)) return {shape, shell == 0};
    }
    return {};
  }

  double max_flatness_ = 0.05;
  int min_points_ = 25;
  double search_radius_ = 2;
  double max_thickness_ = 0.04;
};

}  // namespace
}  // namespace plait::voxel_planes

PLAIT_PLUGIN(plait::voxel_planes::VoxelPlanes, "voxel_planes",
             "SA-LIVO's plane map: voxel statistics, with support grown shell by shell.")
