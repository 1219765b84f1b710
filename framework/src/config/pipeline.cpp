#include "plait/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "blame.hpp"
#include "config/assembly.hpp"
#include "plait/parameters.hpp"

namespace plait {
namespace {

std::string parameters_to_yaml(const Declaration& declaration, std::string_view indent) {
  std::string yaml;
  for (const Parameter& parameter : declaration.parameters()) {
    yaml += fmt::format("{}{}: {}\n", indent, yaml_text(parameter.name), parameter_value(parameter));
  }
  return yaml;
}

std::string inputs_to_yaml(const Instance& instance, const Assembly& assembly) {
  std::string yaml;
  for (const Declaration::Input& input : instance.made.declaration.inputs()) {
    std::vector<std::string> names;
    for (const Instance::Edge& edge : instance.edges) {
      if (edge.input == &input) names.push_back(yaml_text(assembly.instances[edge.from].name));
    }
    if (names.empty()) continue;
    const bool many = input.count == Declaration::Count::kMany;
    yaml += fmt::format("      {}: {}\n", yaml_text(input.name),
                        many ? fmt::format("[{}]", fmt::join(names, ", ")) : names.front());
  }
  return yaml.empty() ? "" : "    inputs:\n" + yaml;
}

std::string node_to_yaml(const Instance& instance, const Assembly& assembly, bool has_rig) {
  const NodeSpec& spec = *instance.spec;
  std::string yaml = fmt::format("  {}:\n    plugin: {}\n", yaml_text(instance.name), yaml_text(instance.plugin->name));
  yaml += "    enabled: true\n";  // base.yaml lists some nodes that are off.
  if (instance.sensor != nullptr) yaml += fmt::format("    sensor: {}\n", yaml_text(instance.sensor->name));
  for (const Yaml* unresolved : {&spec.sensor, &spec.for_each}) {
    if (has_rig || unresolved->is_null()) continue;
    yaml += fmt::format("    {}: {}\n", unresolved->key(), yaml_text(unresolved->text()));
  }
  return yaml + inputs_to_yaml(instance, assembly) + parameters_to_yaml(instance.made.declaration, "    ");
}

Outline::Entry outline_entry(const Instance& instance, const Assembly& assembly) {
  const std::string sensor = instance.sensor == nullptr ? "" : instance.sensor->name;
  Outline::Entry entry{instance.name, instance.plugin->name, instance.plugin->file, instance.role(), sensor, {}};
  for (const Instance::Edge& edge : instance.edges) {
    entry.edges.push_back({edge.input->name, assembly.instances[edge.from].name});
  }
  return entry;
}

std::vector<int> sensors_in_use(const Assembly& assembly, const Rig& rig) {
  std::set<int> sensors;
  if (rig.has_imu()) sensors.insert(rig.imu().index);
  for (const Instance& instance : assembly.instances) {
    if (instance.sensor != nullptr) sensors.insert(instance.sensor->index);
    for (const Declaration::GroupClaim& group : instance.made.declaration.group_claims()) {
      for (const Sensor* sensor : *group.target) sensors.insert(sensor->index);
    }
  }
  return {sensors.begin(), sensors.end()};
}

std::unique_ptr<Source> as_source(DeclaredNode& made) {
  auto* const source = dynamic_cast<Source*>(made.node.get());
  if (source == nullptr) throw InputError(describe(*made.node) + " is no source");
  static_cast<void>(made.node.release());  // NOLINT(bugprone-unused-return-value): `source` is the same object.
  return std::unique_ptr<Source>(source);
}

/// What every pipeline extends.
PipelineSpec base_spec() {
  PipelineSpec spec;
  spec.apply(Yaml::load(data_folder() / "configs" / "base.yaml"), {});
  return spec;
}

void require_recording(const std::filesystem::path& recording) {
  std::error_code error;
  if (std::filesystem::exists(std::filesystem::status(recording, error))) return;
  throw InputError(fmt::format("cannot read the recording {}: {}", recording.string(), error.message()));
}

}  // namespace

Pipeline::Pipeline(PipelineSpec spec) {
  spec.migrate(Yaml::load(data_folder() / "configs" / "migrations.yaml"));
  spec_ = std::make_shared<const PipelineSpec>(std::move(spec));
}

Pipeline Pipeline::load(const std::string& name_or_file) {
  const std::filesystem::path file = find_config(name_or_file, {"pipelines"});
  PipelineSpec spec = base_spec();
  spec.origin = file;
  spec.apply(Yaml::load(file), file.parent_path());
  return Pipeline(std::move(spec));
}

Pipeline Pipeline::parse(std::string_view yaml) {
  PipelineSpec spec = base_spec();
  spec.origin = "pipeline";
  spec.apply(Yaml::parse(yaml, spec.origin), {});
  return Pipeline(std::move(spec));
}

Pipeline& Pipeline::with(const std::string& name_or_file) {
  const std::filesystem::path file = find_config(name_or_file, {"overlays"});
  PipelineSpec spec = *spec_;
  spec.apply(Yaml::load(file), file.parent_path());
  spec.description = spec_->description;
  return *this = Pipeline(std::move(spec));
}

Pipeline& Pipeline::set(const std::string& assignment) {
  PipelineSpec spec = *spec_;
  spec.assign(assignment);
  return *this = Pipeline(std::move(spec));
}

const std::string& Pipeline::description() const { return spec_->description; }

Outline Pipeline::outline(const Rig* rig) const {
  Assembly assembly = assemble(*spec_, rig);
  Declaration rules;
  assembly.frames.declare(rules);

  Outline outline;
  if (!description().empty()) outline.yaml = fmt::format("description: {}\n", yaml_text(description()));
  outline.yaml += "frames:\n" + parameters_to_yaml(rules, "  ") + "nodes:\n";
  for (const std::size_t index : assembly.order) {
    outline.nodes.push_back(outline_entry(assembly.instances[index], assembly));
    outline.yaml += node_to_yaml(assembly.instances[index], assembly, rig != nullptr);
  }
  outline.notes = assembly.notes;
  if (rig == nullptr) return outline;
  const std::vector<int> used = sensors_in_use(assembly, *rig);
  for (const Sensor& sensor : rig->sensors) {
    if (std::ranges::count(used, sensor.index) > 0) continue;
    outline.notes.push_back(fmt::format("No node of this pipeline uses the sensor `{}`.", sensor.name));
  }
  return outline;
}

Graph Pipeline::build(Rig rig) const {
  Graph graph;
  graph.rig = std::make_shared<const Rig>(std::move(rig));
  Assembly assembly = assemble(*spec_, graph.rig.get());
  graph.frames = assembly.frames;
  graph.sensors = sensors_in_use(assembly, *graph.rig);
  for (const std::size_t index : assembly.order) {
    Instance& instance = assembly.instances[index];
    if (instance.role() != Role::kSource) graph.nodes.push_back(std::move(instance.made.node));
  }
  return graph;
}

std::unique_ptr<Source> Pipeline::open_source(const std::filesystem::path& recording) const {
  for (const NodeSpec& node : spec_->nodes) {
    if (!node.enabled || node.plugin.is_null() || !node.for_each.is_null()) continue;
    Instance instance(node, node.name);
    if (instance.role() != Role::kSource) continue;
    std::unique_ptr<Source> source = as_source(instance.made);
    blaming(*source, [&] { source->open(recording); });
    return source;
  }
  return plait::open_source(recording);
}

std::unique_ptr<Source> open_source(const std::filesystem::path& recording) {
  const Yaml listing = Yaml::load(data_folder() / "configs" / "sources.yaml");
  const std::vector<std::string> installed = plugin_names();
  std::string tried;
  for (const Yaml& name : listing.at("sources").items()) {
    if (std::ranges::count(installed, name.text()) == 0) {
      tried += fmt::format("\n  {}: left out of this build (see CMake's PLAIT_WITHOUT), so not asked", name.text());
      continue;
    }
    const Plugin& plugin = load_plugin(name.text());
    DeclaredNode made(plugin, "source");
    std::unique_ptr<Source> source = as_source(made);
    if (source->recognises(recording)) {
      source->open(recording);
      return source;
    }
    tried += fmt::format("\n  {}: {}", plugin.name, plugin.summary);
  }
  require_recording(recording);
  const char* const advice = std::filesystem::is_directory(recording) ? " (if it holds several, name one of them)" : "";
  throw InputError(
      fmt::format("{} is no kind of recording that these sources read{}; `--set source.plugin=NAME` names another:{}",
                  recording.string(), advice, tried));
}

}  // namespace plait
