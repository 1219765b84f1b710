// `plait calibrate`, which finds a rig's values from one recording.
#include <fmt/format.h>

#include "tools/calibrate/request.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/run/inputs.hpp"

namespace plait::cli {
namespace {

int calibrate_rig(const std::vector<std::string>& arguments) {
  calibrate::Request request;
  Options options("calibrate",
                  "Finds a rig's mountings, clocks, lenses and IMU errors from one recording, with no target. It "
                  "writes DIR/rig.yaml\nand DIR/report.html, and exits with 3 if the rig is not whole or did not "
                  "settle.");
  options.positional("RECORDING", &request.recording, "anything that `plait run` reads")
      .option("out", "DIR", &request.out, "a new or empty folder for the results", Options::kRequired)
      .option("rig", "NAME|FILE", &request.rig, "topics and rough lenses; mountings may be absent or FILL_IN")
      .option("start", "SECONDS", &request.start, "skip this much of the recording")
      .option("duration", "SECONDS", &request.duration, "use this much (default: the liveliest 90 s)")
      .option("set", "NODE.KEY=VALUE", &request.settings, "change one key of `default`; may be repeated")
      .option("threads", "N", &request.threads, "how many threads to use (default: one for each core)")
      .flag("force", &request.force, "replace earlier results in DIR");
  if (!options.parse(arguments)) return kDone;
  request.recording = run::find_recording(request.recording);

  const calibrate::Summary summary = calibrate::execute(request);
  fmt::print("{}Wrote {} and {}\n", summary.text, (request.out / "rig.yaml").string(),
             (request.out / "report.html").string());
  return summary.usable ? kDone : kTrackingLost;
}

const Command kCalibrateCommand("calibrate", "Find a rig's mountings, clocks and lenses from a recording",
                                calibrate_rig);

}  // namespace
}  // namespace plait::cli
