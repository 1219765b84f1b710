#include "tools/bench/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "plait/error.hpp"
#include "plait/output.hpp"
#include "plait/parallel.hpp"
#include "plait/pipeline.hpp"
#include "tools/bench/baseline.hpp"
#include "tools/bench/executors.hpp"
#include "tools/bench/publish.hpp"
#include "tools/report/report.hpp"
#include "tools/run/disk.hpp"
#include "tools/run/interrupt.hpp"

namespace plait::bench {
namespace {

namespace fs = std::filesystem;
using trials::Fate;

/// Nothing if it has none, or if only another system can read it.
std::optional<evaluation::Trajectory> truth_in(const Recording& recording) {
  try {
    evaluation::Trajectory truth{open_source(recording.path)->truth(), recording.path.string()};
    return truth.poses.empty() ? std::nullopt : std::optional(std::move(truth));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

constexpr const char* kMarker = ".plait-bench";

Suite checked_suite(const Request& request) {
  if (request.executor != "local" && request.executor != "slurm") throw InputError("--executor is `local` or `slurm`");
  if (request.jobs < 0 || request.jobs > 1024) throw InputError("--jobs must be from 1 to 1024");
  if (request.repeats < 0 || request.repeats > 1000) throw InputError("--repeats must be from 1 to 1000");
  Suite suite = load_suite(request.suite, request.data);
  if (request.repeats > 0) suite.repeats = request.repeats;
  check(suite);
  return suite;
}

/// Those of the baseline's runs whose system and recording the suite has.
std::vector<Entry> load_baseline(const fs::path& folder, const Suite& suite) {
  if (folder.empty()) return {};
  std::vector<Entry> entries = load_entries(folder / "results.json");
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.record.result.fate == Fate::kPending ||
           std::ranges::count(suite.systems, entry.system, &System::name) == 0 ||
           std::ranges::count(suite.recordings, entry.recording, &Recording::name) == 0;
  });
  if (entries.empty())
    throw InputError(
        fmt::format("the baseline {} has no run of this suite's pipelines and recordings", folder.string()));
  return entries;
}

fs::path claim_folder(const fs::path& out) {
  std::error_code error;
  fs::create_directories(out, error);
  if (error) run::fail_to_write("to the folder " + out.string(), error);
  if (!fs::is_empty(out) && !fs::exists(out / kMarker)) {
    throw InputError(out.string() + " holds something other than a benchmark; choose a new or empty folder");
  }
  write_file(out / kMarker, "");
  return fs::canonical(out);
}

class Benchmark {
 public:
  explicit Benchmark(const Request& request)
      : request_(&request),
        suite_(checked_suite(request)),
        baseline_(load_baseline(request.baseline, suite_)),
        out_(claim_folder(request.out)),
        lock_(out_ / run::kFolderLock, run::FileLock::kRefuse),
        program_(request.program.empty() ? trials::own_program() : request.program) {
    for (const auto& note : suite_.notes) tell(note);
    tell("Looking for changes in the recordings, pipelines and plugins");
    const bool alone = request.executor == "slurm" ? suite_.timing : at_once() == 1;
    cells_ = plan(suite_, out_, program_, alone && suite_.timing);
  }

  std::size_t run_what_changed() {
    std::vector<Cell*> due;
    std::vector<Job> jobs;
    for (Cell& cell : cells_) {
      if (is_current(cell.record, cell.job) && (!request_->retry || cell.record.attempt.finished())) continue;
      fs::remove(cell.job.record_file());
      cell.record = {};
      if (cell.job.trial.process.command.empty()) {  // A ready trajectory needs no executor.
        perform(cell.job);
        collect(cell);
        continue;
      }
      due.push_back(&cell);
      jobs.push_back(cell.job);
    }
    tell(fmt::format("{} of {} runs to do", jobs.size(), cells_.size()));
    std::size_t done = 0;
    const auto ended = [&](std::size_t i) {
      if (collect(*due[i])) tell(fmt::format("[{}/{}] {}", ++done, jobs.size(), describe(*due[i])));
    };
    if (request_->executor == "local") run_locally(jobs, at_once(), ended);
    if (request_->executor == "slurm" && !jobs.empty())
      run_on_slurm(jobs, {out_ / "slurm", program_, suite_.threads, request_->slurm_options}, ended);
    return done;
  }

