#include "config/pipeline_spec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/names.hpp"
#include "plait/installation.hpp"

namespace plait {
namespace {

constexpr int kMaxExtends = 16;
constexpr std::size_t kMaxNodes = 1000;

/// `NAME`, or `NAME/SENSOR` for one copy of a repeated node.
bool is_node_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  return is_plain_name(name.substr(0, slash)) &&
         (slash == std::string_view::npos || is_plain_name(name.substr(slash + 1)));
}

NodeSpec& node_named(std::vector<NodeSpec>& nodes, const std::string& name, const Yaml& origin) {
  const auto found = std::ranges::find(nodes, name, &NodeSpec::name);
  if (found != nodes.end()) return *found;
  if (!is_node_name(name) || name == "frames" || name == "ms") {
    origin.fail(
        fmt::format("a node cannot be named `{}`; use letters, digits, `_` and `-`, but not `frames` or `ms`", name));
  }
  if (nodes.size() == kMaxNodes) origin.fail(fmt::format("a pipeline has at most {} nodes", kMaxNodes));
  NodeSpec& added = nodes.emplace_back();
  added.name = name;
  added.origin = origin;
  return added;
}

void put_setting(std::vector<Setting>& settings, const Yaml& value, const std::filesystem::path& folder) {
  constexpr std::size_t kMaxSettings = 1000;
  std::erase_if(settings, [&](const Setting& earlier) { return earlier.value.key() == value.key(); });
  if (settings.size() == kMaxSettings) value.fail(fmt::format("a node has at most {} parameters", kMaxSettings));
  settings.push_back({value, folder});
}

/// `name: nodes` replaces an input, `name+: nodes` adds to it, and no nodes remove it.
void put_input(NodeSpec& node, const Yaml& value) {
  const bool appends = value.key().ends_with('+');
  const std::string name = value.key().substr(0, value.key().size() - (appends ? 1 : 0));
  auto input = std::ranges::find(node.inputs, name, &InputSpec::name);
  if (input == node.inputs.end()) input = node.inputs.insert(input, {name, {}});
  if (!appends) input->from.clear();
  for (const Yaml& from : value.one_or_more()) {
    const bool listed = std::ranges::count(input->from, from.text(), &Yaml::text) > 0;
    if (listed && !appends) from.fail(fmt::format("`{}` is listed twice in `{}`", from.text(), name));
    if (!listed) input->from.push_back(from);
    if (input->from.size() > kMaxNodes) from.fail(fmt::format("an input has at most {} nodes", kMaxNodes));
  }
  if (input->from.empty()) node.inputs.erase(input);
}

void put_key(NodeSpec& node, const Yaml& value, const std::filesystem::path& folder) {
  const std::string& key = value.key();
  if (key == "plugin") {
    if (!node.plugin.is_null() && node.plugin.text() != value.text()) {
      node.parameters.clear();
      node.enabled = true;
    }
    node.plugin = value;
  } else if (key == "inputs") {
    for (const Yaml& input : value.entries()) put_input(node, input);
  } else if (key == "sensor") {
    node.sensor = value;
  } else if (key == "for_each") {
    node.for_each = value;
  } else if (key == "enabled") {
    node.enabled = value.boolean();
  } else {
    put_setting(node.parameters, value, folder);
  }
}

}  // namespace

void PipelineSpec::apply(const Yaml& document, const std::filesystem::path& folder, int depth) {
  document.allow_only({"extends", "description", "frames", "nodes"});
  if (const Yaml* base = document.find("extends")) {
    if (depth == kMaxExtends) base->fail("`extends` goes round in a circle, or through more than 16 files");
    const std::string& name = base->text();
    const auto file = placed_at(*base, [&] { return find_config(name, {"pipelines", "overlays"}, folder); });
    apply(Yaml::load(file), file.parent_path(), depth + 1);
  }
  const Yaml* const about = document.find("description");
  description = about == nullptr || about->is_null() ? "" : about->text();
  if (const Yaml* rules = document.find("frames")) {
    for (const Yaml& rule : rules->entries()) put_setting(frames, rule, folder);
  }
  if (const Yaml* listed = document.find("nodes")) {
    for (const Yaml& entry : listed->entries()) {
      NodeSpec& node = node_named(nodes, entry.key(), entry);
      if (const Yaml* plugin = entry.find("plugin")) put_key(node, *plugin, folder);  // It may drop the parameters.
      for (const Yaml& value : entry.entries()) put_key(node, value, folder);
    }
  }
}

void PipelineSpec::migrate(const Yaml& migrations) {
  for (const Yaml& rule : migrations.at("retired").items()) {
    const auto is_retired = [&](const Setting& setting) { return setting.value.key() == rule.at("key").text(); };
    for (NodeSpec& node : nodes) {
      if (node.plugin.is_null() || node.plugin.text() != rule.at("plugin").text()) continue;
      const auto retired = std::ranges::find_if(node.parameters, is_retired);
      if (retired == node.parameters.end()) continue;
      const Yaml* const successor = rule.find("unless_zero");
      if (successor == nullptr || retired->value.number() == 0) {
        node.parameters.erase(retired);
        continue;
      }
      const std::vector<Setting> own = node.parameters;
      for (const Yaml& value : successor->entries()) put_key(node, value, {});
      for (const auto& [value, folder] : own) put_setting(node.parameters, value, folder);
    }
  }
}

void PipelineSpec::assign(const std::string& assignment) {
  const std::string place = "--set " + assignment;
  const std::size_t equals = assignment.find('=');
  const std::size_t dot = assignment.find('.');
  if (equals == std::string::npos || dot > equals) throw InputError(place + ": write NODE.KEY=VALUE");
  const std::string name = assignment.substr(0, dot);
  const std::string key = assignment.substr(dot + 1, equals - dot - 1);
  const std::string text = assignment.substr(equals + 1);

  constexpr std::string_view kInputs = "inputs.";
  const bool is_input = key.starts_with(kInputs) && name != "frames";
  const Yaml value = Yaml::argument(text, place, is_input ? key.substr(kInputs.size()) : key);
  if (name == "frames") {
    put_setting(frames, value, {});
  } else if (is_input) {
    put_input(node_named(nodes, name, value), value);
  } else {
    put_key(node_named(nodes, name, value), value, {});
  }
}

}  // namespace plait
