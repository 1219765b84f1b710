#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plait/node.hpp"

namespace plait {

/// As in "0.1.0".
std::string_view version();

/// `share/plait` of the install or build tree that libplait was loaded from. It holds `configs` and `templates`.
std::filesystem::path data_folder();

/// The names of the shipped files `configs/KIND/NAME.yaml`, sorted.
std::vector<std::string> config_names(std::string_view kind);
/// The file that a user means. A bare name is a shipped file of the first of `kinds` that has it, as in
/// find_config("lio", {"pipelines"}); anything else is a path from `base`. Throws InputError if there is none.
std::filesystem::path find_config(const std::string& name_or_file, const std::vector<std::string>& kinds,
                                  const std::filesystem::path& base = {});

/// A loaded library. It is never unloaded.
struct Plugin {
  std::string name;
  std::string summary;
  std::filesystem::path file;
  Node* (*create)() = nullptr;
};

/// The names of the libraries in `lib/plait` and in the folders of PLAIT_PLUGIN_PATH, sorted. It loads none.
std::vector<std::string> plugin_names();
/// Loads NAME.so, once. Throws InputError if there is none, or two, or it is no plugin, or it was built otherwise.
const Plugin& load_plugin(const std::string& name);

/// A new node, which has declared itself and still has its default parameters.
struct DeclaredNode {
  DeclaredNode(const Plugin& plugin, const std::string& name);

  std::unique_ptr<Node> node;
  Declaration declaration;
};

/// As in "measurement".
std::string_view to_string(Role role);

}  // namespace plait
