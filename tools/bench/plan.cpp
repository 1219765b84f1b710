#include "tools/bench/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/rig_file.hpp"
#include "tools/bench/hashes.hpp"
#include "tools/bench/libraries.hpp"
#include "tools/evaluation/number_table.hpp"
#include "tools/run/inputs.hpp"

namespace plait::bench {
namespace {

namespace fs = std::filesystem;

run::Request request_for(const Suite& suite, const Recording& recording, const System& system) {
  run::Request request;
  request.recording = recording.path;
  request.rig = recording.rig;
  request.start = recording.start;
  request.duration = recording.duration;
  request.pipeline = system.pipeline;
  request.overlays = system.overlays;
  request.settings = system.settings;
  request.threads = suite.threads;
  request.skip_rig_check = !suite.rig_check;
  return request;
}

/// A word with a slash is taken from the suite's folder, and a bare one from PATH.
fs::path program_named(const std::string& word, const fs::path& folder) {
  if (word.find('/') != std::string::npos) return (folder / word).lexically_normal();
  const char* search = std::getenv("PATH");
  for (const fs::path place : evaluation::split_cells(search != nullptr ? search : "", ':')) {
    std::error_code ignored;
    if (fs::is_regular_file(place / word, ignored)) return fs::absolute(place / word);
  }
  return word;
}

class Planner {
 public:
  Planner(const Suite& suite, const fs::path& out, fs::path program, bool alone)
      : suite_(&suite), out_(out), program_(std::move(program)), alone_(alone), hashes_(out / ".hashes") {}

  void add(const Recording& recording, std::vector<Cell>& cells) {
    std::vector<Inputs> shared;
    std::optional<Opened> usual;
    for (const System& system : suite_->systems) shared.push_back(inputs_of(recording, system, usual));
    const Vec3& arm = suite_->protocol.lever_arm;
    const std::string scoring = hash_of_text(
        fmt::format("{} {} {} {}", hashes_.of(recording.truth.empty() ? recording.path : recording.truth),
                    hashes_.of(program_), suite_->protocol.name, fmt::join(arm.data(), arm.data() + 3, " ")));
    for (int repeat = 0; repeat < suite_->repeats; ++repeat) {
      for (std::size_t i = 0; i < shared.size(); ++i) {
        const System& system = suite_->systems[i];
        const bool ready = system.pipeline.empty() && system.command.empty();
        if (ready && repeat > 0 && system.trajectory.find("{repeat}") == std::string::npos) continue;
        complete(cells.emplace_back(Cell{&recording, &system, repeat, {}, {{}, shared[i], alone_}, scoring}));
      }
    }
    hashes_.save();
  }

 private:
  /// What a recording's source adds.
  struct Opened {
    Inputs inputs;
    std::optional<Rig> rig;
  };

  Opened open(const Pipeline& pipeline, const Recording& recording) {
    Opened opened;
    try {
      const auto source = pipeline.open_source(recording.path);
      add_plugin(load_plugin(source->identity().plugin), opened.inputs);
      opened.rig = recording.rig.empty() ? source->rig() : load_rig(recording.rig);
      if (opened.rig) add_rig(*opened.rig, opened.inputs);  // A recording's own may come from files beside it.
    } catch (const InputError& error) {
      opened.inputs["fault"] = hash_of_text(error.what());  // The run will refuse it too, and mark its cell.
    }
    return opened;
  }

  Inputs inputs_of(const Recording& recording, const System& system, std::optional<Opened>& usual) {
    if (system.pipeline.empty() && system.command.empty()) return {};
    Inputs inputs = {{"recording", hashes_.of(recording.path)}};
    if (!recording.rig.empty()) add_rig(load_rig(recording.rig), inputs);
    if (system.pipeline.empty()) return inputs;

    if (!suite_->rig_check) inputs["rig check"] = "off";
    inputs["plait"] = hashes_.of(program_);
    inputs["libplait"] = hashes_.of(own_library());
    const Pipeline pipeline = load_pipeline(request_for(*suite_, recording, system));
    Outline outline = pipeline.outline();
    // Opening a compressed recording can take minutes, so the pipelines that name no source share one look at it.
    const bool has_source = std::ranges::count(outline.nodes, Role::kSource, &Outline::Entry::role) > 0;
    if (!has_source && !usual) usual = open(pipeline, recording);
    const Opened opened = has_source ? open(pipeline, recording) : usual.value();
    inputs.insert(opened.inputs.begin(), opened.inputs.end());
    try {
      if (opened.rig) outline = pipeline.outline(&*opened.rig);
    } catch (const InputError& error) {
      inputs["fault"] = hash_of_text(error.what());
    }
    add_pipeline(outline, inputs);
    return inputs;
  }

  void add_rig(const Rig& rig, Inputs& inputs) {
    inputs["rig"] = hash_of_text(rig_to_yaml(rig));
    for (const Sensor& sensor : rig.sensors) {
      if (!sensor.mask_file.empty()) inputs["mask " + sensor.name] = hashes_.of(sensor.mask_file);
    }
  }

