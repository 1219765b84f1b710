#include <fmt/core.h>

#include "plait/error.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/evaluation/evaluate.hpp"

namespace plait::cli {
namespace {

/// A run folder stands for one of its files.
evaluation::Trajectory read_poses(const std::filesystem::path& path, const char* file_of_a_run) {
  if (!std::filesystem::is_directory(path)) return evaluation::read_trajectory(path);
  if (std::filesystem::exists(path / file_of_a_run)) return evaluation::read_trajectory(path / file_of_a_run);
  throw InputError(fmt::format("{} is a folder with no {} in it. Name a file of poses.", path.string(), file_of_a_run));
}

int run_eval(const std::vector<std::string>& arguments) {
  std::filesystem::path truth;
  std::filesystem::path estimate;
  std::string name = "default";
  std::string alignment;
  std::string lever_arm;
  std::optional<double> max_gap;
  double distance = evaluation::Protocol{}.relative_distance;
  bool json = false;
  Options options("eval", "Scores a trajectory against the truth: absolute and relative error, and coverage.");
  options.positional("TRUTH", &truth, "a TUM, KITTI, EuRoC, NTU VIRAL, Newer College or HILTI file")
      .positional("ESTIMATE", &estimate, "such a file, or a run folder")
      .option("protocol", "NAME", &name, "default, evo, hilti22 or ntu-viral; the options below override it")
      .option("align", "HOW", &alignment, "rigid, yaw or none")
      .option("lever-arm", "X,Y,Z", &lever_arm,
              "where the truth's antenna or prism sits in the estimate's body frame, in metres")
      .option("max-gap", "SECONDS", &max_gap, "the longest gap to interpolate across, or the farthest nearest pose")
      .option("delta", "METRES", &distance, "the length of path that relative errors span")
      .flag("json", &json, "print JSON");
  if (!options.parse(arguments)) return kDone;

  evaluation::Protocol protocol = evaluation::protocol_named(name);
  if (!alignment.empty()) protocol.alignment = evaluation::alignment_named(alignment);
  if (!lever_arm.empty()) protocol.lever_arm = evaluation::parse_lever_arm(lever_arm);
  protocol.max_gap = max_gap.value_or(protocol.max_gap);
  protocol.relative_distance = distance;
  if (!(distance > 0)) throw InputError("--delta must be more than 0 metres.");
  if (!(protocol.max_gap >= 0)) throw InputError("--max-gap must be 0 seconds or more.");

  const auto true_poses = read_poses(truth, "truth.tum");
  const auto estimated_poses = read_poses(estimate, "trajectory.tum");
  const auto result = evaluation::evaluate(true_poses, estimated_poses, protocol);
  if (json) {
    fmt::print("{}", to_json(result));
  } else {
    fmt::print("Truth     {} poses, read as {}\nEstimate  {} poses, read as {}\n{}", true_poses.poses.size(),
               true_poses.format, estimated_poses.poses.size(), estimated_poses.format, to_text(result));
  }
  return kDone;
}

const Command kEval("eval", "Score a trajectory against the truth", run_eval);

}  // namespace
}  // namespace plait::cli
