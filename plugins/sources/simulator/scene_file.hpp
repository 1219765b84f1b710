#pragma once

#include "plait/testkit/scenario.hpp"
#include "plait/yaml.hpp"

namespace plait::simulator {

/// The scenario of a scene file. Throws InputError.
testkit::Scenario read_scenario(const Yaml& document);

}  // namespace plait::simulator
