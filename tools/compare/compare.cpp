#include "tools/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "plait/error.hpp"
#include "plait/output.hpp"
#include "plait/rig_file.hpp"
#include "tools/compare/verdict.hpp"
#include "tools/report/report.hpp"
#include "tools/run/draft.hpp"
#include "tools/run/interrupt.hpp"
#include "tools/run/progress_bar.hpp"
#include "tools/trials/trial.hpp"

namespace plait::compare {
namespace {

using trials::Fate;

/// One pipeline with its own settings. Its runs go into numbered folders in `request.out`.
struct Entry {
  std::string name;
  run::Request request;

  std::filesystem::path folder(int repeat) const { return request.out / std::to_string(repeat); }
};

void apply_setting(const std::string& setting, std::vector<Entry>& entries) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(setting.data(), setting.data() + setting.size(), number);
  if (error != std::errc() || *end != ':') {
    for (auto& entry : entries) entry.request.settings.push_back(setting);
    return;
  }
  if (number < 1 || number > entries.size()) {
    throw InputError(fmt::format("--set {}: the pipelines are numbered from 1 to {}", setting, entries.size()));
  }
  entries[number - 1].name += " " + entries[number - 1].request.settings.emplace_back(end + 1);
}

/// Checks every pipeline, so that a fault in the last is found before the first has run.
std::vector<Entry> entries_of(const Request& request) {
  if (request.pipelines.size() < 2) throw InputError("name two or more pipelines, each with --pipeline");
  if (request.repeats < 1 || request.repeats > 1000) throw InputError("--repeats must be from 1 to 1000");
  std::vector<Entry> entries;
  for (const auto& pipeline : request.pipelines) {
    Entry& entry = entries.emplace_back(Entry{std::filesystem::path(pipeline).stem(), request.run});
    entry.request.pipeline = pipeline;
    entry.request.settings.clear();
    entry.request.force = false;
  }
  for (const auto& setting : request.run.settings) apply_setting(setting, entries);

  const std::optional<Rig> rig = request.run.rig.empty() ? std::nullopt : std::optional(load_rig(request.run.rig));
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    load_pipeline(entry->request).outline(rig ? &*rig : nullptr);
    const auto same = [&](const Entry& other) {
      return trials::folder_name(other.name) == trials::folder_name(entry->name);
    };
    while (std::any_of(entries.begin(), entry, same))
      entry->name.insert(0, fmt::format("{}-", entry - entries.begin() + 1));
    entry->request.out = request.run.out / "runs" / trials::folder_name(entry->name);
  }
  return entries;
}

class Contest {
 public:
  explicit Contest(const Request& request) : request_(&request), entries_(entries_of(request)) {
    if (!request.truth.empty()) truth_ = evaluation::read_trajectory(request.truth);
    for (const auto& entry : entries_) contenders_.push_back({entry.name});
  }

  /// The pipelines take turns, so that a machine that slows down treats them alike.
  void run_all() {
    const run::Interrupt interrupt;
    run::ProgressBar bar(request_->run.label);
    for (int repeat = 0; repeat < request_->repeats; ++repeat) {
      for (std::size_t i = 0; i < entries_.size(); ++i) {
        const trials::Result result = run_one(entries_[i], repeat, bar);
        if (run::Interrupt::requested()) throw std::runtime_error("interrupted");
        contenders_[i].repeats.results.push_back(result);
        rows_.push_back({request_->run.recording.filename(), entries_[i].name, repeat, result});
      }
    }
  }

  Comparison conclude() {
    contents_.protocol = request_->protocol;
    contents_.table = table_of(contenders_);
    contents_.verdict = verdict_on(contenders_);
    if (!contents_.truth) add_partings();
    Comparison comparison{fmt::format("{}\n{}\n", to_text(*contents_.table), fmt::join(contents_.verdict, "\n")),
                          request_->run.out / "report.html"};
    write_file(request_->run.out / "results.csv", to_csv(rows_));
    if (contents_.runs.empty()) throw std::runtime_error("no pipeline finished its first run\n" + comparison.text);
    report::write_report(contents_, comparison.report);

    const auto any = [&](const auto& holds) { return std::ranges::any_of(contenders_, holds, &Contender::repeats); };
    if (any([](const trials::Repeats& repeats) { return repeats.any(Fate::kLost); })) comparison.exit_status = 3;
    if (any([](const trials::Repeats& repeats) { return !repeats.all_finished(); })) comparison.exit_status = 1;
    return comparison;
  }

 private:
  /// `share` is of the present run.
  void show(run::ProgressBar& bar, double share) const {
    bar.show((static_cast<double>(rows_.size()) + share) / static_cast<double>(entries_.size()) / request_->repeats);
  }

  trials::Result run_one(const Entry& entry, int repeat, run::ProgressBar& bar) {
    run::Request request = trials::perturbed(entry.request, repeat);
    request.out = entry.folder(repeat);
    if (bar.visible()) request.progress_file = request.out.string() + ".progress";
    auto trial = trials::trial_of(request, request_->program.empty() ? trials::own_program() : request_->program);
    trial.process.meanwhile = [&] {
      if (double share = 0; std::ifstream(request.progress_file) >> share) show(bar, share);
    };
    show(bar, 0);
    trials::Result result = trials::attempt(trial);
    if (bar.visible()) std::filesystem::remove(request.progress_file);
    auto truth = trials::score(result, trial, request, truth_, request_->protocol);
    if (repeat > 0) return result;

    const bool truth_unfit = result.fate == Fate::kUnscored && rows_.empty();
    if (result.fate == Fate::kRefused || truth_unfit)
      throw InputError(fmt::format("{}: {}", entry.name, result.detail));
    if (result.finished()) contents_.runs.push_back({entry.name, trial.folder});
    if (!contents_.truth) contents_.truth = std::move(truth);
    return result;
  }

  void add_partings() {
    std::vector<evaluation::Trajectory> paths;
    for (const auto& [name, folder] : contents_.runs) {
      paths.emplace_back(evaluation::read_trajectory(folder / "trajectory.tum")).name = name;
    }
    std::vector<std::string> sentences = {
        "With no truth, neither can be called the more accurate; --truth FILE gives one."};
    for (std::size_t i = 1; i < paths.size(); ++i) sentences.push_back(parting_of(paths.front(), paths[i]));
    contents_.verdict.insert(contents_.verdict.begin(), sentences.begin(), sentences.end());
  }

  const Request* request_;
  std::vector<Entry> entries_;
  std::optional<evaluation::Trajectory> truth_;
  std::vector<Contender> contenders_;
  std::vector<trials::Row> rows_;
  report::Contents contents_;
};

}  // namespace

Comparison execute(const Request& request) {
  run::Folder folder(request.run.out, request.run.force);
  folder.refuse_to_remove(request.truth);
  run::Draft draft(folder);
  Request drafted = request;
  drafted.run.out = draft.path();
  Contest contest(drafted);
  Comparison comparison;
  try {
    contest.run_all();
    comparison = contest.conclude();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    draft.salvage();
    throw std::runtime_error(fmt::format("{}\nThe runs so far are in {}", error.what(), draft.path().string()));
  }
  draft.publish();
  comparison.report = draft.path() / comparison.report.filename();
  return comparison;
}

}  // namespace plait::compare
