#include "tools/report/report.hpp"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/yaml.hpp"
#include "tools/evaluation/evaluate.hpp"
#include "tools/evaluation/number_table.hpp"
#include "tools/evaluation/read_file.hpp"
#include "tools/report/assets.hpp"
#include "tools/report/cloud.hpp"
#include "tools/report/differences.hpp"
#include "tools/report/frames.hpp"
#include "tools/report/page.hpp"
#include "tools/report/sight.hpp"
#include "tools/report/stages.hpp"
#include "tools/run/inputs.hpp"

namespace plait::report {
namespace {

using evaluation::Match;
using evaluation::Trajectory;
using nlohmann::json;

constexpr std::size_t kMostSamples = 1000;
constexpr std::size_t kMostPathPoints = 3000;
constexpr std::size_t kMostMapPoints = 400'000;

/// Fewer digits make a smaller page.
double shortened(double value, int digits = 5) {
  return evaluation::parse_number(fmt::format("{:.{}g}", value, digits)).value_or(NAN);
}

double rounded(double value) { return std::round(value * 1e4) / 1e4; }
json point_of(const Vec3& p) { return {rounded(p.x()), rounded(p.y()), rounded(p.z())}; }

json path_of(const Trajectory& trajectory, const Pose& T_page_run) {
  const auto& poses = trajectory.poses;
  json path = json::array();
  const std::size_t step = poses.size() / kMostPathPoints + 1;
  for (std::size_t i = 0; i + 1 < poses.size(); i += step) path.push_back(point_of(T_page_run * poses[i].pose.p));
  if (!poses.empty()) path.push_back(point_of(T_page_run * poses.back().pose.p));
  return path;
}

/// The largest of each group of errors, so that thinning hides no spike.
json errors_of(const std::vector<Match>& pairs, Stamp origin) {
  json errors = json::array();
  const std::size_t step = pairs.size() / kMostSamples + 1;
  for (std::size_t i = 0; i < pairs.size(); i += step) {
    const auto group = std::span(pairs).subspan(i, std::min(step, pairs.size() - i));
    const Match& worst = *std::ranges::max_element(group, {}, &Match::error);
    errors.push_back({{"x", rounded(to_seconds(worst.stamp - origin))}, {"y", shortened(worst.error())}});
  }
  return errors;
}

json columns_of(const std::filesystem::path& folder, Stamp origin) {
  json columns = json::array();
  std::vector<Column> all = read_frames(folder / "frames.csv", kMostSamples);
  for (auto& [name, values] : all) {
    // A state may be known to a small part of its value.
    const int digits = std::ranges::count(all, name + "_sigma", &Column::name) > 0 ? 7 : 5;
    for (double& value : values)
      value = name == "time" ? rounded(value - to_seconds(origin)) : shortened(value, digits);
    columns.push_back({{"name", name}, {"values", values}});
  }
  return columns;
}

json spells_json(const std::vector<Spell>& spells) {
  json list = json::array();
  for (const Spell& spell : spells)
    list.push_back({{"from", rounded(spell.from)}, {"to", rounded(spell.to)}, {"directions", spell.directions}});
  return list;
}

json sight_json(const Sight& sight) {
  json lanes = json::array();
  for (const Sight::Lane& lane : sight.lanes()) {
    lanes.push_back({{"node", lane.node},
                     {"blind", spells_json(sight.spells(lane.blind))},
                     {"carried", spells_json(sight.spells(lane.carried))}});
  }
  return {{"lanes", lanes},
          {"imu_alone", spells_json(sight.spells(sight.imu_alone()))},
          {"gated", sight.gated_share()},
          {"itemised", sight.is_itemised()}};
}

json stretch_json(const Stretch& stretch, const std::vector<Sight>& sights) {
  json entry = spells_json({stretch.spell}).front();
  entry["sensor"] = stretch.sensor;
  entry["throughout"] = stretch.throughout;
  for (const Sight& sight : sights) {
    const auto relief = sight.relief_in(stretch);
    entry["relief"].push_back(relief ? json{{"imu_alone", relief->imu_alone}, {"nodes", relief->nodes}} : json());
  }
  return entry;
}

json stages_json(const Frames& frames, const json& summary) {
  json list = json::array();
  const double preparation = summary.value("preparation_ms_mean", 0.0);
  const double rest = summary.value("estimator_ms_mean", 0.0) - preparation;
  for (const auto& [name, ms] : stages_of(frames, summary.value("scans", 0U), rest))
    list.push_back({{"name", name}, {"ms", shortened(ms)}});
  if (preparation > 0) list.push_back({{"name", "(preparation)"}, {"ms", shortened(preparation)}});
  return list;
}

std::map<std::string, std::string> sensors_by_node(const json& summary) {
  std::map<std::string, std::string> sensors;
  for (const auto& node : summary.value("graph", json::array())) sensors[node.at("name")] = node.value("sensor", "");
  return sensors;
}

std::string description_of(const Run& run) {
  const Yaml pipeline = Yaml::load(run.folder / "pipeline.yaml");
  const Yaml* description = pipeline.find("description");
  return description != nullptr && description->is_scalar() ? description->text() : "";
}

json loops_of(const json& summary, const Trajectory& trajectory, const Pose& T_page_run) {
  json ends = json::array();
  if (trajectory.poses.empty()) return ends;
  for (const auto& loop : summary.value("loop_stamps", json::array())) {
    for (const auto& seconds : loop) {
      ends.push_back(point_of(T_page_run * evaluation::nearest(trajectory.poses, from_seconds(seconds)).pose.p));
    }
  }
  return ends;
}

json map_of(const Run& run, const char* file, const Pose& T_page_run) {
  Cloud cloud = sample_map(run.folder / file, kMostMapPoints);
  for (auto& point : cloud.points) point = T_page_run * point;
  const PackedCloud packed = pack(cloud);
  return {{"run", run.name},           {"origin", point_of(packed.origin)},
          {"step", packed.step},       {"positions", packed.positions},
          {"colours", packed.colours}, {"total", cloud.total}};
}

/// A run that ended before its first frame leaves an empty file.
Trajectory trajectory_of(const Run& run) {
  const auto file = run.folder / "trajectory.tum";
  return std::filesystem::file_size(file) == 0 ? Trajectory{} : evaluation::read_trajectory(file);
}

/// The runs and the truth, on the first run's clock and in its frame. That frame is level, which the truth's need not
/// be, and aligning with a straight path would roll the map at random.
class PageData {
 public:
  explicit PageData(const Contents& contents) : contents_(&contents), first_(trajectory_of(contents.runs.at(0))) {
    if (!first_.poses.empty()) origin_ = first_.poses.front().stamp;
    data_ = {{"version", version()}, {"verdict", contents.verdict}, {"differences", differences(contents.runs)}};
    if (contents.table) data_["table"] = *contents.table;
    for (const auto& run : contents.runs) add(run);
    add_stretches();
    if (!contents.truth) return;
    const Trajectory shown = contents.truth->has_times ? between(*contents.truth, origin_, end_) : *contents.truth;
    data_["truth"] = path_of(shown.poses.empty() ? *contents.truth : shown, T_page_truth_.value_or(Pose{}));
  }

