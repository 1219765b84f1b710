#pragma once

#include <map>
#include <string>
#include <vector>

#include "plait/source.hpp"
#include "tools/rig_check/finding.hpp"

namespace plait::inspect {

/// A recording's topics, rates and gaps from its index; its layouts, units and clocks from each topic's first messages.
std::string describe_recording(Source& source);

struct RigReport {
  std::vector<rig_check::Finding> findings;
  std::map<std::string, std::string> pictures;  ///< PNG files' bytes, by a name made of the sensors' names.
  double seconds_read = 0;

  bool has_faults() const;
};

/// Reads from `start` until every check has its answer, or for `duration`.
RigReport check_rig(Source& source, const Rig& rig, Stamp start, Stamp duration);

}  // namespace plait::inspect
