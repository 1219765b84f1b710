// `plait run`, and `plait check`, which goes as far as a run can without a recording.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/yaml.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/report/report.hpp"
#include "tools/run/check.hpp"
#include "tools/run/inputs.hpp"
#include "tools/run/run.hpp"

namespace plait::cli {
namespace {

void add_pipeline_changes(Options& options, run::Request& request) {
  options
      .option("with", "NAME|FILE", &request.overlays,
              "add a shipped feature, such as loops, or a file of changes; may be repeated")
      .option("set", "NODE.KEY=VALUE", &request.settings, "change one key of the pipeline; may be repeated");
}

/// The options that stand for overlays and their settings.
struct Shorthands {
  void add_to(Options& options) {
    options.flag("refine", &refine, "adjust the whole run afterwards")
        .flag("map", &map, "also write the point cloud map.ply")
        .flag("atlas", &atlas, "also write DIR/atlas, a map for --within and `plait merge`")
        .option("within", "ATLAS|CLOUD", &within, "place the run in this atlas, or PCD or PLY file")
        .option("initial-pose", "X,Y,Z,YAW", &initial_pose,
                "roughly where the rig starts in that map, in metres and degrees; or X,Y,Z,QX,QY,QZ,QW");
  }

  /// They go first, so that --with and --set can change them.
  void apply_to(run::Request& request) const {
    std::vector<std::string> overlays;
    std::vector<std::string> settings;
    if (within.size() > 1) throw InputError("--within takes one map; `plait merge` joins atlases");
    for (const std::string& file : within) {
      overlays.emplace_back("within");
      settings.push_back("within.map=" + yaml_text(file));
    }
    if (!initial_pose.empty()) {
      if (within.empty()) throw InputError("--initial-pose is a pose in a map; name that with --within");
      settings.push_back("within.initial_pose=" + as_list(initial_pose));
    }
    if (refine) overlays.emplace_back("refine");
    if (map) overlays.emplace_back("map");
    if (atlas) overlays.emplace_back("atlas");
    request.overlays.insert(request.overlays.begin(), overlays.begin(), overlays.end());
    request.settings.insert(request.settings.begin(), settings.begin(), settings.end());
  }

  /// Numbers between commas or spaces, with or without brackets.
  static std::string as_list(std::string text) {
    std::ranges::replace_if(
        text, [](char letter) { return letter == ',' || letter == '[' || letter == ']'; }, ' ');
    std::vector<double> numbers;
    std::istringstream words(text);
    for (std::string word; words >> word;) numbers.push_back(Yaml::argument(word, "--initial-pose", "").number());
    return yaml_list(numbers);
  }

  bool refine = false;
  bool map = false;
  bool atlas = false;
  std::vector<std::string> within;  ///< A list, so that an empty name is told from none.
  std::string initial_pose;
};

int run_recording(const std::vector<std::string>& arguments) {
  run::Request request;
  Shorthands shorthands;
  bool with_report = false;
  Options options("run", "Estimates the trajectory of a recording, and writes it to DIR/trajectory.tum.");
  options
      .positional("RECORDING", &request.recording,
                  "a ROS 1 or ROS 2 recording, a KITTI drive, or a simulated scene by its file or name")
      .option("out", "DIR", &request.out, "a new or empty folder for the results", Options::kRequired)
      .option("rig", "NAME|FILE", &request.rig, "the sensors, unless the recording describes them")
      .option("pipeline", "NAME|FILE", &request.pipeline, "how to estimate (default: default)");
  add_pipeline_changes(options, request);
  shorthands.add_to(options);
  options.option("threads", "N", &request.threads, "how many threads to use (default: one for each core)")
      .option("start", "SECONDS", &request.start, "skip this much of the recording")
      .option("duration", "SECONDS", &request.duration, "stop after this much")
      .option("dropout", "FRACTION", &request.dropout, "drop this share of the LiDAR's points at random")
      .option("seed", "N", &request.seed, "the seed from which --dropout chooses its points")
      .option("progress", "FILE", &request.progress_file, "write how far the run has got, from 0 to 1, to this file")
      .flag("no-rig-check", &request.skip_rig_check, "run even if the data contradict the rig")
      .flag("report", &with_report, "also write report.html")
      .flag("force", &request.force, "replace the results of an earlier run in DIR");
  if (!options.parse(arguments)) return kDone;
  shorthands.apply_to(request);
  request.label = run::pipeline_name(request.pipeline);
  request.recording = run::find_recording(request.recording);

  const run::Summary summary = run::execute(request, with_report ? report::write_run_report : run::WriteReport());
  fmt::print("{}Results are in {}\n", run::describe(summary), summary.folder.string());
  if (summary.folder != request.out) fmt::print("The earlier run in {} is unchanged.\n", request.out.string());
  if (summary.interrupted) return kFailed;
  return run::lost_track(summary) ? kTrackingLost : kDone;
}

void print_outline(const Outline& outline) {
  for (const Outline::Entry& node : outline.nodes) {
    std::vector<std::string> uses;
    if (!node.sensor.empty()) uses.push_back("sensor " + node.sensor);
    for (const Outline::Edge& edge : node.edges) uses.push_back(edge.from);
    fmt::print("{:<20} {:<12} {}", node.name, to_string(node.role), node.plugin);
    fmt::print("{}{}\n", uses.empty() ? "" : " <- ", fmt::join(uses, ", "));
  }
  for (const std::string& note : outline.notes) fmt::print("Note: {}\n", note);
}

int check_pipeline(const std::vector<std::string>& arguments) {
  run::Request request;
  bool resolved = false;
  Options options("check", "Checks a pipeline's plugins, parameters and edges, and lists its nodes as they would run.");
  options.positional("PIPELINE", &request.pipeline, "a shipped pipeline's name, or a file")
      .option("rig", "NAME|FILE", &request.rig, "check this rig too, and fit the pipeline to it");
  add_pipeline_changes(options, request);
  options.flag("resolved", &resolved, "print the pipeline as YAML, with every default filled in");
  if (!options.parse(arguments)) return kDone;

  const Outline outline = run::check(request);
  if (resolved) {
    fmt::print("{}", outline.yaml);
  } else {
    print_outline(outline);
    fmt::print("The pipeline is valid.\n");
  }
  return kDone;
}

const Command kRunCommand("run", "Estimate the trajectory of a recording", run_recording);
const Command kCheckCommand("check", "Check a pipeline without running it", check_pipeline);

}  // namespace
}  // namespace plait::cli
