#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "plugins/sources/containers/container.hpp"

namespace plait::sources {

/// The files of the recording at `path`: itself, or those of a folder. Throws InputError.
std::vector<std::filesystem::path> parts_of(const std::filesystem::path& path);

/// Opens one file by its first bytes, whatever its name. Throws Damage.
std::unique_ptr<Container> open_part(const std::filesystem::path& path);

}  // namespace plait::sources
