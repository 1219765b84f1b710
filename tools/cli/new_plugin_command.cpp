#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/output.hpp"
#include "plait/yaml.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"

namespace plait::cli {
namespace {

/// The templates are a working plugin of this name.
std::string renamed(std::string text, const std::string& name) {
  constexpr std::string_view kPlaceholder = "my_plugin";
  for (std::size_t at = 0; (at = text.find(kPlaceholder, at)) != std::string::npos; at += name.size()) {
    text.replace(at, kPlaceholder.size(), name);
  }
  return text;
}

void check_new_name(const std::string& name) {
  const std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.find_first_of(letters) != 0 ||
      name.find_first_not_of(std::string(letters) + "0123456789_-") != std::string::npos) {
    throw InputError(
        fmt::format("`{}` cannot name a plugin; use letters, digits, `_` and `-`, and start with a letter", name));
  }
  if (std::ranges::count(plugin_names(), name) > 0) {
    throw InputError(fmt::format("there is already a plugin `{}`; choose another name", name));
  }
  for (const char* reserved : {"all", "clean", "help", "install", "test", "null"}) {
    if (name == reserved)
      throw InputError(fmt::format("`{}` is a reserved word in CMake or YAML; choose another name", name));
  }
}

void make_empty_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(fmt::format("cannot create the folder {}: {}", folder.string(), error.message()));
  if (!std::filesystem::is_empty(folder)) throw InputError(folder.string() + " is not empty; choose another folder");
}

int write_plugin_project(const std::vector<std::string>& arguments) {
  std::string role;
  std::string name;
  std::filesystem::path out;
  Options options("new-plugin", "Writes a small project to start from: a plugin that works, its test and a pipeline.");
  options.positional("ROLE", &role, "measurement, fusion, backend or source")
      .positional("NAME", &name, "what pipelines will call the plugin")
      .option("out", "DIR", &out, "a new or empty folder for the project", Options::kRequired);
  if (!options.parse(arguments)) return kDone;

  const std::vector<std::string> roles{"measurement", "fusion", "backend", "source"};
  if (std::ranges::count(roles, role) == 0) {
    throw InputError(fmt::format("there is no template for the role `{}`; {}", role, suggest(role, roles)));
  }
  check_new_name(name);
  make_empty_folder(out);
  for (const std::string& part : {std::string("common"), role}) {
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(data_folder() / "templates" / part)) {
      std::ostringstream text;
      text << std::ifstream(file).rdbuf();
      write_file(out / renamed(file.filename(), name), renamed(text.str(), name));
    }
  }
  fmt::print(
      "Wrote the project. In {}, build, test and load it:\n"
      "  cmake -S . -B build -DCMAKE_PREFIX_PATH=\"{}\"\n"
      "  cmake --build build && ctest --test-dir build\n"
      "  export PLAIT_PLUGIN_PATH=$PWD/build\n"
      "  plait check pipeline.yaml\n",
      out.string(), data_folder().parent_path().parent_path().string());
  return kDone;
}

const Command kNewPluginCommand("new-plugin", "Start a plugin of your own", write_plugin_project);

}  // namespace
}  // namespace plait::cli
