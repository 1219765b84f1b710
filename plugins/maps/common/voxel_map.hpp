#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plait/node.hpp"
#include "plait/services/plane_map.hpp"
#include "plugins/maps/common/cell.hpp"
#include "plugins/maps/common/moments.hpp"

namespace plait::voxels {

struct Voxel {
  Moments moments;  ///< About the voxel's centre.
  Eigen::Vector3i cell;
  float seen_at = 0;              ///< The distance travelled when it was last used.
  float refit_samples = 0;        ///< The plane is fitted again once the voxel holds this many,
  std::uint32_t refit_frame = 0;  ///< or in this frame.
  std::uint32_t seen_frame = 0;
  std::uint8_t fits = 0;
  bool has_plane = false;
  Plane plane;
};

/// A flat hash of voxels that hold sufficient statistics and cache their plane (SA-LIVO V-B). A plugin derives from it
/// and says how a voxel's plane is fitted.
class VoxelMap : public Node, public PlaneMap {
 public:
  struct Options {
    double voxel_size = 0.5;
    int point_cap = 100;
    double lateral_limit = 3;
    double retention = 100;
    int max_voxels = 400'000;
  };

  explicit VoxelMap(const Options& defaults) : options_(defaults) {}

  void declare(Declaration& declaration) override;
  void start(Setup& setup) override;
  void commit(const Estimate& posterior) override;
  void report(Report& report) const override;
  void restart() override;

  void find(std::span<const Vec3> points, std::span<const Plane*> planes) final;
  void insert(std::span<const Sample> samples) final;
  double resolution() const final { return options_.voxel_size; }

 protected:
  struct Fit {
    std::optional<Plane> plane;
    bool settled = false;  ///< Only more points in the voxel itself could change it much.
  };
  /// Called on several threads at once.
  virtual Fit fit(const Voxel& voxel) const = 0;
  /// Whether a sample, given relative to the voxel's plane, may join the voxel.
  virtual bool admits(const Voxel& /*voxel*/, const Sample& /*sample*/) const { return true; }

  const Options& options() const { return options_; }
  Vec3 centre_of(const Voxel& voxel) const { return (voxel.cell.cast<double>().array() + 0.5) * options_.voxel_size; }
  /// The statistics of the voxel `step` cells from this one, or null if it is empty.
  const Moments* neighbour(const Voxel& voxel, const Eigen::Vector3i& step) const {
    const auto found = index_.find(key_of(voxel.cell + step));
    return found == index_.end() || voxels_[found->second].moments.samples() == 0 ? nullptr
                                                                                  : &voxels_[found->second].moments;
  }
  Eigen::Vector3f offset_of(const Eigen::Vector3i& step) const {
    return step.cast<float>() * static_cast<float>(options_.voxel_size);
  }

 private:
  std::uint32_t voxel_at(const Vec3& point);
  void refit(Voxel& voxel) const;
  void forget_old_voxels();
  void remove(std::size_t place);

  Options options_;
  CellIndex index_;
  std::vector<Voxel> voxels_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> stale_;
  std::uint32_t frame_ = 0;
  std::size_t sweep_ = 0;
  double travelled_ = 0;
  std::optional<Vec3> milestone_;
};

}  // namespace plait::voxels
