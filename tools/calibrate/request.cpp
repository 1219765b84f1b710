#include "tools/calibrate/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/output.hpp"
#include "plait/parallel.hpp"
#include "tools/calibrate/wording.hpp"
#include "tools/rig_import/import.hpp"
#include "tools/run/draft.hpp"
#include "tools/run/inputs.hpp"
#include "tools/run/interrupt.hpp"
#include "tools/run/progress_bar.hpp"

namespace plait::calibrate {
namespace {

void check_request(const Request& request) {
  const double start = request.start.value_or(0);
  const double duration = request.duration.value_or(1);
  if (request.threads < 0 || request.threads > 1024) throw InputError("--threads must be from 1 to 1024");
  if (start < 0 || duration <= 0 || start + duration > 1e9)
    throw InputError("--start must be 0 or more, --duration above 0, and the two within 1e9 seconds");
}

/// What `plait rig` would draft, without the cameras whose lenses the recording does not describe.
PartialRig described_rig(Source& source, const std::string& recording, std::vector<std::string>& notes) {
  rig_import::Draft draft;
  fill_from_recording(draft, source);
  std::erase_if(draft.sensors, [&](const rig_import::DraftSensor& one) {
    if (one.sensor.type != kCamera || one.knows(rig_import::Part::kLens)) return false;
    notes.push_back(
        fmt::format("The camera on {} is left out for want of a lens. `plait rig {} --out rig.yaml` drafts "
                    "a rig for --rig; fill in rough intrinsics, and leave the mountings.",
                    one.sensor.topic, recording));
    return true;
  });
  if (std::ranges::none_of(draft.sensors, [](const auto& one) { return one.sensor.type == kLidar; }))
    throw InputError(fmt::format("{} has no LiDAR that Plait can read, and a calibration needs one", recording));
  draft.complete();
  return read_partial_rig(Yaml::parse(write_draft(draft, {recording}).yaml, "the rig in " + recording));
}

PartialRig given_rig(const std::filesystem::path& file) {
  PartialRig given = read_partial_rig(Yaml::load(file), file.parent_path());
  if (given.rig.of_type(kLidar).empty())
    throw InputError(fmt::format("{} has no LiDAR, and a calibration needs one", file.string()));
  // With no IMU, the first LiDAR's frame stands for the IMU's.
  if (!given.rig.has_imu()) given.unmounted.erase(given.rig.of_type(kLidar).front()->index);
  return given;
}

}  // namespace

Summary execute(const Request& request) {
  check_request(request);
  const ThreadLimit limit(request.threads > 0 ? request.threads : thread_limit());
  const run::Folder folder(request.out, request.force);
  const Pipeline pipeline = calibration_pipeline(request.settings);
  const std::unique_ptr<Source> source = run::open_recording(pipeline, request.recording);

  std::vector<std::filesystem::path> inputs{request.recording};
  if (!request.rig.empty()) inputs.push_back(find_config(request.rig, {"rigs"}));
  const std::vector<std::string> names(inputs.begin(), inputs.end());
  std::vector<std::string> notes;
  const PartialRig given =
      request.rig.empty() ? described_rig(*source, request.recording, notes) : given_rig(inputs.back());
  pipeline.outline(&given.rig);
  for (const Sensor& sensor : given.rig.sensors) {
    if (!sensor.mask_file.empty()) inputs.emplace_back(sensor.mask_file);
  }
  folder.refuse_to_lose(inputs);
  folder.refuse_to_overwrite({"rig.yaml", "report.html"});

  const run::Interrupt interrupt;
  run::ProgressBar bar("calibrate");
  run::Draft draft(folder);
  bar.show(0);
  const Footage footage = read_footage(*source, given.rig, request.start, request.duration);
  bar.show(0.2);
  Result result = calibrate(given, footage, pipeline, [&](double done) { bar.show(done); });
  result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  write_file(draft.path() / "rig.yaml", rig_file(result, names));
  write_report(draft.path() / "report.html", request.recording.filename(), result, footage);
  draft.publish();

  report::Table table = verdict_table(result);
  for (const std::string& note : result.notes) table.notes.push_back("Note: " + note);
  return {fmt::format("{}\n{}\n", to_text(table), headline(result)), result.is_usable()};
}

}  // namespace plait::calibrate
