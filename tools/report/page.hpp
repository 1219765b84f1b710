#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

#include "tools/report/table.hpp"

namespace plait::report {

/// Writes one HTML file that needs no other: `scripts` draw `data`, whose text never becomes markup.
void write_page(const std::filesystem::path& file, const nlohmann::json& data,
                const std::vector<std::string_view>& scripts);

/// As `page/types.d.ts` describes it.
void to_json(nlohmann::json& json, const Table& table);

}  // namespace plait::report
