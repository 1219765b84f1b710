#include "tools/bench/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "tools/trials/statistics.hpp"

namespace plait::bench {
namespace {

using report::Table;
using trials::Fate;

constexpr double kConfidence = 0.95;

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

  const std::vector<double>& values() const { return values_; }

  Table::Cell cell() const {
    return cell(report::figure(geometric_ ? trials::geometric_mean(values_) : trials::mean(values_)));
  }
  /// With another summary of the values than their mean.
  Table::Cell cell(const std::string& text) const {
    const bool partial = values_.size() < wanted_ && !values_.empty();
    const std::string share = partial ? fmt::format(" ({} of {})", values_.size(), wanted_) : "";
    return {.text = text + (lost_ ? "†" : "") + share, .failed = lost_ || partial};
  }

 private:
  bool geometric_;
  std::vector<double> values_;
  std::size_t wanted_ = 0;
  bool lost_ = false;
};

/// Whether the first of each pair is the better, by more than luck. One pair has no spread, and must differ by 5%.
bool wins(const std::vector<double>& own, const std::vector<double>& other, bool least_is_best) {
  if (own.size() == 1) return least_is_best ? own[0] < 0.95 * other[0] : 0.95 * own[0] > other[0];
  return least_is_best ? trials::paired_ratio(own, other, kConfidence).low > 1
                       : trials::paired_difference(own, other, kConfidence).high < 0;
}

/// Marks the cell that beats each of the others, if one does. It has to pass every test, so their number needs no
/// correction. A marked or empty cell neither wins nor stands in the way. Indices start after the row's name.
void mark_winner(std::vector<Table::Cell>& row, const std::vector<double>& values,
                 const std::function<bool(std::size_t, std::size_t)>& beats) {
  std::vector<std::size_t> rivals;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!row[i + 1].failed && !std::isnan(values[i])) rivals.push_back(i);
  }
  if (rivals.size() < 2 && std::ranges::none_of(row, &Table::Cell::failed)) return;
  for (const std::size_t one : rivals) {
    row[one + 1].best =
        std::ranges::all_of(rivals, [&](std::size_t other) { return other == one || beats(one, other); });
  }
}

std::string text_of(const trials::Interval& ratio) {
  if (std::isnan(ratio.low)) return report::figure(ratio.mean);
  // Two recordings that disagree give an interval of many powers of ten.
  const auto bound = [](double value) {
    return value < 1e-4 || value > 1e4 ? fmt::format("{:.0e}", value) : report::figure(value);
  };
  return fmt::format("{} [{}, {}]", report::figure(ratio.mean), bound(ratio.low), bound(ratio.high));
}

/// The key of a suite that sweeps one key of one pipeline, or else nothing.
std::string lone_key(const Suite& suite) {
  const System& first = suite.systems.front();
  const auto akin = [&](const System& other) {
    return other.family == first.family && other.swept.size() == 1 && other.swept.contains(first.swept.begin()->first);
  };
  return first.swept.size() == 1 && std::ranges::all_of(suite.systems, akin) ? first.swept.begin()->first : "";
}

