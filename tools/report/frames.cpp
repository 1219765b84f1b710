#include "tools/report/frames.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "plait/error.hpp"
#include "tools/evaluation/number_table.hpp"

namespace plait::report {
namespace {

/// The means of a group of rows, each over the rows that have a value.
class Group {
 public:
  explicit Group(std::size_t columns) : sums_(columns, 0), counts_(columns, 0) {}

  void add(std::size_t column, double value) {
    if (!std::isfinite(value)) return;
    sums_[column] += value;
    ++counts_[column];
  }

  void move_to(std::vector<Column>& columns) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i].values.push_back(counts_[i] > 0 ? sums_[i] / counts_[i] : NAN);
    *this = Group(columns.size());
  }

 private:
  std::vector<double> sums_;
  std::vector<int> counts_;
};

std::size_t count_lines(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::size_t lines = 0;
  for (std::string line; std::getline(stream, line);) ++lines;
  return lines;
}

}  // namespace

std::vector<Column> read_frames(const std::filesystem::path& file, std::size_t most_rows) {
  constexpr std::size_t kStatus = 1;
  std::ifstream stream(file);
  std::string line;
  if (!std::getline(stream, line) || !line.starts_with("time,status")) {
    throw InputError(fmt::format("{}: is missing, or is not as `plait run` writes it.", file.string()));
  }
  std::vector<Column> columns;
  for (const auto name : evaluation::split_cells(line, ',')) columns.push_back({std::string(name), {}});
  const std::size_t width = columns.size();
  columns[kStatus].name = "degraded";
  columns.push_back({"lost", {}});

  const std::size_t group_size = std::max<std::size_t>(1, (count_lines(file) + most_rows - 2) / most_rows);
  Group group(columns.size());
  std::size_t rows = 0;
  while (std::getline(stream, line)) {
    const auto cells = evaluation::split_cells(line, ',');
    if (cells.size() != width) continue;  // The last line of a run that was killed.
    for (std::size_t i = 0; i < width; ++i) group.add(i, evaluation::parse_number(cells[i]).value_or(NAN));
    group.add(kStatus, cells[kStatus] == "degraded" ? 1 : 0);
    group.add(width, cells[kStatus] == "lost" ? 1 : 0);
    if (++rows % group_size == 0) group.move_to(columns);
  }
  if (rows % group_size != 0) group.move_to(columns);
  return columns;
}

}  // namespace plait::report
