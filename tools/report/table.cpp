#include "tools/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <sstream>

namespace plait::report {
namespace {

using Grid = std::vector<std::vector<std::string>>;

/// The header and then the rows, each cell as `write` gives it.
Grid grid_of(const Table& table, const std::function<std::string(const Table::Cell&)>& write) {
  Grid grid(1);
  for (const auto& name : table.header) grid[0].push_back(write({name}));
  for (const auto& row : table.rows) std::ranges::transform(row, std::back_inserter(grid.emplace_back()), write);
  return grid;
}

std::size_t characters(std::string_view utf8) {
  return static_cast<std::size_t>(std::ranges::count_if(utf8, [](unsigned char c) { return (c & 0xC0) != 0x80; }));
}

/// Each row as a line whose columns line up: the first on the left, the others on the right.
std::vector<std::string> aligned(const Grid& grid, std::string_view separator) {
  std::vector<std::size_t> widths(grid.front().size(), 0);
  for (const auto& row : grid) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), characters(row[i]));
  }
  std::vector<std::string> lines;
  for (const auto& row : grid) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters(row[i]), ' ');
      line += i == 0 ? row[i] + padding : fmt::format("{}{}{}", separator, padding, row[i]);
    }
  }
  return lines;
}

std::string markdown_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|&~$#").find(c) != std::string_view::npos) result += '\\';
    result += c == '\n' ? ' ' : c;
  }
  return result;
}

using Spellings = std::vector<std::pair<std::string, std::string>>;

/// What LaTeX takes for commands, and what it cannot read in text without more packages.
Spellings latex_spellings() {
  Spellings spellings = {{"\\", "\\textbackslash{}"},
                         {"~", "\\textasciitilde{}"},
                         {"^", "\\textasciicircum{}"},
                         {"†", "$^\\dagger$"},
                         {"\n", " "},
                         {"–", "--"}};
  for (const char c : std::string_view("{}&%$#_")) spellings.emplace_back(std::string{c}, std::string{'\\', c});
  for (const char c : std::string_view("[*")) spellings.emplace_back(std::string{c}, std::string{'{', c, '}'});
  for (const char c : std::string_view("<>|")) spellings.emplace_back(std::string{c}, std::string{'$', c, '$'});
  std::istringstream symbols(
      "± pm × times ≤ leq ≥ geq ≈ approx ∞ infty α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta "
      "ι iota κ kappa λ lambda μ mu ν nu ξ xi π pi ρ rho σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega "
      "Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega");
  for (std::string symbol, name; symbols >> symbol >> name;)
    spellings.emplace_back(symbol, fmt::format("$\\{}$", name));
  return spellings;
}

std::string latex_text(std::string_view text) {
  static const Spellings kSpellings = latex_spellings();
  std::string result;
  while (!text.empty()) {
    const auto special =
        std::ranges::find_if(kSpellings, [&](const auto& pair) { return text.starts_with(pair.first); });
    result += special == kSpellings.end() ? text.substr(0, 1) : special->second;
    text.remove_prefix(special == kSpellings.end() ? 1 : special->first.size());
  }
  return result;
}

}  // namespace

std::string to_text(const Table& table) {
  std::string text = table.title.empty() ? "" : table.title + "\n";
  for (const auto& line : aligned(grid_of(table, &Table::Cell::text), "   ")) text += line + "\n";
  for (const auto& note : table.notes) text += note + "\n";
  return text;
}

std::string to_markdown(const Table& table) {
  Grid grid = grid_of(table, [](const auto& cell) {
    return fmt::format("{0}{1}{0}", cell.best ? "**" : "", markdown_text(cell.text));
  });
  grid.insert(grid.begin() + 1, std::vector<std::string>(table.header.size(), "--:"));
  grid[1][0] = ":--";
  std::string text = fmt::format("## {}\n\n", markdown_text(table.title));
  for (const auto& line : aligned(grid, " | ")) text += fmt::format("| {} |\n", line);
  for (const auto& note : table.notes) text += fmt::format("\n{}\n", markdown_text(note));
  return text;
}

std::string to_latex(const Table& table) {
  const auto write = [](const auto& cell) {
    return cell.best ? "\\textbf{" + latex_text(cell.text) + "}" : latex_text(cell.text);
  };
  auto lines = aligned(grid_of(table, write), " & ");
  if (table.has_foot) lines.back().insert(0, "\\midrule\n");
  std::string caption = table.title + ".";
  for (const auto& note : table.notes) caption += " " + note;
  // It is shrunk only if it is wider than the page's column.
  return fmt::format(R"(\begin{{table}}
\centering
\caption{{{}}}
\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
\begin{{tabular}}{{l{}}}
\toprule
{} \\
\midrule
{} \\
\bottomrule
\end{{tabular}}}}
\end{{table}}
)",
                     latex_text(caption), std::string(table.header.size() - 1, 'r'), lines.front(),
                     fmt::join(std::span(lines).subspan(1), " \\\\\n"));
}

std::string figure(double value) {
  if (!std::isfinite(value)) return "–";
  if (value == 0) return "0";
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 6));
}

}  // namespace plait::report
