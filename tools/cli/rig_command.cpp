// `plait rig`, which writes a rig file, and `plait inspect`, which holds one against a recording.
#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "plait/error.hpp"
#include "plait/output.hpp"
#include "plait/pipeline.hpp"
#include "plait/rig_file.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/inspect/inspect.hpp"
#include "tools/rig_import/import.hpp"
#include "tools/run/disk.hpp"
#include "tools/run/inputs.hpp"

namespace plait::cli {
namespace {

int write_rig(const std::vector<std::string>& arguments) {
  std::vector<std::string> inputs;
  std::filesystem::path out;
  bool force = false;
  Options options(
      "rig",
      "Writes a commented rig file from all that its inputs say, with FILL_IN for what they do not. A later "
      "file\noverrides an earlier one, and a recording fills in the rest.");
  options.positional("INPUT", &inputs, "a recording, a rig, or a file of Kalibr, FAST-LIO and its kin, LIO-SAM or GLIM")
      .option("out", "FILE", &out, "where to write it (default: standard output)")
      .flag("force", &force, "replace FILE if it exists");
  if (!options.parse(arguments)) return kDone;
  if (!force && std::filesystem::exists(out)) throw InputError(out.string() + " exists; --force replaces it");

  for (std::string& input : inputs) input = run::find_recording(input);
  const rig_import::Draft draft = rig_import::import_rig(inputs);
  const rig_import::RigText text = rig_import::write_draft(draft, inputs);
  if (out.empty()) {
    fmt::print("{}", text.yaml);
    std::fflush(stdout);
  } else {
    run::replace_file(out, text.yaml);
    fmt::print(stderr, "Wrote {}\n", out.string());
  }
  for (const std::string& note : draft.notes) fmt::print(stderr, "Note: {}\n", note);
  if (!text.missing.empty()) fmt::print(stderr, "Still to fill in: {}\n", fmt::join(text.missing, ", "));
  return kDone;
}

/// The rig that a run would take from the recording. If there is none, it prints why.
std::optional<Rig> own_rig(Source& source) {
  try {
    if (std::optional<Rig> rig = source.rig()) return rig;
    fmt::print("\nIt does not describe its rig; `plait rig` drafts one.\n");
  } catch (const InputError& error) {
    fmt::print("\n{}.\n", error.what());
  }
  return std::nullopt;
}

void print_findings(const std::vector<rig_check::Finding>& findings) {
  constexpr std::array kLabels{"ok", "unchecked", "WARNING", "FAULT"};
  for (const rig_check::Finding& finding : findings) {
    fmt::print("[{}] {}\n", kLabels.at(static_cast<std::size_t>(finding.level)), describe(finding));
  }
}

int inspect_recording(const std::vector<std::string>& arguments) {
  std::filesystem::path recording;
  std::string rig_name;
  std::filesystem::path out;
  double start = 0;
  double duration = 40;
  Options options("inspect",
                  "Lists what a recording holds. With a rig, it checks the rig against the data, names each fault and "
                  "its fix,\nand draws the LiDAR's points over an image.");
  options.positional("RECORDING", &recording, "anything that `plait run` reads")
      .option("rig", "NAME|FILE", &rig_name, "the rig to check (default: the recording's own, if it has one)")
      .option("start", "SECONDS", &start, "check the rig from here on")
      .option("duration", "SECONDS", &duration, "wait this long for the rig to turn (default: 40)")
      .option("out", "DIR", &out, "where the pictures go (default: with --rig, the current folder)");
  if (!options.parse(arguments)) return kDone;
  if (start < 0 || duration <= 0 || start + duration > 1e9) {
    throw InputError("--start must be 0 or more, --duration above 0, and the two within 1e9 seconds");
  }

  std::optional<Rig> rig;
  if (!rig_name.empty()) rig = load_rig(rig_name);
  const std::unique_ptr<Source> source = open_source(run::find_recording(recording));
  fmt::print("{}", inspect::describe_recording(*source));
  if (!rig) rig = own_rig(*source);
  if (!rig) return kDone;

  const inspect::RigReport report = inspect::check_rig(*source, *rig, from_seconds(start), from_seconds(duration));
  fmt::print("\n{}, against {:.0f} s of data:\n", rig_name.empty() ? "Its own rig" : "The rig " + rig_name,
             report.seconds_read);
  print_findings(report.findings);
  fmt::print("These checks see gross faults only. `plait calibrate` finds degrees, centimetres and milliseconds.\n");
  for (const auto& [name, png] : report.pictures) {
    if (rig_name.empty() && out.empty()) break;
    std::error_code ignored;  // Writing the file reports it.
    std::filesystem::create_directories(out, ignored);
    const std::filesystem::path file = out / fmt::format("inspect-{}.png", name);
    write_file(file, png);
    fmt::print("Look at {}: the points' colour should change at the image's edges.\n", file.string());
  }
  return report.has_faults() ? kBadInput : kDone;
}

const Command kRigCommand("rig", "Write a rig file from a recording or from calibration files", write_rig);
const Command kInspectCommand("inspect", "List what a recording holds, and check a rig against it", inspect_recording);

}  // namespace
}  // namespace plait::cli
