#pragma once

#include <filesystem>
#include <set>

namespace plait::bench {

/// The libplait of this process.
std::filesystem::path own_library();

/// The libraries that a loaded plugin links, directly or not, but for libplait and the operating system's.
std::set<std::filesystem::path> libraries_of(const std::filesystem::path& plugin);

}  // namespace plait::bench
