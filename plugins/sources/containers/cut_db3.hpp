#pragma once

#include <map>

#include "plugins/sources/containers/container.hpp"

namespace plait::sources {

inline constexpr const char* kCutDb3Note = "it was cut short or is damaged, so it is read up to its last whole message";

/// Whether an SQLite file is shorter than its header says.
bool lacks_pages(const std::filesystem::path& path);

/// Reads the messages of such a file. `topics` is its table of that name, by `id`.
std::unique_ptr<Container> open_cut_db3(const std::filesystem::path& path,
                                        const std::map<std::int64_t, Channel>& topics);

}  // namespace plait::sources
