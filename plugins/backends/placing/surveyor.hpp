#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "plait/support/cells/cell_table.hpp"
#include "plait/support/voxels/moments.hpp"
#include "plugins/backends/placing/map.hpp"

namespace plait::placing {

using TileTaker = std::function<void(const Key&, const Tile&)>;

/// Makes tiles of points and beams.
class Surveyor {
 public:
  void add_point(const Vec3& point);
  /// Adds the points, and the empty space between them and their origin.
  void add_view(const Pose& T_map_view, const Cloud& points);
  /// For a cloud with no viewpoints: takes it that whatever stood within a metre or two of this point was seen too.
  void add_surroundings(const Vec3& point);

  std::size_t tiles() const { return drafts_.size(); }
  /// Hands over the tiles that are `done`, or all, and forgets them.
  void finish(const TileTaker& take, const std::function<bool(const Key&)>& done = {});
  Tiles finish();

 private:
  struct Draft {
    Tile tile;
    CellIndex index;
    std::vector<Eigen::Vector3i> voxels;
    std::vector<voxels::Moments> moments;  ///< About each voxel's corner.

    std::optional<Surfel> surfel(std::size_t number) const;
  };

  Draft& draft_of(const Eigen::Vector3i& voxel);
  void add_beam(const Vec3& origin, const Vec3& end);

  std::map<Key, Draft> drafts_;
  std::pair<const Key, Draft>* open_ = nullptr;
};

/// The tiles of all these visits. It holds only those that a view is still to come near.
void survey(std::span<const atlas::Visit> visits, const TileTaker& take);
Tiles survey(std::span<const atlas::Visit> visits);

/// The surfels of a cloud, in its own frame.
std::vector<Surfel> surfels_of(const Cloud& points);

}  // namespace plait::placing