  void add_plugin(const Plugin& plugin, Inputs& inputs) {
    inputs["plugin " + plugin.name] = hashes_.of(plugin.file);
    for (const fs::path& library : libraries_of(plugin.file))
      inputs["library " + library.filename().string()] = hashes_.of(library);
  }

  /// With its plugins, and the files that its parameters name.
  void add_pipeline(const Outline& outline, Inputs& inputs) {
    inputs["pipeline"] = hash_of_text(outline.yaml);
    for (const Outline::Entry& node : outline.nodes) add_plugin(load_plugin(node.plugin), inputs);
    for (const auto& [parameter, file] : run::files_named_in(outline)) inputs["file " + parameter] = hashes_.of(file);
  }

  void complete(Cell& cell) {
    run::Request& request = cell.request =
        trials::perturbed(request_for(*suite_, *cell.recording, *cell.system), cell.repeat);
    request.out = out_ / "runs" / trials::folder_name(cell.recording->name) / trials::folder_name(cell.system->name) /
                  std::to_string(cell.repeat);
    cell.job.trial = trials::trial_of(request, program_);
    cell.job.trial.process.seconds = suite_->seconds;
    cell.job.trial.process.memory_mb = suite_->memory_mb;
    cell.job.inputs["options"] =
        fmt::format("start {} duration {} dropout {} seed {} threads {}", request.start, request.duration.value_or(0),
                    request.dropout, request.seed, request.threads);
    if (cell.system->pipeline.empty()) make_foreign(cell);
    cell.record = load_record(cell.job.record_file());
  }

  void make_foreign(Cell& cell) {
    const run::Request& request = cell.request;
    const std::map<std::string, std::string> values = {{"name", cell.recording->name},
                                                       {"recording", request.recording},
                                                       {"rig", request.rig},
                                                       {"out", request.out},
                                                       {"suite", suite_->folder},
                                                       {"repeat", fmt::to_string(cell.repeat)},
                                                       {"start", fmt::to_string(request.start)},
                                                       {"dropout", fmt::to_string(request.dropout)},
                                                       {"duration", fmt::to_string(request.duration.value_or(0))},
                                                       {"threads", fmt::to_string(request.threads)}};
    trials::Trial& trial = cell.job.trial;
    Inputs& inputs = cell.job.inputs;
    trial.is_plait = false;
    trial.trajectory = suite_->folder / fill(cell.system->trajectory, values);
    trial.process.directory = trial.folder;
    std::vector<std::string>& command = trial.process.command = {};
    if (cell.system->command.empty()) {
      inputs = {{"trajectory", hashes_.of(trial.trajectory)}};
      return;
    }
    for (const auto& word : cell.system->command) command.push_back(fill(word, values));
    command.front() = program_named(command.front(), suite_->folder);
    inputs["command"] =
        hash_of_text(fmt::format("{}\n{}", fmt::join(cell.system->command, "\n"), cell.system->trajectory));
    for (std::size_t i = 0; i < command.size(); ++i) {
      std::error_code ignored;
      const bool is_input = command[i].starts_with('/') && !command[i].starts_with(request.out.string()) &&
                            fs::is_regular_file(command[i], ignored);
      if (is_input) inputs[fmt::format("word {}", i)] = hashes_.of(command[i]);
    }
    for (const auto& file : cell.system->watched)
      inputs["file " + file] = hashes_.of(suite_->folder / fill(file, values));
  }

  const Suite* suite_;
  fs::path out_;
  fs::path program_;
  bool alone_;
  Hashes hashes_;
};

}  // namespace

void check(const Suite& suite) {
  constexpr std::size_t kMostRuns = 100'000;
  const std::size_t runs = suite.recordings.size() * suite.systems.size() * static_cast<std::size_t>(suite.repeats);
  if (runs > kMostRuns)
    throw InputError(fmt::format("the suite has {} runs, and {} is the limit; split it", runs, kMostRuns));
  for (const System& system : suite.systems) {
    try {
      if (!system.pipeline.empty()) load_pipeline(request_for(suite, {}, system)).outline();
    } catch (const InputError& error) {
      throw InputError(fmt::format("`{}` in the suite {}: {}", system.name, suite.name, error.what()));
    }
  }
  for (const Recording& recording : suite.recordings) {
    if (!recording.rig.empty()) load_rig(recording.rig);
    if (!recording.truth.empty()) evaluation::read_trajectory(recording.truth);
  }
}

std::vector<Cell> plan(const Suite& suite, const fs::path& out, const fs::path& program, bool alone) {
  Planner planner(suite, out, program, alone);
  std::vector<Cell> cells;
  for (const Recording& recording : suite.recordings) planner.add(recording, cells);
  return cells;
}

}  // namespace plait::bench
