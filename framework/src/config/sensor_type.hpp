#pragma once

#include <string>

#include "plait/yaml.hpp"

namespace plait {

/// Reads a sensor's type, in lower case. Any name is a type, so one that is a slip away from a built-in type is
/// refused: the sensor would go unused without a word.
std::string sensor_type(const Yaml& value);

}  // namespace plait
