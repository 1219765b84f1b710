#pragma once

#include <optional>
#include <string_view>

#include "plugins/backends/placing/fit.hpp"
#include "plugins/backends/placing/floor_plan.hpp"

namespace plait::placing {

struct Placement {
  enum class Verdict { kUnique, kLookAlike, kNoMatch };

  Verdict verdict = Verdict::kNoMatch;
  // Of the best place, whatever the verdict.
  Pose T_map_cloud;
  double support = 0;
  double conflict = 0;
  double lead = 0;  ///< Over its closest rival; see lead_over().
  int detail = 0;   ///< The confirmed surfels that are on none of the three largest walls.
};
std::string_view to_string(Placement::Verdict verdict);

/// How well the map tells two places for one cloud apart: the points that it confirms at the first and contradicts at
/// the rival, less twice those for which it is the other way round, as a share of those on no floor or ceiling. What
/// lies where the map has never looked does not speak against a rival.
double lead_over(const Evidence& first, const Evidence& rival);

/// Finds a cloud in a map with no guess. It names a place only if the map rules out all others.
class Locator {
 public:
  explicit Locator(Map& map) : map_(&map), plan_(map) {}

  /// The cloud has z up, and its origin near where it was seen from. A hint leaves only the places that it admits.
  Placement locate(const Cloud& cloud, const std::optional<Hint>& hint = std::nullopt);

 private:
  Map* map_;
  FloorPlan plan_;
};

}  // namespace plait::placing
