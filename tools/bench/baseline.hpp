#pragma once

#include <string>
#include <vector>

#include "tools/bench/record.hpp"

namespace plait::bench {

/// A sentence for each system and recording that has fared worse than in the baseline, by more than the repeats'
/// spread.
std::vector<std::string> regressions(const std::vector<Entry>& baseline, const std::vector<Entry>& now);

}  // namespace plait::bench
