#include "tools/compare/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/evaluation/matching.hpp"
#include "tools/trials/statistics.hpp"

namespace plait::compare {
namespace {

using report::figure;
using trials::Fate;

struct Measure {
  const char* key;
  const char* noun;
  const char* unit;
  double negligible;  ///< One pair of runs that differ by a smaller share tells nothing.
};

constexpr Measure kErrorMeasure{trials::kError, "error", "m", 0.05};
constexpr Measure kTimeMeasure{trials::kFrameTime, "time per frame", "ms", 0.1};

std::string signed_figure(double value) { return (value > 0 ? "+" : "") + figure(value); }

/// Empty if the two have no pair of runs with this figure.
std::string sentence_on(const Contender& first, const Contender& second, const Measure& measure, double confidence) {
  std::vector<double> a;
  std::vector<double> b;
  for (std::size_t i = 0; i < first.repeats.results.size(); ++i) {
    const double one = first.repeats.results[i][measure.key];
    const double other = second.repeats.results.at(i)[measure.key];
    if (std::isnan(one) || std::isnan(other)) continue;
    // A run that ended early has had less time to go wrong.
    if (std::abs(first.repeats.results[i]["coverage"] - second.repeats.results[i]["coverage"]) > 0.05) continue;
    a.push_back(one);
    b.push_back(other);
  }
  if (a.empty()) return {};
  const trials::Interval difference = trials::paired_difference(a, b, confidence);
  const double low = std::min(trials::mean(a), trials::mean(b));
  const double high = std::max(trials::mean(a), trials::mean(b));
  const auto [better, worse] =
      difference.mean < 0 ? std::pair(second.name, first.name) : std::pair(first.name, second.name);

  const bool clear = a.size() > 1 ? difference.excludes_zero() : low < (1 - measure.negligible) * high;
  std::string text =
      clear
          ? fmt::format("{}{} has {:.{}f}% less {} than {}: {} against {} {}.", a.size() > 1 ? "" : "In this one run, ",
                        better, 100 * (1 - low / high), low < 0.02 * high || low > 0.98 * high ? 1 : 0, measure.noun,
                        worse, figure(low), figure(high), measure.unit)
          : fmt::format("There is no clear difference in {} between {} and {}: {} against {} {}.", measure.noun,
                        first.name, second.name, figure(trials::mean(a)), figure(trials::mean(b)), measure.unit);
  if (a.size() == 1) return text;
  return text + fmt::format(" Over {} paired runs, {} minus {} is {} {} ({:.3g}% interval {} to {}).", a.size(),
                            second.name, first.name, signed_figure(difference.mean), measure.unit, 100 * confidence,
                            signed_figure(difference.low), signed_figure(difference.high));
}

void add_mishaps(const Contender& contender, std::vector<std::string>& sentences) {
  const auto& results = contender.repeats.results;
  const auto failed = [](const trials::Result& result) { return !result.finished(); };
  if (const auto example = std::ranges::find_if(results, failed); example != results.end()) {
    sentences.push_back(fmt::format("{} gave no result in {} of {} runs: {}.", contender.name,
                                    std::ranges::count_if(results, failed), results.size(), example->detail));
  }
  if (const auto example = std::ranges::find(results, Fate::kLost, &trials::Result::fate); example != results.end()) {
    const auto lost = std::ranges::count(results, Fate::kLost, &trials::Result::fate);
    const std::string share = results.size() == 1 ? "" : fmt::format(" in {} of {} runs", lost, results.size());
    sentences.push_back(fmt::format("{} {}{}.", contender.name, example->detail, share));
  }
}

}  // namespace

report::Table table_of(std::span<const Contender> contenders) {
  const bool scored =
      std::ranges::any_of(contenders, [](const auto& one) { return !one.repeats.values(trials::kError).empty(); });
  const std::vector<std::string> keys = {scored ? trials::kError : trials::kEndToStart, trials::kFrameTime,
                                         trials::kSlowFrameTime, trials::kMemory, trials::kLostFrames};
  report::Table table{
      "",
      {"Pipeline", scored ? "Error, m" : "End to start, m", "Per frame, ms", "p99, ms", "Memory, MB", "Frames lost"}};
  for (const auto& [name, repeats] : contenders) {
    auto& row = table.rows.emplace_back(1, report::Table::Cell{name});
    for (const auto& key : keys) row.push_back(repeats.cell(key));
    const auto lost = repeats.values(trials::kLostFrames);
    if (!lost.empty()) row.back().text = fmt::format("{:g}", std::ceil(10 * trials::mean(lost)) / 10);
    if (repeats.any(Fate::kLost)) table.notes = {trials::kLostNote};
  }
  if (const std::size_t runs = contenders.front().repeats.results.size(); runs > 1) {
    table.notes.push_back(fmt::format("Mean ± standard deviation over {} runs.", runs));
  }
  return table;
}

std::vector<std::string> verdict_on(std::span<const Contender> contenders) {
  // Bonferroni: the chance of any false claim about one measure stays at 5%, however many pipelines there are.
  const double confidence = 1 - 0.05 / static_cast<double>(contenders.size() - 1);
  std::vector<std::string> sentences;
  for (const Measure& measure : {kErrorMeasure, kTimeMeasure}) {
    for (const auto& other : contenders.subspan(1))
      sentences.push_back(sentence_on(contenders.front(), other, measure, confidence));
  }
  std::erase(sentences, "");
  for (const auto& contender : contenders) add_mishaps(contender, sentences);
  if (contenders.front().repeats.results.size() == 1) {
    sentences.emplace_back("One run can be luck: --repeats 5 perturbs the runs, and gives a confidence interval.");
  }
  return sentences;
}

std::string parting_of(const evaluation::Trajectory& first, const evaluation::Trajectory& second) {
  constexpr double kTogether = 0.05;
  const auto pairs = evaluation::part_from(first, second).pairs;
  if (pairs.empty()) return fmt::format("{} and {} have no time in common.", first.name, second.name);
  const auto time = [&](const evaluation::Match& pair) { return to_seconds(pair.stamp - first.poses.front().stamp); };
  const auto& farthest = *std::ranges::max_element(pairs, {}, &evaluation::Match::error);
  const auto parting = std::ranges::find_if(pairs, [](const auto& pair) { return pair.error() > kTogether; });
  if (parting == pairs.end()) {
    return fmt::format("{} and {} stay within {} m of each other.", first.name, second.name, figure(farthest.error()));
  }
  return fmt::format("{} and {} part by {:g} m at {:.1f} s, and are farthest apart, {} m, at {:.1f} s.", first.name,
                     second.name, kTogether, time(*parting), figure(farthest.error()), time(farthest));
}

}  // namespace plait::compare
