#include "tools/cli/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <iostream>
#include <set>
#include <utility>

#include "plait/error.hpp"
#include "plait/yaml.hpp"

namespace plait::cli {
namespace {

namespace po = boost::program_options;
using Binding = Options::Binding;

/// Writes one argument's text to its variable, whichever type that has.
struct Store {
  const std::string& label;
  const std::string& text;

  Yaml parsed() const { return Yaml::argument(text, label, ""); }
  void operator()(bool* target) const { *target = true; }
  void operator()(int* target) const { *target = parsed().integer(); }
  void operator()(double* target) const { *target = parsed().number(); }
  void operator()(std::optional<double>* target) const { *target = parsed().number(); }
  void operator()(std::string* target) const { *target = text; }
  void operator()(std::filesystem::path* target) const { *target = text; }
  void operator()(std::vector<std::string>* target) const { target->push_back(text); }
};

bool repeats(const Binding& binding) { return std::holds_alternative<std::vector<std::string>*>(binding.target); }

std::string label_of(const Binding& binding) { return binding.positional ? binding.name : "--" + binding.name; }

po::options_description describe_options(const std::vector<Binding>& bindings) {
  po::options_description description("Options", 100);
  for (const Binding& binding : bindings) {
    if (binding.positional) continue;
    if (std::holds_alternative<bool*>(binding.target)) {
      description.add_options()(binding.name.c_str(), binding.help.c_str());
    } else {
      description.add_options()(binding.name.c_str(), po::value<std::string>()->value_name(binding.value_name),
                                binding.help.c_str());
    }
  }
  description.add_options()("help,h", "print this help");
  return description;
}

std::vector<po::option> split_arguments(const std::vector<std::string>& arguments,
                                        const po::options_description& description) {
  try {
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(arguments).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& option : description.options()) names.push_back("--" + option->long_name());
    const std::string name = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw InputError(fmt::format("unknown option {}; {}", name, suggest(name, names)));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

}  // namespace

Options::Options(std::string command, std::string about) : command_(std::move(command)), about_(std::move(about)) {}

Options& Options::positional(std::string name, Target target, std::string help, Need need) {
  bindings_.push_back({std::move(name), "", target, std::move(help), need, true});
  return *this;
}

Options& Options::option(std::string name, std::string value_name, Target target, std::string help, Need need) {
  bindings_.push_back({std::move(name), std::move(value_name), target, std::move(help), need, false});
  return *this;
}

// NOLINTNEXTLINE(readability-non-const-parameter): parsing writes through the Target that it becomes.
Options& Options::flag(std::string name, bool* target, std::string help) {
  return option(std::move(name), "", target, std::move(help));
}

std::string Options::usage() const {
  std::string usage = "Usage: plait " + command_;
  for (const Binding& binding : bindings_) {
    const std::string word = label_of(binding) + (binding.positional ? "" : " " + binding.value_name);
    if (binding.need == kRequired || binding.positional) {
      usage += fmt::format(" {}{}", binding.need == kRequired ? word : "[" + word + "]", repeats(binding) ? "..." : "");
    }
  }
  return usage + " [OPTIONS]";
}

bool Options::parse(const std::vector<std::string>& arguments) const {
  const po::options_description description = describe_options(bindings_);
  const std::vector<po::option> given = split_arguments(arguments, description);
  if (std::ranges::count(given, "help", &po::option::string_key) > 0) {
    std::cout << usage() << "\n\n" << about_ << "\n\n";
    for (const Binding& binding : bindings_) {
      if (binding.positional) std::cout << fmt::format("{}: {}\n", binding.name, binding.help);
    }
    std::cout << description;
    return false;
  }

  std::set<const Binding*> filled;
  for (const po::option& option : given) {
    const std::string text = option.value.empty() ? "" : option.value.front();
    const auto binding = std::ranges::find_if(bindings_, [&](const Binding& candidate) {
      if (!option.string_key.empty()) return !candidate.positional && candidate.name == option.string_key;
      return candidate.positional && (repeats(candidate) || !filled.contains(&candidate));
    });
    if (binding == bindings_.end()) throw InputError(fmt::format("`{}` is one argument too many\n{}", text, usage()));
    const std::string label = label_of(*binding);
    if (!filled.insert(&*binding).second && !repeats(*binding)) throw InputError(label + " is given twice");
    std::visit(Store{label, text}, binding->target);
  }
  for (const Binding& binding : bindings_) {
    if (binding.need == kOptional || filled.contains(&binding)) continue;
    throw InputError(fmt::format("{} is missing: {}\n{}", label_of(binding), binding.help, usage()));
  }
  return true;
}

}  // namespace plait::cli
