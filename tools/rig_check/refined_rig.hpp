#pragma once

#include <string>

#include "plait/rig.hpp"

namespace plait::rig_check {

/// A run's `refined_rig.yaml`. Its heading says that it is no calibration, and how far each mounting moved.
std::string refined_rig_to_yaml(const Rig& given, const Rig& refined);

}  // namespace plait::rig_check
