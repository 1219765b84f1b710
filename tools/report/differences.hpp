#pragma once

#include <vector>

#include "tools/report/report.hpp"

namespace plait::report {

/// A row for each setting, as in `fusion.plugin`, on which the runs' resolved pipelines differ.
Table differences(const std::vector<Run>& runs);

}  // namespace plait::report
