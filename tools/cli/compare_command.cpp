#include <fmt/core.h>

#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/compare/compare.hpp"
#include "tools/run/inputs.hpp"

namespace plait::cli {
namespace {

int run_comparison(const std::vector<std::string>& arguments) {
  compare::Request request;
  run::Request& shared = request.run;
  std::string protocol = "default";
  std::string lever_arm;
  bool map = false;
  Options options("compare",
                  "Runs two or more pipelines on one recording, says which did better, and writes DIR/report.html.");
  options.positional("RECORDING", &shared.recording, "anything that `plait run` reads")
      .option("pipeline", "NAME|FILE", &request.pipelines, "give two or more; each is compared with the first",
              Options::kRequired)
      .option("out", "DIR", &shared.out, "a new or empty folder for the runs and the report", Options::kRequired)
      .option("truth", "FILE", &request.truth, "the true trajectory, unless the recording has it")
      .option("repeats", "N", &request.repeats, "run each N times, perturbed, for a confidence interval (default: 1)")
      .option("protocol", "NAME", &protocol, "how to score, as in `plait eval`")
      .option("lever-arm", "X,Y,Z", &lever_arm, "as in `plait eval`")
      .option("set", "[N:]NODE.KEY=VALUE", &shared.settings, "change one key of every pipeline, or of the Nth")
      .option("with", "[N:]NAME|FILE", &shared.overlays,
              "add an overlay (a part of a pipeline) to every pipeline, or to the Nth")
      .option("rig", "NAME|FILE", &shared.rig, "as in `plait run`")
      .option("threads", "N", &shared.threads, "as in `plait run`")
      .option("start", "SECONDS", &shared.start, "as in `plait run`")
      .option("duration", "SECONDS", &shared.duration, "as in `plait run`")
      .flag("explain", &request.explain, "also run mixtures of the pipelines, to find which differences matter")
      .flag("no-rig-check", &shared.skip_rig_check, "as in `plait run`")
      .flag("map", &map, "also write maps, and show the first pipeline's")
      .flag("force", &shared.force, "replace an earlier comparison in DIR");
  if (!options.parse(arguments)) return kDone;
  request.protocol = evaluation::protocol_named(protocol);
  if (!lever_arm.empty()) request.protocol.lever_arm = evaluation::parse_lever_arm(lever_arm);
  if (map) shared.overlays.insert(shared.overlays.begin(), "map");
  shared.label = "compare";
  shared.recording = run::find_recording(shared.recording);

  const compare::Comparison comparison = compare::execute(request);
  fmt::print("{}\nThe report is {}\n", comparison.text, comparison.report.string());
  return comparison.exit_status;
}

const Command kCompareCommand("compare", "Compare pipelines on one recording", run_comparison);

}  // namespace
}  // namespace plait::cli
