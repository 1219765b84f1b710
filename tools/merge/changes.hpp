#pragma once

#include <vector>

#include "plugins/backends/atlas_format/contents.hpp"

namespace plait::merge {

/// The visits' views, without the points that another visit saw through and no other saw too.
std::vector<atlas::Visit> without_changes(const std::vector<atlas::Visit>& visits);

}  // namespace plait::merge
