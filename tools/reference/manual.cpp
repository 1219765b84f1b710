#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>

#include "plait/frame.hpp"
#include "plait/parameters.hpp"
#include "tools/reference/reference.hpp"

namespace plait::reference {
namespace {

std::string allowed_values(const Parameter& parameter) {
  if (!parameter.choices.empty()) return fmt::format("one of {}", fmt::join(parameter.choices, ", "));
  if (parameter.is_path) return "a file";
  constexpr std::array kKinds{"true or false", "whole number", "number", "text", "list of numbers"};
  std::string allowed = kKinds.at(parameter.target.index());
  if (std::isfinite(parameter.min)) allowed += fmt::format(" from {}", parameter.min);
  if (std::isfinite(parameter.max)) allowed += fmt::format(" up to {}", parameter.max);
  return allowed;
}

std::string default_value(const Parameter& parameter) {
  return parameter_value(parameter) + (parameter.unit.empty() ? "" : " " + parameter.unit);
}

std::string what_it_takes(const Declaration::Input& input) {
  constexpr std::array kCounts{"one", "optional", "a list of"};
  return fmt::format("{} {}", kCounts.at(static_cast<std::size_t>(input.count)), input.service);
}

/// Its role, its sensor and its services, in one line.
std::string facts(const DeclaredNode& made) {
  std::string line = fmt::format("Role: {}.", to_string(made.node->role()));
  if (const auto& claim = made.declaration.sensor_claim(); claim.target != nullptr) {
    line += fmt::format(" Sensor: {}.", claim.type.empty() ? "any" : claim.type);
  }
  for (const auto& group : made.declaration.group_claims()) line += fmt::format(" Reads every {}.", group.type);
  std::vector<std::string> services;
  for (const Declaration::Offer& offer : made.declaration.offers()) services.push_back(offer.service);
  return services.empty() ? line : fmt::format("{} Offers: {}.", line, fmt::join(services, ", "));
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '|' || letter == '<') result += '\\';
    result += letter == '\n' ? ' ' : letter;
  }
  return result;
}

std::string tables(const Declaration& declaration) {
  std::string text;
  if (!declaration.inputs().empty()) text += "\n| Input | Takes | Meaning |\n|---|---|---|\n";
  for (const Declaration::Input& input : declaration.inputs()) {
    text += fmt::format("| `{}` | {} | {} |\n", input.name, what_it_takes(input), escaped(input.help));
  }
  if (!declaration.parameters().empty()) text += "\n| Parameter | Default | Allowed | Meaning |\n|---|---|---|---|\n";
  for (const Parameter& parameter : declaration.parameters()) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", parameter.name, escaped(default_value(parameter)),
                        allowed_values(parameter), escaped(parameter.help));
  }
  return text;
}

}  // namespace

std::string plain_text(const Plugin& plugin) {
  const DeclaredNode made(plugin, plugin.name);
  std::string text =
      fmt::format("{}: {}\n{}\nFile: {}\n", plugin.name, plugin.summary, facts(made), plugin.file.string());
  if (!made.declaration.inputs().empty()) text += "\nInputs:\n";
  for (const Declaration::Input& input : made.declaration.inputs()) {
    text += fmt::format("  {} ({})\n      {}\n", input.name, what_it_takes(input), input.help);
  }
  if (!made.declaration.parameters().empty()) text += "\nParameters:\n";
  for (const Parameter& parameter : made.declaration.parameters()) {
    text += fmt::format("  {} = {} ({})\n      {}\n", parameter.name, default_value(parameter),
                        allowed_values(parameter), parameter.help);
  }
  return text;
}

std::string markdown(const std::vector<Plugin>& plugins) {
  std::map<Role, std::vector<std::string>> links;
  std::string sections;
  for (const Plugin& plugin : plugins) {
    const DeclaredNode made(plugin, plugin.name);
    links[made.node->role()].push_back(fmt::format("[{0}](#{0})", plugin.name));
    sections += fmt::format("\n## {}\n\n{}\n\n{}\n{}", plugin.name, escaped(plugin.summary), facts(made),
                            tables(made.declaration));
  }
  std::string page =
      "# Parameter reference\n\n`plait plugins --markdown` writes this page from the plugins' own declarations. "
      "[Pipelines](pipelines.md) tells how to set a parameter.\n\n| Role | Plugins |\n|---|---|\n";
  for (const auto& [role, names] : links) page += fmt::format("| {} | {} |\n", to_string(role), fmt::join(names, ", "));

  FrameRules rules;
  Declaration declaration;
  rules.declare(declaration);
  return page + "\n## frames\n\nA pipeline's `frames` section says how messages are cut into frames.\n" +
         tables(declaration) + sections;
}

}  // namespace plait::reference
