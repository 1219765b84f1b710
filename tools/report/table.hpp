#pragma once

#include <string>
#include <vector>

namespace plait::report {

/// One table, for a terminal, a page or a paper. The first column holds the rows' names.
struct Table {
  struct Cell {
    std::string text;
    bool best = false;
    bool failed = false;
    std::string link = {};  ///< A path from the page.
  };

  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<Cell>> rows = {};
  std::vector<std::string> notes = {};
  bool has_foot = false;  ///< Whether the last row sums up the others.
};

std::string to_text(const Table& table);
std::string to_markdown(const Table& table);
/// A `table` environment that needs the booktabs and graphicx packages.
std::string to_latex(const Table& table);

/// Three significant digits with no exponent, or a dash for NaN.
std::string figure(double value);

}  // namespace plait::report