  /// After the runs, so that it disturbs no timing.
  void score_what_changed() {
    const Recording* recording = nullptr;
    const Recording* asked = nullptr;
    std::optional<evaluation::Trajectory> truth;
    for (Cell& cell : cells_) {
      if (cell.record.attempt.fate == Fate::kPending || cell.record.scoring == cell.scoring) continue;
      if (std::exchange(recording, cell.recording) != cell.recording) {
        truth = recording->truth.empty() ? std::nullopt : std::optional(evaluation::read_trajectory(recording->truth));
      }
      // Plait's runs write the recording's own truth. Another system's do not.
      if (!truth && !cell.job.trial.is_plait && std::exchange(asked, recording) != recording)
        truth = truth_in(*recording);
      score(cell, truth);
    }
  }

  void conclude(Outcome& outcome) const {
    std::vector<std::string> verdict = regressions(baseline_, entries_of(cells_));
    outcome.regressed = !verdict.empty();
    if (outcome.interrupted)
      verdict.insert(verdict.begin(), "Interrupted: give the same command again to do the remaining runs.");
    if (verdict.empty() && !baseline_.empty())
      verdict.push_back(fmt::format("No regression from {}.", request_->baseline.string()));
    const auto marked = std::ranges::count_if(cells_, [](const Cell& cell) {
      return cell.record.result.fate != Fate::kOk && cell.record.result.fate != Fate::kPending;
    });
    if (marked > 0)
      verdict.push_back(
          fmt::format("{} of {} runs lost track or gave no result; results.csv says why.", marked, cells_.size()));
    verdict.insert(verdict.end(), suite_.notes.begin(), suite_.notes.end());
    outcome.text = publish(suite_, cells_, verdict, out_);
    for (const auto& sentence : verdict) outcome.text += sentence + "\n";
  }

 private:
  void tell(const std::string& line) const {
    if (request_->progress) request_->progress(line);
  }

  int at_once() const {
    if (request_->jobs > 0) return request_->jobs;
    return suite_.timing ? 1 : std::max(1, thread_limit() / suite_.threads);
  }

  /// False if the run was interrupted. One that vanished is marked, but not kept: it is tried again the next time.
  bool collect(Cell& cell) const {
    cell.record = load_record(cell.job.record_file());
    if (cell.record.attempt.fate != Fate::kPending) return true;
    if (run::Interrupt::requested()) return false;
    cell.record.result = {Fate::kCrashed,
                          "its task ended without a result; see the logs in " + (out_ / "slurm").string()};
    return true;
  }

  static std::string describe(const Cell& cell) {
    const trials::Result& result =
        cell.record.attempt.fate == Fate::kPending ? cell.record.result : cell.record.attempt;
    const double seconds = result[trials::kWallTime];
    return fmt::format("{} on {}{}: {}{}{}", cell.system->name, cell.recording->name,
                       cell.repeat > 0 ? fmt::format(", repeat {}", cell.repeat) : "", name_of(result.fate),
                       std::isnan(seconds) ? "" : fmt::format(", {:.1f} s", seconds),
                       result.detail.empty() ? "" : " (" + result.detail + ")");
  }

  void score(Cell& cell, const std::optional<evaluation::Trajectory>& truth) const {
    Record& record = cell.record;
    const trials::Trial& trial = cell.job.trial;
    record.result = record.attempt;
    record.scoring = cell.scoring;
    auto used = trials::score(record.result, trial, cell.request, truth, suite_.protocol);
    if (trial.is_plait && record.result.finished()) {
      report::write_report({{{cell.system->name, trial.folder}}, std::move(used), suite_.protocol},
                           trial.folder / "report.html");
    }
    save_record(cell.job.record_file(), record);
  }

  const Request* request_;
  Suite suite_;
  std::vector<Entry> baseline_;
  fs::path out_;
  run::FileLock lock_;
  fs::path program_;
  std::vector<Cell> cells_;
};

}  // namespace

Outcome execute(const Request& request) {
  Benchmark benchmark(request);
  Outcome outcome;
  {
    const run::Interrupt interrupt;
    outcome.performed = benchmark.run_what_changed();
    outcome.interrupted = run::Interrupt::requested();
  }
  benchmark.score_what_changed();
  benchmark.conclude(outcome);
  return outcome;
}

void execute_task(const fs::path& queue, std::size_t index) {
  const run::Interrupt interrupt;
  perform(load_job(queue, index));
}

}  // namespace plait::bench
