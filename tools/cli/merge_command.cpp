#include <fmt/format.h>

#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/merge/merge.hpp"

namespace plait::cli {
namespace {

int merge_atlases(const std::vector<std::string>& arguments) {
  merge::Request request;
  Options options("merge",
                  "Joins atlases in the first one's frame, and adjusts them as one. Writes DIR/atlas, DIR/map.ply and, "
                  "for the Nth atlas, DIR/trajectory-N.tum.");
  options.positional("ATLAS", &request.atlases, "two or more files that `plait run --atlas` or `plait merge` wrote")
      .option("out", "DIR", &request.out, "a new or empty folder for the results", Options::kRequired)
      .option("threads", "N", &request.threads, "how many threads to use (default: one for each core)")
      .flag("force", &request.force, "replace earlier results in DIR");
  if (!options.parse(arguments)) return kDone;

  const merge::Summary summary = merge::execute(request);
  fmt::print("{} visits merged into {} points; {} more were there on one visit only\nResults are in {}\n",
             summary.visits, summary.points, summary.dropped, request.out.string());
  return kDone;
}

const Command kMergeCommand("merge", "Join atlases into one", merge_atlases);

}  // namespace
}  // namespace plait::cli
