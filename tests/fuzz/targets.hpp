#pragma once

#include <map>
#include <string>
#include <string_view>

namespace plait::fuzz {

/// Gives any bytes to a parser, and returns whether it accepted them. Refusing them is no failure; all else is.
using Target = bool (*)(std::string_view input);

/// By the name of their folder in `inputs`.
const std::map<std::string, Target>& targets();

}  // namespace plait::fuzz
