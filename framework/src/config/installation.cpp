#include "plait/installation.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "blame.hpp"
#include "config/abi.hpp"
#include "config/names.hpp"
#include "config/pipeline_spec.hpp"
#include "plait/measurement.hpp"

namespace plait {
namespace {

namespace fs = std::filesystem;

// The loader may have found libplait by a relative path, so ask before the program can change its directory.
const fs::path kLibraryFolder = [] {
  std::error_code ignored;
  return fs::canonical(boost::dll::this_line_location(ignored), ignored).parent_path();
}();

std::vector<fs::path> plugin_folders() {
  std::vector<fs::path> folders{kLibraryFolder / "plait"};
  const char* const extra = std::getenv("PLAIT_PLUGIN_PATH");
  std::istringstream list(extra == nullptr ? "" : extra);
  for (std::string entry; std::getline(list, entry, ':');) {
    if (entry.empty()) continue;  // Elsewhere this means the working directory, which the user did not name.
    std::error_code error;
    const fs::path folder = fs::canonical(entry, error);
    if (std::ranges::count(folders, folder) == 0) folders.push_back(error ? fs::absolute(entry) : folder);
  }
  return folders;
}

std::vector<std::string> stems_in(const std::vector<fs::path>& folders, std::string_view extension) {
  std::set<std::string> stems;
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
      if (file.extension() == extension) stems.insert(file.stem());
    }
  }
  return {stems.begin(), stems.end()};
}

fs::path find_plugin_file(const std::string& name) {
  std::vector<std::string> searched;
  std::vector<std::string> files;
  for (const fs::path& folder : plugin_folders()) {
    searched.push_back(folder);
    std::error_code ignored;
    const fs::path file = folder / (name + ".so");
    if (is_plain_name(name) && fs::exists(file, ignored)) files.push_back(file);
  }
  if (files.empty() && std::ranges::count(stems_in(plugin_folders(), ".left_out"), name) > 0) {
    throw InputError(fmt::format(
        "the plugin `{}` was left out of this build; take it off CMake's PLAIT_WITHOUT and build Plait again", name));
  }
  if (files.empty()) {
    throw InputError(fmt::format("there is no plugin `{}` in {} (PLAIT_PLUGIN_PATH adds folders); {}", name,
                                 fmt::join(searched, " or "), suggest(name, plugin_names())));
  }
  if (files.size() > 1) {
    throw InputError(fmt::format("two plugins are named `{}`: {} and {}; rename one", name, files[0], files[1]));
  }
  return files.front();
}

Plugin open_plugin(const std::string& name) {
  namespace mode = boost::dll::load_mode;
  const fs::path file = find_plugin_file(name);
  check_library(file);
  std::error_code error;
  const boost::dll::shared_library library(file, mode::rtld_now | static_cast<mode::type>(RTLD_NODELETE), error);
  if (error) {
    const char* const cause = dlerror();
    throw InputError(fmt::format("cannot load {}: {}; build it again against this Plait ({})", file.string(),
                                 cause == nullptr ? error.message() : cause, version()));
  }
  if (!library.has("plait_plugin")) {
    throw InputError(file.string() + " is no Plait plugin: it lacks `plait_plugin`, which PLAIT_PLUGIN(...) defines");
  }
  const PluginRecord* const record = library.get<const PluginRecord*()>("plait_plugin")();
  if (record == nullptr) throw InputError(file.string() + " is no Plait plugin: `plait_plugin` returns null");
  check_abi(file, record->abi);
  if (record->name != name) {
    throw InputError(
        fmt::format("{} holds the plugin `{}`; name the file {}.so", file.string(), record->name, record->name));
  }
  return {name, record->summary, file, record->create};
}

}  // namespace

std::string_view version() { return PLAIT_VERSION; }

fs::path data_folder() { return kLibraryFolder.parent_path() / "share" / "plait"; }

std::vector<std::string> config_names(std::string_view kind) {
  return stems_in({data_folder() / "configs" / kind}, ".yaml");
}

fs::path find_config(const std::string& name_or_file, const std::vector<std::string>& kinds, const fs::path& base) {
  std::vector<std::string> shipped;
  for (const std::string& kind : kinds) {
    for (const std::string& name : config_names(kind)) {
      if (name == name_or_file) return data_folder() / "configs" / kind / (name + ".yaml");
      shipped.push_back(name);
    }
  }
  std::error_code ignored;
  fs::path file = base / name_or_file;
  if (fs::exists(file, ignored) && !fs::is_directory(file, ignored)) return file;
  if (!is_plain_name(name_or_file)) throw InputError(fmt::format("there is no file `{}`", file.string()));
  throw InputError(fmt::format("`{}` is neither a file nor one of the shipped {}; {}", name_or_file, kinds.at(0),
                               suggest(name_or_file, shipped)));
}

std::vector<std::string> plugin_names() { return stems_in(plugin_folders(), ".so"); }

const Plugin& load_plugin(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, Plugin> loaded;
  const std::scoped_lock lock(mutex);
  const auto found = loaded.find(name);
  return found != loaded.end() ? found->second : loaded.emplace(name, open_plugin(name)).first->second;
}

DeclaredNode::DeclaredNode(const Plugin& plugin, const std::string& name) {
  Node stand_in;  // Takes the blame for a constructor that throws.
  stand_in.set_identity({name, plugin.name});
  node.reset(blaming(stand_in, plugin.create));
  node->set_identity(stand_in.identity());
  blaming(*node, [&] { node->declare(declaration); });
  if (node->role() == Role::kMeasurement) declaration.offer(dynamic_cast<Measurement&>(*node));

  std::set<std::string> keys(kNodeKeys.begin(), kNodeKeys.end());
  for (const Parameter& parameter : declaration.parameters()) {
    if (keys.insert(parameter.name).second) continue;
    throw InputError(fmt::format("{} declares the parameter `{}`, a name that is reserved or already taken",
                                 plugin.file.string(), parameter.name));
  }
}

std::string_view to_string(Role role) {
  constexpr std::array<std::string_view, 9> kNames{"source", "motion",  "service", "measurement", "calibration",
                                                   "fusion", "backend", "sink",    "starter"};
  return kNames.at(static_cast<std::size_t>(role));
}

}  // namespace plait
