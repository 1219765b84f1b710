#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace plait::report {

struct Column {
  std::string name;
  std::vector<double> values;  ///< NaN where there is none.
};

/// The columns of a run's frames.csv, as means over groups of frames so that at most `most_rows` remain. `status`
/// becomes the columns `degraded` and `lost`: the share of each group's frames that were so.
std::vector<Column> read_frames(const std::filesystem::path& file, std::size_t most_rows);

}  // namespace plait::report
