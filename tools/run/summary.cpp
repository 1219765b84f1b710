#include "tools/run/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "plait/installation.hpp"
#include "plait/intake.hpp"
#include "plait/report.hpp"

namespace plait::run {
namespace {

using Json = nlohmann::ordered_json;

Json graph_json(const Outline& outline) {
  Json nodes = Json::array();
  for (const Outline::Entry& node : outline.nodes) {
    Json inputs = Json::array();
    for (const Outline::Edge& edge : node.edges) inputs.push_back({{"input", edge.input}, {"from", edge.from}});
    nodes.push_back({{"name", node.name},
                     {"plugin", node.plugin},
                     {"role", to_string(node.role)},
                     {"sensor", node.sensor},
                     {"inputs", inputs}});
  }
  return nodes;
}

bool is_live(const Provenance& provenance) { return provenance.source_plugin.empty(); }

Json arguments_json(const Provenance& provenance) {
  std::vector<std::string> arguments = to_arguments(provenance.request);
  if (is_live(provenance)) *arguments.erase(arguments.begin()) = "live";  // In place of `run RECORDING`.
  return arguments;
}

Json plugin_files_json(const Provenance& provenance) {
  Json files = Json::object();
  if (!is_live(provenance)) files[provenance.source_plugin] = load_plugin(provenance.source_plugin).file.string();
  for (const Outline::Entry& node : provenance.outline.nodes) files[node.plugin] = node.plugin_file.string();
  return files;
}

Json loops_json(const Correction& correction) {
  Json loops = Json::array();
  for (const auto& [earlier, later] : correction.loops) loops.push_back({to_seconds(earlier), to_seconds(later)});
  return loops;
}

}  // namespace

std::string summary_json(const Summary& summary, const Provenance& provenance) {
  Json json = {{"format_version", 1},
               {"plait_version", version()},
               {"recording", provenance.request.recording.string()},
               {"pipeline", provenance.request.pipeline},
               {"arguments", arguments_json(provenance)},
               {"frames", summary.frames},
               {"degraded_frames", summary.degraded_frames},
               {"lost_frames", summary.lost_frames},
               {"scans", summary.scans},
               {"data_s", summary.data_s},
               {"path_m", summary.path_m},
               {"estimator_ms_mean", summary.estimator_ms_mean},
               {"estimator_ms_p99", summary.estimator_ms_p99},
               {"preparation_ms_mean", summary.preparation_ms_mean},
               {"wall_s", summary.wall_s},
               {"cpu_s", summary.cpu_s},
               {"peak_rss_mb", summary.peak_rss_mb},
               {"threads", summary.threads},
               {"loops", summary.loops},
               {"loop_stamps", loops_json(provenance.correction)},
               {"time_offsets_s", summary.time_offsets_s},
               {"interrupted", summary.interrupted},
               {"notes", summary.notes},
               {"faults", summary.faults},
               {"graph", graph_json(provenance.outline)},
               {"plugin_files", plugin_files_json(provenance)}};
  if (!provenance.error.empty()) json["error"] = provenance.error;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool lost_track(const Summary& summary) {
  const auto spoils = [](const auto& fault) {
    return fault.first.ends_with(kImuEndedEarly) || fault.first.ends_with(kDeadReckoning);
  };
  return summary.lost_frames > 0 || summary.doubted || std::ranges::any_of(summary.faults, spoils);
}

std::string describe_findings(const Summary& summary) {
  std::string text;
  for (const std::string& note : summary.notes) text += fmt::format("Note: {}\n", note);
  for (const auto& [fault, count] : summary.faults)
    text += fmt::format("Fault in the data: {} (count: {})\n", fault, count);
  return text;
}

std::string describe(const Summary& summary) {
  std::string text = describe_findings(summary);
  if (summary.interrupted) text += "Interrupted: the results cover only a part of the recording.\n";
  text += fmt::format("{} frames over {:.1f} s and {:.1f} m: {} degraded, {} lost; loops closed: {}\n", summary.frames,
                      summary.data_s, summary.path_m, summary.degraded_frames, summary.lost_frames, summary.loops);
  for (const auto& [sensor, offset] : summary.time_offsets_s) {
    const bool held = std::ranges::count(summary.held_offsets, sensor) > 0;
    text +=
        held ? fmt::format("Time offset of `{}`: kept as in the rig, because this motion cannot measure it\n", sensor)
             : fmt::format("Time offset of `{}`: {:+.1f} ms\n", sensor, 1e3 * offset);
  }
  return text + fmt::format("{:.2f} ms a scan, {:.1f} s in all, {:.0f} MB of memory\n", summary.estimator_ms_mean,
                            summary.wall_s, summary.peak_rss_mb);
}

}  // namespace plait::run
