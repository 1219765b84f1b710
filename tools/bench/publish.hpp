#pragma once

#include "tools/bench/plan.hpp"

namespace plait::bench {

std::vector<Entry> entries_of(const std::vector<Cell>& cells);

/// Writes results.csv, .json, .md and .tex, and report.html. Returns the tables for a terminal.
std::string publish(const Suite& suite, const std::vector<Cell>& cells, const std::vector<std::string>& verdict,
                    const std::filesystem::path& out);

}  // namespace plait::bench
