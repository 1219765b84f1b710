#include <fmt/format.h>

#include <map>

#include "plait/error.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/reference/reference.hpp"

namespace plait::cli {
namespace {

/// Lists the plugins that work, and then says what is wrong with the others.
int list_plugins() {
  std::multimap<Role, const Plugin*> by_role;
  std::vector<std::string> refusals;
  for (const std::string& name : plugin_names()) {
    try {
      const Plugin& plugin = load_plugin(name);
      by_role.emplace(DeclaredNode(plugin, name).node->role(), &plugin);
    } catch (const std::runtime_error& error) {
      refusals.emplace_back(error.what());
    }
  }
  for (const auto& [role, plugin] : by_role) {
    fmt::print("{:<24} {:<12} {}\n", plugin->name, to_string(role), plugin->summary);
  }
  if (!refusals.empty()) throw InputError(fmt::format("{}", fmt::join(refusals, "\nplait: ")));
  return kDone;
}

int show_plugins(const std::vector<std::string>& arguments) {
  std::string name;
  bool markdown = false;
  bool schema = false;
  Options options("plugins", "Lists the plugins of the install and of the folders in PLAIT_PLUGIN_PATH.");
  options.positional("NAME", &name, "print this plugin's inputs and parameters", Options::kOptional)
      .flag("markdown", &markdown, "print the reference page")
      .flag("schema", &schema, "print a JSON Schema of pipeline files, for editors");
  if (!options.parse(arguments)) return kDone;
  if (markdown && schema) throw InputError("give --markdown or --schema, not both");
  if (name.empty() && !markdown && !schema) return list_plugins();

  std::vector<Plugin> plugins;
  for (const std::string& each : name.empty() ? plugin_names() : std::vector{name})
    plugins.push_back(load_plugin(each));
  if (markdown || schema) {
    fmt::print("{}", markdown ? reference::markdown(plugins) : reference::schema(plugins));
  } else {
    fmt::print("{}", reference::plain_text(plugins.front()));
  }
  return kDone;
}

const Command kPluginsCommand("plugins", "List the plugins, or show one's parameters", show_plugins);

}  // namespace
}  // namespace plait::cli
