#pragma once

#include "plait/yaml.hpp"
#include "tools/bench/suite.hpp"

namespace plait::bench {

/// Fills the suite's recordings from its keys `scenes`, `recordings` and `sequences`, and from the folder `data`.
void add_recordings(const Yaml& document, const std::filesystem::path& data, Suite& suite);

/// A shipped config by its bare name, or else a file from `folder`. A fault names the value's line.
std::string config_at(const Yaml& value, const std::vector<std::string>& kinds, const std::filesystem::path& folder);

}  // namespace plait::bench
