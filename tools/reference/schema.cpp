#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "plait/frame.hpp"
#include "tools/reference/reference.hpp"

namespace plait::reference {
namespace {

using Json = nlohmann::ordered_json;

Json typed(Json type, const std::string& description) {
  return {{"type", std::move(type)}, {"description", description}};
}

Json closed_object(Json properties) {
  return {{"type", "object"}, {"additionalProperties", false}, {"properties", std::move(properties)}};
}

Json parameter_schema(const Parameter& parameter) {
  constexpr std::array kTypes{"boolean", "integer", "number", "string", "array"};
  Json schema = typed(kTypes.at(parameter.target.index()),
                      parameter.help + (parameter.unit.empty() ? "" : " In " + parameter.unit + "."));
  std::visit([&](const auto* member) { schema["default"] = *member; }, parameter.target);
  if (!parameter.choices.empty()) schema["enum"] = parameter.choices;
  Json& number = schema["type"] == "array" ? (schema["items"] = {{"type", "number"}}) : schema;
  if (std::isfinite(parameter.min)) number["minimum"] = parameter.min;
  if (std::isfinite(parameter.max)) number["maximum"] = parameter.max;
  return schema;
}

Json parameter_schemas(const Declaration& declaration) {
  Json schemas = Json::object();
  for (const Parameter& parameter : declaration.parameters()) schemas[parameter.name] = parameter_schema(parameter);
  return schemas;
}

/// What a node may hold if it names this plugin.
Json plugin_schema(const Plugin& plugin, const Json& common_keys) {
  const DeclaredNode made(plugin, plugin.name);
  Json inputs = Json::object();
  for (const Declaration::Input& input : made.declaration.inputs()) {
    inputs[input.name] = {{"description", input.help}};
    if (input.count == Declaration::Count::kMany) inputs[input.name + "+"] = true;
  }
  Json keys = parameter_schemas(made.declaration);
  for (const auto& common : common_keys.items()) keys[common.key()] = true;
  keys["inputs"] = closed_object(inputs);
  const Json names_it = {{"required", Json::array({"plugin"})}, {"properties", {{"plugin", {{"const", plugin.name}}}}}};
  return {{"if", names_it}, {"then", closed_object(keys)}};
}

Json node_schema(const std::vector<Plugin>& plugins) {
  Json keys = {{"plugin", typed("string", "The library that this node comes from.")},
               {"inputs", typed("object", "The nodes that this one uses.")},
               {"sensor", typed("string", "Which of the rig's sensors it works on.")},
               {"enabled", typed("boolean", "False leaves the node out.")},
               {"for_each", typed("string", "Repeats the node for each of the rig's sensors of this type.")}};
  Json cases = Json::array();
  for (const Plugin& plugin : plugins) {
    keys["plugin"]["enum"].push_back(plugin.name);
    cases.push_back(plugin_schema(plugin, keys));
  }
  return {{"type", "object"}, {"properties", keys}, {"allOf", cases}};
}

}  // namespace

std::string schema(const std::vector<Plugin>& plugins) {
  FrameRules rules;
  Declaration declaration;
  rules.declare(declaration);
  Json root = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "Plait pipeline"}};
  root.update(closed_object({{"extends", typed("string", "The shipped pipeline or the file that this one changes.")},
                             {"description", typed("string", "What this pipeline is for.")},
                             {"frames", closed_object(parameter_schemas(declaration))},
                             {"nodes", {{"type", "object"}, {"additionalProperties", node_schema(plugins)}}}}));
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace plait::reference
