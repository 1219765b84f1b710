#include "tools/report/differences.hpp"

#include <algorithm>
#include <map>

#include "plait/yaml.hpp"

namespace plait::report {
namespace {

using Settings = std::map<std::string, std::string>;

std::string text_of(const Yaml& value) {
  if (value.is_scalar()) return value.text();
  std::string list;
  for (const auto& item : value.is_map() ? value.entries() : value.items())
    list += (list.empty() ? "" : ", ") + text_of(item);
  return "[" + list + "]";
}

void flatten(const Yaml& value, const std::string& key, Settings& settings) {
  if (!value.is_map()) {
    settings[key] = text_of(value);
    return;
  }
  for (const auto& entry : value.entries()) flatten(entry, key + "." + entry.key(), settings);
}

Settings settings_of(const Run& run) {
  const Yaml pipeline = Yaml::load(run.folder / "pipeline.yaml");
  Settings settings;
  for (const auto& node : pipeline.at("nodes").entries()) flatten(node, node.key(), settings);
  if (const Yaml* frames = pipeline.find("frames")) flatten(*frames, "frames", settings);
  return settings;
}

}  // namespace

Table differences(const std::vector<Run>& runs) {
  Table table{"", {"Setting"}};
  std::vector<Settings> all;
  std::map<std::pair<std::string, std::string>, std::string> keys;  // By node, and then with its plugin first.
  for (const auto& run : runs) {
    table.header.push_back(run.name);
    for (const auto& [key, value] : all.emplace_back(settings_of(run))) {
      keys[{key.substr(0, key.find('.')), key.ends_with(".plugin") ? "" : key}] = key;
    }
  }
  for (const auto& [order, key] : keys) {
    // The plugin's row says enough of a node that only one run has.
    const auto has_node = [plugin = order.first + ".plugin"](const Settings& settings) {
      return settings.contains(plugin);
    };
    if (!order.second.empty() && std::ranges::count_if(all, has_node) == 1) continue;
    std::vector<Table::Cell> row = {{key}};
    for (const auto& settings : all) row.push_back({settings.contains(key) ? settings.at(key) : "–"});
    const auto differs = [&](const Table::Cell& cell) { return cell.text != row[1].text; };
    if (std::any_of(row.begin() + 1, row.end(), differs)) table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace plait::report
