#pragma once

#include <filesystem>
#include <string>

#include "plugins/backends/placing/map.hpp"

namespace plait::within {

/// Opens an atlas or, by its extension, a point cloud. Only for a cloud is the plugin `reader` loaded, since the
/// libraries that read clouds are large. Throws InputError.
placing::Map open_map(const std::filesystem::path& file, const std::string& reader);

}  // namespace plait::within
