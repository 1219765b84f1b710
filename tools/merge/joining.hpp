#pragma once

#include <vector>

#include "plugins/backends/placing/locator.hpp"

namespace plait::merge {

/// Moves a visit into a map's frame, and bends it to fit where they overlap, if the verdict is kUnique.
placing::Placement::Verdict place(atlas::Visit& visit, placing::Map& map);

/// Adjusts the views of placed visits together, and takes their trajectories along. The first keeps its frame.
void adjust(std::vector<atlas::Visit>& visits);

}  // namespace plait::merge