/// As in `sa-livo, voxel size 1`. A key keeps its node only where two would read the same.
std::string heading_of(const System& system, bool with_family) {
  if (system.swept.empty()) return system.name;
  const auto parameter = [](const auto& setting) { return setting.first.substr(setting.first.rfind('.') + 1); };
  std::vector<std::string> parts(with_family ? 1 : 0, system.family);
  for (const auto& setting : system.swept) {
    const bool needs_node = std::ranges::count(system.swept, parameter(setting), parameter) > 1 ||
                            parameter(setting) == "enabled" || parameter(setting) == "plugin";
    std::string words = needs_node ? setting.first : parameter(setting);
    std::ranges::replace_if(
        words, [](char c) { return c == '_' || c == '.'; }, ' ');
    parts.push_back(words + " " + setting.second);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// A lone sweep's columns need only their values, and a table of one pipeline does not repeat its name.
Table headed_table(const Suite& suite, const std::string& title) {
  Table table{title, {"Recording"}};
  const std::string key = lone_key(suite);
  const auto& family = suite.systems.front().family;
  const bool one_family = std::ranges::count(suite.systems, family, &System::family) == std::ssize(suite.systems);
  if (one_family && !suite.systems.front().swept.empty()) table.title += ", of " + family;
  if (!key.empty()) table.title += " by " + key;
  for (const System& system : suite.systems) {
    table.header.push_back(key.empty() ? heading_of(system, !one_family) : system.swept.at(key));
  }
  return table;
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

std::vector<Labelled> Matrix::tables() const {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(*cells_, holds, &Cell::record); };
  const auto has = [&](const char* figure) {
    return any([&](const Record& record) { return !std::isnan(record.result[figure]); });
  };
  const bool unscored =
      any([](const Record& record) { return record.result.finished() && std::isnan(record.result[trials::kError]); });
  const bool shared =
      any([](const Record& record) { return !record.alone && !std::isnan(record.result[trials::kWallTime]); });

  std::vector<Labelled> tables;
  const auto add = [&](const char* label, Table table, bool timed = false) {
    if (timed && shared) table.notes.emplace_back("Runs shared their machine, so these times are only a guide.");
    tables.push_back({label, std::move(table)});
  };
  const bool testable = suite_->systems.size() > 1 && (suite_->repeats > 1 || suite_->recordings.size() > 1);
  if (has(trials::kError) || !unscored) {
    add("error", table_of(trials::kError, fmt::format("Position RMSE, m (protocol {})", suite_->protocol.name)));
    add_published(tables.back().table);
  }
  if (has(trials::kError) && testable) add("error-ratio", ratios_of(trials::kError, "Position RMSE"));
  if (has(trials::kScore)) add("score", table_of(trials::kScore, "Score, out of 100"));
  if (unscored) add("end-to-start", table_of(trials::kEndToStart, "Distance from end to start, m"));
  if (has(trials::kFrameTime)) add("time", table_of(trials::kFrameTime, "Time per frame, ms"), true);
  if (has(trials::kFrameTime) && testable) add("time-ratio", ratios_of(trials::kFrameTime, "Time per frame"), true);
  if (has(trials::kSlowFrameTime)) {
    add("time-p99", table_of(trials::kSlowFrameTime, "99th percentile of the time per frame, ms"), true);
  }
  if (has(trials::kWallTime)) add("wall-time", table_of(trials::kWallTime, "Wall time of the whole run, s"), true);
  if (has(trials::kMemory)) add("memory", table_of(trials::kMemory, "Peak memory, MB"));
  return tables;
}

Table Matrix::table_of(const std::string& figure, const std::string& title) const {
  const bool least_is_best = figure != trials::kScore;
  const std::vector<System>& systems = suite_->systems;
  Table table = headed_table(*suite_, title);
  std::vector<ColumnMean> means(systems.size(), ColumnMean(least_is_best));
  for (const Recording& recording : suite_->recordings) {
    auto& row = table.rows.emplace_back(1, Table::Cell{recording.name});
    std::vector<double> values;
    for (const System& system : systems) {
      row.emplace_back(at(recording, system).cell(figure)).link = links_.at({&recording, &system});
      means[values.size()].add(recording, value(recording, system, figure), row.back());
      values.push_back(value(recording, system, figure));
    }
    mark_winner(row, values, [&](std::size_t one, std::size_t other) {
      const trials::Pairs pairs(at(recording, systems[one]), at(recording, systems[other]), figure);
      return wins(pairs.first, pairs.second, least_is_best);
    });
  }
  table.has_foot = suite_->recordings.size() > 1;
  if (table.has_foot) {
    auto& row = table.rows.emplace_back(1, Table::Cell{least_is_best ? "Geometric mean" : "Mean"});
    std::vector<double> values;
    for (const ColumnMean& mean : means) {
      row.push_back(mean.cell());
      values.push_back(trials::mean(mean.values()));
    }
    mark_winner(row, values, [&](std::size_t one, std::size_t other) {
      return wins(means[one].values(), means[other].values(), least_is_best);
    });
  }
  if (suite_->repeats > 1) table.notes.push_back(trials::repeats_note(static_cast<std::size_t>(suite_->repeats)));
  add_notes(table);
  return table;
}

Table Matrix::ratios_of(const std::string& figure, const std::string& name) const {
  const System& first = suite_->systems.front();
  const auto others = std::span(suite_->systems).subspan(1);
  const double confidence = trials::confidence_for(others.size());
  Table table = headed_table(*suite_, fmt::format("{} as a multiple of that of {}", name, heading_of(first, true)));
  table.header.erase(table.header.begin() + 1);
  std::vector<ColumnMean> means(others.size(), ColumnMean(true));
  for (const Recording& recording : suite_->recordings) {
    auto& row = table.rows.emplace_back(1, Table::Cell{recording.name});
    const trials::Repeats& base = at(recording, first);
    for (const System& system : others) {
      const trials::Repeats& own = at(recording, system);
      trials::Interval ratio{NAN, NAN, NAN, NAN};
      // The repeats that failed may be just those that would have done badly.
      if (const trials::Pairs pairs(base, own, figure); base.all_finished() && own.all_finished()) {
        ratio = trials::paired_ratio(pairs.first, pairs.second, confidence);
      }
      const bool lost = base.any(Fate::kLost) || own.any(Fate::kLost);
      row.push_back({.text = text_of(ratio) + (lost ? "†" : ""), .failed = lost});
      means[row.size() - 2].add(recording, ratio.mean, row.back());
    }
  }
  table.notes = {fmt::format("Geometric means of paired ratios, with Student's {:.3g}% intervals.", 100 * confidence)};
  table.has_foot = suite_->recordings.size() > 1;
  if (table.has_foot) {
    auto& row = table.rows.emplace_back(1, Table::Cell{"Across recordings"});
    for (const ColumnMean& mean : means) {
      const auto ratio = trials::paired_ratio(std::vector(mean.values().size(), 1.0), mean.values(), confidence);
      const double p = std::min(ratio.p * static_cast<double>(others.size()), 1.0);
      const std::string test = p < 0.001 ? ", p < 0.001" : fmt::format(", p = {:.3f}", p);
      row.push_back(mean.cell(text_of(ratio) + (std::isnan(p) ? "" : test)));
    }
    table.notes.emplace_back("The last row takes each recording as one sample, and p is from its two-sided t-test.");
  }
  if (others.size() > 1) table.notes.push_back(fmt::format("Bonferroni-corrected for {} comparisons.", others.size()));
  add_notes(table);
  return table;
}

void Matrix::add_notes(Table& table) const {
  const auto any_cell = [&](const auto& holds) {
    return std::ranges::any_of(table.rows, [&](const auto& row) { return std::ranges::any_of(row, holds); });
  };
  const auto any_run = [&](const auto& holds) { return std::ranges::any_of(*cells_, holds); };
  if (suite_->repeats > 1 && any_run([](const Cell& cell) { return cell.system->pipeline.empty(); })) {
    table.notes.emplace_back("Systems other than Plait start late and drop points only if their commands do so.");
  }
  if (any_cell(&Table::Cell::best)) {
    table.notes.push_back(
        fmt::format("{} better than each of the others{}{}.", kBoldNote,
                    suite_->repeats > 1 ? " in a paired t-test at 95%" : " by 5% or more, in one run",
                    table.has_foot ? "; for a mean, in a paired t-test at 95% across recordings" : ""));
  }
  if (any_run([](const Cell& cell) { return cell.record.result.fate == Fate::kLost; })) {
    table.notes.emplace_back(trials::kLostNote);
  }
  if (any_run([](const Cell& cell) { return !cell.record.result.finished(); })) {
    table.notes.emplace_back("× No result. A mean that lacks a recording says how many it has.");
  }
  for (const Recording& recording : suite_->recordings) {
    if (!recording.in_means) table.notes.push_back(recording.name + " is not in the means.");
  }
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
