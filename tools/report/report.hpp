#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/evaluation/protocol.hpp"
#include "tools/evaluation/trajectory.hpp"
#include "tools/report/table.hpp"

namespace plait::report {

/// A folder that `plait run` has filled.
struct Run {
  std::string name;
  std::filesystem::path folder;
};

/// What a report on one recording shows.
struct Contents {
  std::vector<Run> runs;
  std::optional<evaluation::Trajectory> truth = {};
  evaluation::Protocol protocol = {};
  std::vector<std::string> verdict = {};  ///< A sentence or two each.
  std::optional<Table> table = {};        ///< Without one, the first run's main figures stand at the top.
};

/// One HTML file that works offline. Its size does not grow with the recording's length.
void write_report(const Contents& contents, const std::filesystem::path& file);

/// Writes a run's `report.html`, with the error if its folder holds `truth.tum`.
void write_run_report(const std::filesystem::path& folder);

}  // namespace plait::report
