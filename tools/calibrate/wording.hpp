// A calibration, as people read it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/calibrate/calibrate.hpp"
#include "tools/report/table.hpp"

namespace plait::calibrate {

/// One sentence on whether it worked.
std::string headline(const Result& result);
/// A row for each quantity and verdict, and as notes, what to do about those that were not found.
report::Table verdict_table(const Result& result);
/// The rig file, with each value's σ and verdict. `inputs` are named in its heading.
std::string rig_file(const Result& result, const std::vector<std::string>& inputs);
/// The page with the table, the convergence, and the points on the images before and after.
void write_report(const std::filesystem::path& file, const std::string& title, const Result& result,
                  const Footage& footage);

}  // namespace plait::calibrate
