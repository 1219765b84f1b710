#include "plait/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/names.hpp"

namespace plait {
namespace {

/// Writes a YAML value to a parameter's member, whichever type that has.
struct Assignment {
  const Parameter& parameter;
  const Yaml& value;
  const std::filesystem::path& folder;

  void check_range(double number) const {
    if (number >= parameter.min && number <= parameter.max) return;
    const bool low = number < parameter.min;
    value.fail(fmt::format("`{}` is {}, but must be at {} {}{}{}", parameter.name, number, low ? "least" : "most",
                           low ? parameter.min : parameter.max, parameter.unit.empty() ? "" : " ", parameter.unit));
  }

  void operator()(bool* member) const { *member = value.boolean(); }
  void operator()(int* member) const {
    *member = value.integer();
    check_range(*member);
  }
  void operator()(double* member) const {
    if (value.is_scalar() && value.text() == parameter_value(parameter)) return;  // A default may be infinite.
    *member = value.number();
    check_range(*member);
  }
  void operator()(std::vector<double>* member) const {
    *member = value.numbers();
    for (const double number : *member) check_range(number);
  }
  void operator()(std::string* member) const {
    *member = value.is_null() ? "" : value.text();
    if (parameter.is_path && !member->empty()) *member = std::filesystem::absolute(folder / *member).lexically_normal();
    if (parameter.choices.empty() || std::ranges::count(parameter.choices, *member) > 0) return;
    value.fail(fmt::format("`{}` cannot be `{}`; {}", parameter.name, *member, suggest(*member, parameter.choices)));
  }
};

struct Spelling {
  std::string operator()(const std::string* member) const { return yaml_text(*member); }
  std::string operator()(const std::vector<double>* member) const { return yaml_list(*member); }
  std::string operator()(const double* member) const { return yaml_number(*member); }
  std::string operator()(const int* member) const { return std::to_string(*member); }
  std::string operator()(const bool* member) const { return *member ? "true" : "false"; }
};

}  // namespace

void set_parameter(const Declaration& declaration, const Yaml& value, const std::string& owner,
                   const std::filesystem::path& folder) {
  const std::vector<Parameter>& parameters = declaration.parameters();
  const auto parameter = std::ranges::find(parameters, value.key(), &Parameter::name);
  if (parameter == parameters.end()) {
    const bool is_input = std::ranges::count(declaration.inputs(), value.key(), &Declaration::Input::name) > 0;
    value.fail(fmt::format("{} has no parameter `{}`; {}", owner, value.key(),
                           is_input ? "put it under `inputs`" : suggest(value.key(), names_of(parameters))));
  }
  std::visit(Assignment{*parameter, value, folder}, parameter->target);
}

std::string parameter_value(const Parameter& parameter) { return std::visit(Spelling{}, parameter.target); }

}  // namespace plait
