#include "tools/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "plait/error.hpp"
#include "plait/odometry.hpp"
#include "plait/parallel.hpp"
#include "plait/rig_file.hpp"
#include "tools/run/inputs.hpp"
#include "tools/run/interrupt.hpp"
#include "tools/run/progress_bar.hpp"
#include "tools/run/reader.hpp"
#include "tools/run/results.hpp"

namespace plait::run {
namespace {

Rig rig_of_recording(Source& source, const std::filesystem::path& recording) {
  const std::optional<Rig> rig = source.rig();
  if (!rig) {
    throw InputError(
        fmt::format("{0} does not describe its sensors; name a rig file with --rig (`plait rig {0}` "
                    "starts one)",
                    recording.string()));
  }
  return as_from_file(*rig, "the rig in " + recording.string());
}

/// Seconds to add to the rig's time offsets, by sensor.
using Clocks = std::map<std::string, double>;

/// A pipeline that finds time offsets by itself starts again if the rig check finds one that is too large for it, but
/// no larger than this.
constexpr double kLargestFoundOffset = 0.6;

/// All that a run needs, checked, with no file written yet.
struct Plan : Basis {
  Plan(const Request& request, const Clocks& clocks) {
    const Pipeline pipeline = load_pipeline(request);
    if (request.rig.empty()) source = open_recording(pipeline, request.recording);
    rig = source ? rig_of_recording(*source, request.recording) : load_rig(request.rig);
    outline = pipeline.outline(&rig);
    for (Sensor& sensor : rig.sensors) {
      if (!clocks.contains(sensor.name)) continue;
      sensor.time_offset += clocks.at(sensor.name);
      outline.notes.push_back(fmt::format(
          "The stamps of `{}` are {}, so the run started again with `time_offset: {:.3f}` for it. Put that in the rig.",
          sensor.name, rig_check::describe_delay(clocks.at(sensor.name)), sensor.time_offset));
    }
    graph = pipeline.build(rig);
    if (!source) source = open_recording(pipeline, request.recording);

    selection.sensors = graph.sensors;
    selection.start = from_seconds(request.start);
    if (request.duration) selection.duration = from_seconds(*request.duration);
    source->select(rig, selection);
  }

  Graph graph;
  Selection selection;
  std::unique_ptr<Source> source;
};

void feed(Source& source, Lookout& lookout, Odometry& odometry, const Request& request, ProgressBar& bar) {
  Reader reader(source, lookout, request, thread_limit() > 1);
  while (!Interrupt::requested()) {
    std::optional<Message> message = reader.next();
    if (!message) break;
    odometry.push(std::move(*message));
    bar.show(reader.progress());
  }
}

/// Runs the plan into the results' draft. It throws if there is nothing to save, and otherwise leaves any failure in
/// `failure`. It gives up if it could fill an empty `clocks`.
std::optional<Summary> estimate(Plan& plan, const Request& request, Results& results, ProgressBar& bar,
                                FirstFailure& failure, Clocks& clocks) {
  Odometry odometry(std::move(plan.graph), results.path(),
                    [&results](const FrameResult& frame, const Estimate& /*posterior*/) { results.add(frame); });
  results.begin();
  plan.selection.colour = odometry.wants_colour();
  if (plan.selection.colour) plan.source->select(plan.rig, plan.selection);

  const double findable = odometry.graph().frames.max_time_offset;
  rig_check::Watch watch(plan.rig, plan.selection.sensors, clocks.empty() ? findable : kLargestFoundOffset);
  const auto rewind = [&plan] { plan.source->select(plan.rig, plan.selection); };
  Lookout lookout(*plan.source, rewind, request.skip_rig_check ? nullptr : &watch);
  failure.attempt([&] { feed(*plan.source, lookout, odometry, request, bar); });
  if (clocks.empty() && findable > rig_check::kLargeOffset) {
    clocks = watch.clocks_alone(kLargestFoundOffset);
    if (!clocks.empty()) return std::nullopt;
  }
  if (!request.skip_rig_check) watch.refuse_faults();  // Frames from a wrong rig are not worth saving.
  failure.attempt([&] { odometry.finish(); });
  if (results.empty() && Interrupt::requested()) throw std::runtime_error("interrupted before the first frame");
  if (results.empty()) failure.rethrow();
  const Outcome outcome = odometry.finish();  // A second call gives the outcome even if the first one failed.
  results.close(outcome, failure);
  failure.attempt([&] {
    const std::vector<StampedPose> truth = plan.source->truth();
    if (!truth.empty()) write_tum(results.path() / "truth.tum", truth);
  });

  Summary summary = results.summarise(outcome, plan.source->notes(), lookout.preparation_seconds());
  summary.interrupted = Interrupt::requested();
  // The rig check takes the clocks to be steady, so its guesses are void if they were not.
  const auto is_of_a_clock = [](const auto& fault) { return fault.first.find("clock") != std::string::npos; };
  const bool steady = std::ranges::none_of(summary.faults, is_of_a_clock);
  if (!request.skip_rig_check && steady) std::ranges::copy(watch.notes(), std::back_inserter(summary.notes));
  results.write_summary(summary, outcome, plan.source->identity().plugin, failure);
  return summary;
}

}  // namespace

Summary execute(const Request& request, const WriteReport& write_report) {
  check_numbers(request);
  const ThreadLimit limit(request.threads > 0 ? request.threads : thread_limit());
  const Folder folder(request.out, request.force);
  const auto began = std::chrono::steady_clock::now();
  for (Clocks clocks;;) {
    Plan plan(request, clocks);
    plan.began = began;
    protect_files(request, plan, folder);
    if (write_report) folder.refuse_to_overwrite({"report.html"});

    const Interrupt interrupt;
    ProgressBar bar(request.label, request.progress_file);
    Results results(request, plan, folder);
    FirstFailure failure;
    std::optional<Summary> summary = estimate(plan, request, results, bar, failure, clocks);
    if (!summary) continue;
    if (write_report && !failure) failure.attempt([&] { write_report(results.path()); });
    results.hand_over(*summary, failure);
    if (!summary->interrupted) bar.finish();
    return *summary;
  }
}

}  // namespace plait::run
