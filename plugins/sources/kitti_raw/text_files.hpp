#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plait/time.hpp"

namespace plait::kitti_raw {

/// These throw an InputError that names the file.
std::vector<std::string> read_lines(const std::filesystem::path& file);
/// A line's time as UTC, or nothing for an empty line, which stands for a lost frame.
std::vector<std::optional<Stamp>> read_times(const std::filesystem::path& file);
/// The `count` numbers on the line that starts with `key` and a colon.
std::vector<double> read_entry(const std::filesystem::path& file, const std::string& key, std::size_t count);

/// The numbers at the start of a text.
std::vector<double> numbers_in(const std::string& text);

}  // namespace plait::kitti_raw
