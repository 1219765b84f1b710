#include "tools/merge/changes.hpp"

#include <algorithm>

#include "plugins/backends/placing/surveyor.hpp"

namespace plait::merge {
namespace {

using placing::Finding;
using placing::Map;

/// A beam may cross a voxel and miss what is in it, but none gets behind a wall or under a floor.
bool is_seen_through(Map& map, const Vec3& point) {
  for (const double step : {-atlas::kVoxelEdge, atlas::kVoxelEdge}) {
    if (!map.crossed(point + step * Vec3::UnitX()) || !map.crossed(point + step * Vec3::UnitY())) return false;
    const Vec3 next = point + step * Vec3::UnitZ();
    if (!map.crossed(next) && !map.in_voxel(next) && !map.in_voxel(point)) return false;
  }
  return true;
}

bool has_gone(std::vector<Map>& maps, std::size_t own, const Vec3& point) {
  bool gone = false;
  for (std::size_t other = 0; other < maps.size(); ++other) {
    if (other == own) continue;
    const Finding finding = maps[other].judge(point);
    if (is_on_surface(finding)) return false;
    gone = gone || (finding == Finding::kContradicted && is_seen_through(maps[other], point));
  }
  return gone;
}

}  // namespace

std::vector<atlas::Visit> without_changes(const std::vector<atlas::Visit>& visits) {
  std::vector<Map> maps;
  maps.reserve(visits.size());
  for (const atlas::Visit& visit : visits) maps.emplace_back(placing::survey({&visit, 1}));
  std::vector<atlas::Visit> lasting(visits.size());
  for (std::size_t own = 0; own < visits.size(); ++own) {
    for (const atlas::View& view : visits[own].views) {
      atlas::Cloud points = view.points.unpack();
      std::erase_if(points, [&](const auto& point) {
        return has_gone(maps, own, view.T_map_view * point.template cast<double>());
      });
      lasting[own].views.push_back({view.stamp, view.T_map_view, atlas::PackedCloud(points)});
    }
  }
  return lasting;
}

}  // namespace plait::merge
