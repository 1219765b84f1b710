#include "tools/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <iterator>
#include <utility>

#include "plait/error.hpp"
#include "plait/odometry.hpp"
#include "plait/parallel.hpp"
#include "plait/rig_file.hpp"
#include "tools/run/draft.hpp"
#include "tools/run/folder.hpp"
#include "tools/run/frame_log.hpp"
#include "tools/run/inputs.hpp"
#include "tools/run/interrupt.hpp"
#include "tools/run/progress_bar.hpp"
#include "tools/run/reader.hpp"
#include "tools/run/summary.hpp"

namespace plait::run {
namespace {

void check_numbers(const Request& request) {
  constexpr double kLongest = 1e9;
  if (request.threads < 0 || request.threads > 1024) throw InputError("--threads must be from 1 to 1024");
  if (request.start < 0 || request.start > kLongest) throw InputError("--start must be from 0 to 1e9 seconds");
  if (request.duration && (*request.duration <= 0 || *request.duration > kLongest)) {
    throw InputError("--duration must be above 0 and at most 1e9 seconds");
  }
  if (request.dropout < 0 || request.dropout >= 1) throw InputError("--dropout must be at least 0 and below 1");
}

Rig rig_of_recording(Source& source, const std::filesystem::path& recording) {
  const std::optional<Rig> rig = source.rig();
  if (!rig) {
    throw InputError(
        fmt::format("{0} does not describe its sensors; name a rig file with --rig (`plait rig {0}` "
                    "starts one)",
                    recording.string()));
  }
  // By way of its file, so that it is checked like any other and rig.yaml gives the same run again.
  return read_rig(Yaml::parse(rig_to_yaml(*rig), "the rig in " + recording.string()));
}

/// All that a run needs, checked, with no file written yet.
struct Plan {
  explicit Plan(const Request& request) {
    const Pipeline pipeline = load_pipeline(request);
    if (request.rig.empty()) source = open_recording(pipeline, request.recording);
    rig = source ? rig_of_recording(*source, request.recording) : load_rig(request.rig);
    outline = pipeline.outline(&rig);
    graph = pipeline.build(rig);
    if (!source) source = open_recording(pipeline, request.recording);

    selection.sensors = graph.sensors;
    selection.start = from_seconds(request.start);
    if (request.duration) selection.duration = from_seconds(*request.duration);
    source->select(rig, selection);
  }

  /// The files from which the run can be made again.
  std::map<std::filesystem::path, std::string> resolved_files() const {
    return {{"pipeline.yaml", outline.yaml}, {"rig.yaml", rig_to_yaml(rig)}};
  }

  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  Rig rig;
  Outline outline;
  Graph graph;
  Selection selection;
  std::unique_ptr<Source> source;
};

/// Lets each step of saving go ahead after an earlier one has failed, and keeps the first failure.
class FirstFailure {
 public:
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      disk_is_full_ = disk_is_full_ || tells_of_full_disk(error.what());
      if (std::exchange(failed_, true)) return;
      is_bad_input_ = dynamic_cast<const InputError*>(&error) != nullptr;
      message_ = error.what();
    }
  }
  const std::string& message() const { return message_; }
  bool disk_is_full() const { return disk_is_full_; }
  explicit operator bool() const { return failed_; }
  void rethrow(const std::string& postscript = "") const {
    if (is_bad_input_) throw InputError(message_ + postscript);
    if (failed_) throw std::runtime_error(message_ + postscript);
  }

 private:
  bool failed_ = false;
  bool is_bad_input_ = false;
  bool disk_is_full_ = false;
  std::string message_;
};

void feed(const Plan& plan, rig_check::Watch& watch, Odometry& odometry, const Request& request, ProgressBar& bar) {
  const auto rewind = [&plan] { plan.source->select(plan.rig, plan.selection); };
  Reader reader(*plan.source, Lookout(*plan.source, rewind, request.skip_rig_check ? nullptr : &watch), request,
                thread_limit() > 1);
  while (!Interrupt::requested()) {
    std::optional<Message> message = reader.next();
    if (!message) break;
    odometry.push(std::move(*message));
    bar.show(reader.progress());
  }
}

void write_extras(Source& source, const Outcome& outcome, const std::filesystem::path& folder) {
  if (!outcome.mountings.empty()) write_file(folder / "refined_rig.yaml", rig_to_yaml(outcome.rig));
  const std::vector<StampedPose> truth = source.truth();
  if (!truth.empty()) write_tum(folder / "truth.tum", truth);
}

void protect_inputs(const Request& request, const Plan& plan, const Folder& folder) {
  const std::vector<std::filesystem::path> inputs = files_read_by(request, plan.outline, &plan.rig);
  folder.refuse_to_lose(inputs, plan.resolved_files());
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(input, request.progress_file, missing)) {
      throw InputError(fmt::format("--progress would overwrite {}, which this run reads", input.string()));
    }
  }
}

