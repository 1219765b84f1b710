#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plait::evaluation {

/// The numbers of a text file, as scripts, spreadsheets and people save them.
struct NumberTable {
  std::vector<std::string> names;  ///< In lower case. Empty unless a line above the numbers names every column.
  std::size_t columns = 0;
  std::vector<double> values;       ///< Row by row, with NaN for a cell that is no number.
  std::vector<std::size_t> lines;   ///< Each row's line in the file, from 1.
  std::vector<std::size_t> breaks;  ///< The rows that follow a comment `# break`.
  bool spaced = false;              ///< Whether spaces separate the cells.

  std::size_t rows() const { return lines.size(); }
  std::span<const double> row(std::size_t index) const { return std::span(values).subspan(index * columns, columns); }
};

/// Cells are separated by commas, semicolons, tabs, bars or spaces, and may be quoted. Comments, empty rows and
/// whatever stands above the first row of numbers are passed over. Throws InputError.
NumberTable read_number_table(const std::filesystem::path& file);

/// The whole of `text` as a number, with a decimal point or comma.
std::optional<double> parse_number(std::string_view text);

/// The cells of a line, without their padding and quotes. A space as `separator` stands for any run of white space.
std::vector<std::string_view> split_cells(std::string_view line, char separator);

}  // namespace plait::evaluation
