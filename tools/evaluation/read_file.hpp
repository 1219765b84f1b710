#pragma once

#include <filesystem>
#include <string>

namespace plait::evaluation {

/// The bytes of a file or pipe of up to 1 GiB. Throws InputError.
std::string read_file(const std::filesystem::path& file);

}  // namespace plait::evaluation
