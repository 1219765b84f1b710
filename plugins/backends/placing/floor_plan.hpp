#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "plugins/backends/placing/map.hpp"

namespace plait::placing {

/// Roughly where a cloud is.
struct Hint {
  Vec3 in_cloud = Vec3::Zero();  ///< This point of the cloud
  Vec3 in_map = Vec3::Zero();    ///< is within `radius` of here,
  double heading = 0;            ///< and the cloud is turned by about this much.
  double radius = 0;

  /// `slack` widens the radius.
  bool admits(const Vec2& position, double turn, double slack = 0) const;
  bool admits(const Pose& T_map_cloud) const;
};

/// The angle of the turn about z that is nearest to R.
double heading_of(const Mat3& R);

/// A map's upright surfaces as seen from above, in slabs of a storey or two. It is searched exhaustively, metre by
/// metre and heading by heading, so that a place which looks like the best one is found too.
class FloorPlan {
 public:
  struct Candidate {
    Vec2 position;
    double heading = 0;
    double lowest = 0;  ///< The heights between which the cloud's origin may lie.
    double highest = 0;
    int votes = 0;
  };

  /// Reads each tile once.
  explicit FloorPlan(const Map& map);

  /// The distinct places where a cloud's surfels fit best, best first. Both must have z up.
  std::vector<Candidate> search(const std::vector<Surfel>& surfels, const std::optional<Hint>& hint,
                                std::size_t most) const;

 private:
  class Search;
  /// An upright surfel, to a quarter of a metre from its tile's corner.
  struct Mark {
    std::uint8_t x = 0;
    std::uint8_t y = 0;
    std::uint8_t facing = 0;

    auto operator<=>(const Mark&) const = default;
  };

  std::map<Key, std::vector<Mark>> marks_;  ///< By the tile's x and y, and the layer.
};

}  // namespace plait::placing