/// getrusage() would not do: its figure includes the parent's memory at the time of the fork.
double peak_memory_mb() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes / 1024;
}

Summary summarise(const Plan& plan, const Outcome& outcome, const FrameLog& log) {
  Summary summary;
  for (const auto& notes : {plan.outline.notes, plan.source->notes(), outcome.notes}) {
    summary.notes.insert(summary.notes.end(), notes.begin(), notes.end());
  }
  log.summarise(summary);
  summary.faults = outcome.faults;
  summary.scans = outcome.scans;
  summary.loops = outcome.correction.loops.size();
  for (const int index : outcome.offsets) {
    const Sensor& sensor = outcome.rig.sensors.at(static_cast<std::size_t>(index));
    summary.time_offsets_s[sensor.name] = sensor.time_offset;
    if (sensor.time_offset == plan.rig.find(sensor.name)->time_offset) summary.held_offsets.push_back(sensor.name);
  }
  const std::size_t units = outcome.scans > 0 ? outcome.scans : std::max<std::size_t>(summary.frames, 1);
  summary.estimator_ms_mean = 1e3 * (outcome.loop_seconds + outcome.backend_seconds) / static_cast<double>(units);
  summary.threads = thread_limit();
  summary.interrupted = Interrupt::requested();
  summary.cpu_s = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  summary.peak_rss_mb = peak_memory_mb();
  return summary;
}

/// Runs the plan into the folder's draft. It throws if there is nothing to save, and otherwise leaves any failure in
/// `failure`.
Summary estimate(Plan& plan, const Request& request, const Folder& folder, ProgressBar& bar, FirstFailure& failure) {
  const std::filesystem::path draft = folder.draft();
  FrameLog log(draft);
  Odometry odometry(std::move(plan.graph), draft,
                    [&log](const FrameResult& frame, const Estimate& /*posterior*/) { log.add(frame); });
  for (const auto& [name, text] : plan.resolved_files()) write_file(draft / name, text);
  folder.refuse_to_overwrite(files_in(draft));
  plan.selection.colour = odometry.wants_colour();
  if (plan.selection.colour) plan.source->select(plan.rig, plan.selection);

  rig_check::Watch watch(plan.rig, plan.selection.sensors, odometry.graph().frames.max_time_offset);
  failure.attempt([&] { feed(plan, watch, odometry, request, bar); });
  if (!request.skip_rig_check) watch.refuse_faults();  // Frames from a wrong rig are not worth saving.
  failure.attempt([&] { odometry.finish(); });
  if (log.empty() && Interrupt::requested()) throw std::runtime_error("interrupted before the first frame");
  if (log.empty()) failure.rethrow();
  const Outcome outcome = odometry.finish();  // A second call gives the outcome even if the first one failed.
  failure.attempt([&] { log.close(outcome.correction); });
  failure.attempt([&] { write_extras(*plan.source, outcome, draft); });

  Summary summary = summarise(plan, outcome, log);
  summary.doubted = !outcome.correction.doubts.empty();
  if (!request.skip_rig_check) std::ranges::copy(watch.notes(), std::back_inserter(summary.notes));
  summary.wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - plan.began).count();
  const Provenance provenance{request, plan.outline, plan.source->identity().plugin, outcome.correction,
                              failure.message()};
  failure.attempt([&] { replace_file(draft / "summary.json", summary_json(summary, provenance)); });
  return summary;
}

}  // namespace

Summary execute(const Request& request, const WriteReport& write_report) {
  check_numbers(request);
  const ThreadLimit limit(request.threads > 0 ? request.threads : thread_limit());
  const Folder folder(request.out, request.force);
  Plan plan(request);
  protect_inputs(request, plan, folder);
  folder.refuse_to_overwrite({"trajectory.tum", "summary.json"});
  if (write_report) folder.refuse_to_overwrite({"report.html"});

  const Interrupt interrupt;
  ProgressBar bar(request.label, request.progress_file);
  Draft draft(folder);
  FirstFailure failure;
  Summary summary = estimate(plan, request, folder, bar, failure);
  if (write_report && !failure) failure.attempt([&] { write_report(draft.path()); });
  if (failure.disk_is_full()) {
    draft.keep();
    failure.rethrow("\nWhat fitted is in " + draft.path().string() + ", where files may be cut short");
  }
  failure.attempt([&] { failure || summary.interrupted ? draft.salvage() : draft.publish(); });
  failure.rethrow("\nWhat was estimated is in " + draft.path().string());
  if (!summary.interrupted) bar.finish();
  summary.folder = draft.path();
  return summary;
}

}  // namespace plait::run