  const json& data() const { return data_; }

 private:
  void add(const Run& run) {
    const Trajectory trajectory = trajectory_of(run);
    if (!trajectory.poses.empty()) end_ = std::max(end_, trajectory.poses.back().stamp);
    json entry = {{"name", run.name}, {"errors", json::array()}, {"notes", json::array()}};
    entry["summary"] = json::parse(evaluation::read_file(run.folder / "summary.json"));
    entry["description"] = description_of(run);
    const Frames frames(run.folder / "frames.csv");
    entry["stages"] = stages_json(frames, entry["summary"]);
    entry["sight"] = sight_json(sights_.emplace_back(frames, sensors_by_node(entry["summary"]), to_seconds(origin_)));
    errors_.emplace_back();
    const Pose T_page_run = place(trajectory, entry);
    entry["path"] = path_of(trajectory, T_page_run);
    entry["loops"] = loops_of(entry["summary"], trajectory, T_page_run);
    entry["columns"] = columns_of(run.folder, origin_);
    entry["end_to_start_m"] = evaluation::end_to_start(trajectory);
    for (const char* file : {"map.ply", "map.pcd"}) {
      if (!data_.contains("map") && exists(run.folder / file)) data_["map"] = map_of(run, file, T_page_run);
    }
    data_["runs"].push_back(std::move(entry));
  }

  void add_stretches() {
    const std::vector<Stretch> stretches = stretches_of(sights_);
    data_["stretches"] = json::array();
    for (const Stretch& stretch : stretches) data_["stretches"].push_back(stretch_json(stretch, sights_));
    for (std::size_t i = 0; i < errors_.size(); ++i) {
      if (errors_[i].empty()) continue;
      const Slip slip = slip_of(errors_[i], stretches);
      data_["runs"][i]["slip"] = {{"blind_m", slip.blind}, {"elsewhere_m", slip.elsewhere}};
    }
  }

  /// Finds T_page_run, and adds the distances that remain to `entry`.
  Pose place(const Trajectory& trajectory, json& entry) {
    if (!contents_->truth) {
      const auto parting = evaluation::part_from(first_, trajectory);
      entry["errors"] = errors_of(parting.pairs, origin_);
      return parting.T_first_second;
    }
    try {
      evaluation::Protocol protocol = contents_->protocol;
      protocol.min_coverage = 0;  // The run may have been asked for a part of the recording.
      const auto result = evaluation::evaluate(*contents_->truth, trajectory, protocol);
      entry["errors"] = errors_of(result.pairs, origin_);
      entry["ate_m"] = result.position.rmse;
      entry["notes"] = result.notes;
      for (const Match& pair : result.pairs)
        errors_.back().push_back({to_seconds(pair.stamp - origin_), pair.estimate.p - pair.truth.p});
      if (!T_page_truth_) T_page_truth_ = result.T_truth_estimate.inverse();
      return *T_page_truth_ * result.T_truth_estimate;
    } catch (const InputError& error) {
      entry["notes"].push_back(error.what());
      return {};
    }
  }

  const Contents* contents_;
  Trajectory first_;
  Stamp origin_ = 0;
  Stamp end_ = 0;
  std::optional<Pose> T_page_truth_;
  std::vector<Sight> sights_;
  std::vector<std::vector<PositionError>> errors_;  ///< For each run, from the truth.
  json data_;
};

}  // namespace

void write_report(const Contents& contents, const std::filesystem::path& file) {
  write_page(file, PageData(contents).data(), {assets().scene, assets().run_page});
}

void write_run_report(const std::filesystem::path& folder) {
  const std::filesystem::path pipeline =
      json::parse(evaluation::read_file(folder / "summary.json")).value("pipeline", "run");
  Contents contents{{{run::pipeline_name(pipeline), folder}}};
  if (std::filesystem::exists(folder / "truth.tum")) contents.truth = evaluation::read_trajectory(folder / "truth.tum");
  write_report(contents, folder / "report.html");
}

}  // namespace plait::report
