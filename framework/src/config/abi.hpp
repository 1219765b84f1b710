#pragma once

#include <filesystem>

#include "plait/plugin.hpp"

namespace plait {

/// Refuses a file that would end the process if it were loaded: one that is cut short, or needs a sanitizer's runtime.
void check_library(const std::filesystem::path& file);

/// Refuses a plugin that was compiled otherwise than the host, naming both sides.
void check_abi(const std::filesystem::path& file, const Abi& plugin);

}  // namespace plait
