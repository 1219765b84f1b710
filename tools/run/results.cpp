#include "tools/run/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "plait/parallel.hpp"
#include "plait/rig_file.hpp"
#include "tools/rig_check/refined_rig.hpp"
#include "tools/run/inputs.hpp"
#include "tools/run/summary.hpp"

namespace plait::run {
namespace {

/// getrusage() would not do: its figure includes the parent's memory at the time of the fork.
double peak_memory_mb() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes / 1024;
}

}  // namespace

void check_numbers(const Request& request) {
  constexpr double kLongest = 1e9;
  if (request.threads < 0 || request.threads > 1024) throw InputError("--threads must be from 1 to 1024");
  if (request.start < 0 || request.start > kLongest) throw InputError("--start must be from 0 to 1e9 seconds");
  if (request.duration && (*request.duration <= 0 || *request.duration > kLongest)) {
    throw InputError("--duration must be above 0 and at most 1e9 seconds");
  }
  if (request.dropout < 0 || request.dropout >= 1) throw InputError("--dropout must be at least 0 and below 1");
}

Rig as_from_file(const Rig& rig, const std::string& origin) { return read_rig(Yaml::parse(rig_to_yaml(rig), origin)); }

std::map<std::filesystem::path, std::string> Basis::resolved_files() const {
  return {{"pipeline.yaml", outline.yaml}, {"rig.yaml", rig_to_yaml(rig)}};
}

void protect_files(const Request& request, const Basis& basis, const Folder& folder) {
  const std::vector<std::filesystem::path> inputs = files_read_by(request, basis.outline, &basis.rig);
  folder.refuse_to_lose(inputs, basis.resolved_files());
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(input, request.progress_file, missing)) {
      throw InputError(fmt::format("--progress would overwrite {}, which this run reads", input.string()));
    }
  }
  folder.refuse_to_overwrite({"trajectory.tum", "summary.json"});
}

Results::Results(const Request& request, const Basis& basis, const Folder& folder)
    : request_(&request), basis_(&basis), folder_(&folder), draft_(folder), log_(draft_.path()) {}

void Results::begin() const {
  for (const auto& [name, text] : basis_->resolved_files()) write_file(path() / name, text);
  folder_->refuse_to_overwrite(files_in(path()));
}

void Results::close(const Outcome& outcome, FirstFailure& failure) {
  failure.attempt([&] { log_.close(outcome.correction); });
  if (outcome.mountings.empty()) return;
  failure.attempt(
      [&] { write_file(path() / "refined_rig.yaml", rig_check::refined_rig_to_yaml(basis_->rig, outcome.rig)); });
}

Summary Results::summarise(const Outcome& outcome, const std::vector<std::string>& notes_on_input,
                           double preparation_seconds) const {
  Summary summary;
  for (const auto* notes : {&basis_->outline.notes, &notes_on_input, &outcome.notes}) {
    summary.notes.insert(summary.notes.end(), notes->begin(), notes->end());
  }
  log_.summarise(summary);
  summary.faults = outcome.faults;
  summary.scans = outcome.scans;
  summary.loops = outcome.correction.loops.size();
  summary.doubted = !outcome.correction.doubts.empty();
  for (const int index : outcome.offsets) {
    const Sensor& sensor = outcome.rig.sensors.at(static_cast<std::size_t>(index));
    summary.time_offsets_s[sensor.name] = sensor.time_offset;
    if (sensor.time_offset == basis_->rig.find(sensor.name)->time_offset) summary.held_offsets.push_back(sensor.name);
  }
  const std::size_t units = outcome.scans > 0 ? outcome.scans : std::max<std::size_t>(summary.frames, 1);
  const double to_mean_ms = 1e3 / static_cast<double>(units);
  summary.preparation_ms_mean = to_mean_ms * preparation_seconds;
  summary.estimator_ms_mean = to_mean_ms * (preparation_seconds + outcome.loop_seconds + outcome.backend_seconds);
  summary.threads = thread_limit();
  summary.wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - basis_->began).count();
  summary.cpu_s = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  summary.peak_rss_mb = peak_memory_mb();
  return summary;
}

void Results::write_summary(const Summary& summary, const Outcome& outcome, const std::string& source_plugin,
                            FirstFailure& failure) const {
  const Provenance provenance{*request_, basis_->outline, source_plugin, outcome.correction, failure.message()};
  failure.attempt([&] { replace_file(path() / "summary.json", summary_json(summary, provenance)); });
}

void Results::hand_over(Summary& summary, FirstFailure& failure) {
  if (failure.disk_is_full()) {
    draft_.keep();
    failure.rethrow("\nWhat fitted on the disk is in " + path().string() + ", where files may be cut short");
  }
  failure.attempt([&] { failure || summary.interrupted ? draft_.salvage() : draft_.publish(); });
  failure.rethrow("\nWhat was estimated is in " + path().string());
  summary.folder = path();
}

}  // namespace plait::run
