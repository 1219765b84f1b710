#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace plait::cli {

/// A subcommand's arguments, each bound to the variable that receives it. Help and errors come from the bindings.
class Options {
 public:
  /// A bool is a flag, and a vector may be given many times.
  using Target = std::variant<bool*, int*, double*, std::optional<double>*, std::string*, std::filesystem::path*,
                              std::vector<std::string>*>;
  enum Need { kOptional, kRequired };

  /// `about` says in a sentence or two what `plait COMMAND` does.
  Options(std::string command, std::string about);

  /// An argument with no name before it, as in positional("RECORDING", &recording, "a bag").
  Options& positional(std::string name, Target target, std::string help, Need need = kRequired);
  /// As in option("out", "DIR", &out, "where results go", Options::kRequired).
  Options& option(std::string name, std::string value_name, Target target, std::string help, Need need = kOptional);
  Options& flag(std::string name, bool* target, std::string help);

  /// Fills the variables. Returns false if it printed the help instead. Throws InputError for bad usage.
  bool parse(const std::vector<std::string>& arguments) const;

  struct Binding {
    std::string name;
    std::string value_name;
    Target target;
    std::string help;
    Need need = kOptional;
    bool positional = false;
  };

 private:
  std::string usage() const;

  std::string command_;
  std::string about_;
  std::vector<Binding> bindings_;
};

}  // namespace plait::cli
