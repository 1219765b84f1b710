#pragma once

#include <filesystem>
#include <set>

#include "plait/rig.hpp"
#include "plait/yaml.hpp"

namespace plait {

/// A rig in which LiDARs and cameras may lack their mountings.
struct PartialRig {
  Rig rig;
  std::set<int> unmounted;  ///< By Sensor::index. Each has the identity.
};

/// As read_rig(), but such a mounting may be absent or `FILL_IN`.
PartialRig read_partial_rig(const Yaml& document, const std::filesystem::path& folder = {});

}  // namespace plait
