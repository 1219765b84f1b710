#pragma once

#include <filesystem>
#include <string>

#include "plait/declaration.hpp"
#include "plait/yaml.hpp"

namespace plait {

/// Sets the parameter that `value.key()` names, after checking its type, range and choices. A path is taken from
/// `folder`. `owner` is for messages, as in "plugin voxel_planes".
void set_parameter(const Declaration& declaration, const Yaml& value, const std::string& owner,
                   const std::filesystem::path& folder = {});

/// The parameter's present value, as YAML that reads back the same.
std::string parameter_value(const Parameter& parameter);

}  // namespace plait
