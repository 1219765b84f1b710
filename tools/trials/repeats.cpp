#include "tools/trials/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/trials/statistics.hpp"

namespace plait::trials {

std::vector<double> Repeats::values(const std::string& figure) const {
  std::vector<double> found;
  for (const auto& result : results) {
    if (!std::isnan(result[figure])) found.push_back(result[figure]);
  }
  return found;
}

bool Repeats::any(Fate fate) const { return std::ranges::count(results, fate, &Result::fate) > 0; }

bool Repeats::all_finished() const { return std::ranges::all_of(results, &Result::finished); }

report::Table::Cell Repeats::cell(const std::string& figure) const {
  const auto found = values(figure);
  const auto failure = std::ranges::find_if_not(results, &Result::finished);
  if (found.empty() && failure != results.end())
    return {.text = fmt::format("× {}", name_of(failure->fate)), .failed = true};

  report::Table::Cell cell{.text = report::figure(mean(found)), .failed = any(Fate::kLost) || !all_finished()};
  if (found.size() > 1) {
    const std::size_t point = cell.text.find('.');
    cell.text += fmt::format(" ± {:.{}f}", standard_deviation(found),
                             point == std::string::npos ? 0 : cell.text.size() - point - 1);
  }
  if (any(Fate::kLost)) cell.text += "†";
  if (failure != results.end()) {
    cell.text += fmt::format(" ({} of {}; {})", found.size(), results.size(), name_of(failure->fate));
  }
  return cell;
}

void mark_best(const std::vector<report::Table::Cell*>& cells, const std::vector<double>& values) {
  double least = INFINITY;
  for (std::size_t i = 0; i < cells.size(); ++i) least = cells[i]->failed ? least : std::fmin(least, values[i]);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i]->best = std::isfinite(least) && !cells[i]->failed && report::figure(values[i]) == report::figure(least);
  }
  if (!std::ranges::all_of(cells, &report::Table::Cell::best)) return;
  for (auto* cell : cells) cell->best = false;
}

}  // namespace plait::trials
