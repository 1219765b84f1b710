#include "tools/bench/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/trials/statistics.hpp"

namespace plait::bench {
namespace {

using report::Table;
using trials::Fate;

/// The foot of a column. It says so when the mean lacks a recording or rests on a marked cell.
class ColumnMean {
 public:
  explicit ColumnMean(bool geometric) : geometric_(geometric) {}

  void add(const Recording& recording, double value, const Table::Cell& cell) {
    if (!recording.in_means) return;
    ++wanted_;
    if (std::isnan(value)) return;
    values_.push_back(value);
    lost_ = lost_ || cell.failed;
  }

  double value() const { return geometric_ ? trials::geometric_mean(values_) : trials::mean(values_); }

  Table::Cell cell() const {
    const bool partial = !values_.empty() && values_.size() < wanted_;
    const std::string share = partial ? fmt::format(" ({} of {})", values_.size(), wanted_) : "";
    return {.text = report::figure(value()) + (lost_ ? "†" : "") + share, .failed = lost_ || partial};
  }

 private:
  bool geometric_;
  std::vector<double> values_;
  std::size_t wanted_ = 0;
  bool lost_ = false;
};

/// `values` are those of the cells after the row's name.
void mark_least(std::vector<Table::Cell>& row, const std::vector<double>& values) {
  std::vector<Table::Cell*> cells(values.size());
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = &row[i + 1];
  trials::mark_best(cells, values);
}

/// The key of a suite that sweeps one key of one pipeline, or else nothing.
std::string lone_key(const Suite& suite) {
  const System& first = suite.systems.front();
  const auto akin = [&](const System& other) {
    return other.family == first.family && other.swept.size() == 1 && other.swept.contains(first.swept.begin()->first);
  };
  return first.swept.size() == 1 && std::ranges::all_of(suite.systems, akin) ? first.swept.begin()->first : "";
}

/// A lone sweep's columns need only their values, and a table of one pipeline does not repeat its name.
void add_headings(const Suite& suite, Table& table) {
  const std::string key = lone_key(suite);
  const auto& family = suite.systems.front().family;
  const bool one_family = std::ranges::count(suite.systems, family, &System::family) == std::ssize(suite.systems);
  if (!key.empty()) table.title += fmt::format(", of {} by {}", family, key);
  for (const System& system : suite.systems) {
    const std::size_t skipped = one_family && !system.swept.empty() ? family.size() + 1 : 0;
    table.header.push_back(key.empty() ? system.name.substr(skipped) : system.swept.at(key));
  }
}

}  // namespace

Matrix::Matrix(const Suite& suite, const std::vector<Cell>& cells, std::filesystem::path out)
    : suite_(&suite), cells_(&cells), out_(std::move(out)) {
  for (const Cell& cell : cells) {
    const Key key{cell.recording, cell.system};
    // A cell leads to its first run, or to the first that went wrong.
    trials::Repeats& repeats = repeats_[key];
    if (cell.repeat == 0 || (!cell.record.result.finished() && repeats.all_finished())) links_[key] = link_to(cell);
    repeats.results.push_back(cell.record.result);
  }
}

const trials::Repeats& Matrix::at(const Recording& recording, const System& system) const {
  return repeats_.at({&recording, &system});
}

double Matrix::value(const Recording& recording, const System& system, const std::string& figure) const {
  const trials::Repeats& repeats = at(recording, system);
  return repeats.all_finished() ? trials::mean(repeats.values(figure)) : NAN;
}

std::vector<Table> Matrix::tables() const {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(*cells_, holds, &Cell::record); };
  const auto has = [&](const char* figure) {
    return any([&](const Record& record) { return !std::isnan(record.result[figure]); });
  };
  const bool unscored =
      any([](const Record& record) { return record.result.finished() && std::isnan(record.result[trials::kError]); });
  const bool shared =
      any([](const Record& record) { return !record.alone && !std::isnan(record.result[trials::kWallTime]); });

  std::vector<Table> tables;
  if (has(trials::kError) || !unscored) {
    add_published(tables.emplace_back(
        table_of(trials::kError, fmt::format("Position RMSE, m (protocol {})", suite_->protocol.name))));
  }
  if (has(trials::kScore)) tables.push_back(table_of(trials::kScore, "Score, of 100"));
  if (unscored) tables.push_back(table_of(trials::kEndToStart, "Distance from end to start, m"));
  for (const auto& [figure, title] : {std::pair{trials::kFrameTime, "Time per frame, ms"},
                                      {trials::kSlowFrameTime, "99th percentile frame, ms"},
                                      {trials::kWallTime, "Whole process, s"}}) {
    if (!has(figure)) continue;
    tables.push_back(table_of(figure, title));
    if (shared) tables.back().notes.emplace_back("Runs shared their machine, so these times are only a guide.");
  }
  if (has(trials::kMemory)) tables.push_back(table_of(trials::kMemory, "Peak memory, MB"));
  return tables;
}

Table Matrix::table_of(const std::string& figure, const std::string& title) const {
  const bool least_is_best = figure != trials::kScore;
  const double sign = least_is_best ? 1 : -1;
  Table table{title, {"Recording"}};
  add_headings(*suite_, table);
  std::vector<ColumnMean> means(suite_->systems.size(), ColumnMean(least_is_best));
  std::set<std::string> notes;
  for (const Recording& recording : suite_->recordings) {
    auto& row = table.rows.emplace_back(1, Table::Cell{recording.name});
    std::vector<double> values;
    for (const System& system : suite_->systems) {
      const trials::Repeats& repeats = at(recording, system);
      row.emplace_back(repeats.cell(figure)).link = links_.at({&recording, &system});
      means[values.size()].add(recording, value(recording, system, figure), row.back());
      values.push_back(sign * value(recording, system, figure));
      if (repeats.any(Fate::kLost)) notes.insert(trials::kLostNote);
      if (!repeats.all_finished()) notes.insert("× No result. A mean that lacks a recording says how many it has.");
    }
    mark_least(row, values);
    if (!recording.in_means) notes.insert(recording.name + " is not in the means.");
  }
  table.has_foot = suite_->recordings.size() > 1;
  if (table.has_foot) {
    auto& row = table.rows.emplace_back(1, Table::Cell{least_is_best ? "Geometric mean" : "Mean"});
    std::vector<double> values;
    for (const ColumnMean& mean : means) {
      row.push_back(mean.cell());
      values.push_back(sign * mean.value());
    }
    mark_least(row, values);
  }
  if (suite_->repeats > 1) notes.insert(fmt::format("Mean ± standard deviation over {} runs.", suite_->repeats));
  table.notes.assign(notes.begin(), notes.end());
  return table;
}

void Matrix::add_published(Table& table) const {
  std::map<std::string, std::vector<std::string>> by_source;
  for (const auto& [name, source, errors] : suite_->published) {
    table.header.push_back(name + " (published)");
    by_source[source].push_back(name);
    ColumnMean mean(true);
    auto row = table.rows.begin();
    for (const Recording& recording : suite_->recordings) {
      const auto found = errors.find(recording.name);
      const double error = found == errors.end() ? NAN : found->second;
      const std::string text = std::isnan(error) ? "× failed" : fmt::format("{:.3f}", error);
      mean.add(recording, error,
               (row++)->emplace_back(Table::Cell{found == errors.end() ? report::figure(NAN) : text}));
    }
    if (row != table.rows.end()) row->push_back(mean.cell());
  }
  for (const auto& [source, names] : by_source) {
    table.notes.push_back(fmt::format("Quoted, not measured here: {}, from {}.", fmt::join(names, ", "), source));
  }
}

Table Matrix::runs() const {
  Table table{"", {"Recording", "Pipeline", "Repeat", "Status", "Error, m", "Per frame, ms", "Memory, MB"}};
  for (const Cell& cell : *cells_) {
    const trials::Result& result = cell.record.result;
    table.rows.push_back({{cell.recording->name},
                          {cell.system->name},
                          {std::to_string(cell.repeat)},
                          {std::string(name_of(result.fate)), false, result.fate != Fate::kOk, link_to(cell)},
                          {report::figure(result[trials::kError])},
                          {report::figure(result[trials::kFrameTime])},
                          {report::figure(result[trials::kMemory])}});
    if (result.detail.empty()) continue;
    table.notes.push_back(
        fmt::format("{} on {}, repeat {}: {}", cell.system->name, cell.recording->name, cell.repeat, result.detail));
  }
  return table;
}

std::string Matrix::link_to(const Cell& cell) const {
  const trials::Trial& trial = cell.job.trial;
  if (cell.record.result.fate == Fate::kPending) return {};
  for (const auto& file : {trial.folder / "report.html", trial.process.log, cell.job.record_file()}) {
    if (std::filesystem::exists(file)) return file.lexically_relative(out_);
  }
  return {};
}

}  // namespace plait::bench
