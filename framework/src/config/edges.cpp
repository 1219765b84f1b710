#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "config/assembly.hpp"
#include "config/names.hpp"
#include "plait/measurement.hpp"

namespace plait {
namespace {

using Count = Declaration::Count;

/// The instances that `name` stands for in an input of `user`: none if the node is left out, several if it is repeated.
std::vector<std::size_t> instances_named(const Assembly& assembly, const Instance& user, const Yaml& name) {
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < assembly.instances.size(); ++index) {
    const Instance& other = assembly.instances[index];
    const Sensor* const own = user.repeated_for;
    const Sensor* const theirs = other.repeated_for;
    const bool another_sensors = own != nullptr && theirs != nullptr && own != theirs && own->type == theirs->type;
    const bool is_that_copy = theirs != nullptr && other.spec->name + "/" + theirs->name == name.text();
    if (is_that_copy || (other.spec->name == name.text() && !another_sensors)) found.push_back(index);
  }
  return found;
}

void require_node(const PipelineSpec& spec, const Yaml& name) {
  const std::string& text = name.text();
  const auto matches = [&](const NodeSpec& node) {
    return node.name == text || (!node.for_each.is_null() && text.starts_with(node.name + "/"));
  };
  if (std::ranges::any_of(spec.nodes, matches)) return;
  name.fail(fmt::format("there is no node `{}`; {}", text, suggest(text, names_of(spec.nodes))));
}

/// For an input that takes one node: the copy on the user's own sensor, or else the first.
std::size_t one_copy(Assembly& assembly, const Instance& user, const std::vector<std::size_t>& copies) {
  for (const std::size_t index : copies) {
    if (assembly.instances[index].repeated_for == user.sensor) return index;
  }
  assembly.notes.push_back(fmt::format("Node `{}` takes `{}`, the first of several copies.", user.name,
                                       assembly.instances[copies.front()].name));
  return copies.front();
}

void* provider_for(const Declaration::Input& input, const Instance& provider, const Yaml& name) {
  std::vector<std::string> offered;
  for (const Declaration::Offer& offer : provider.made.declaration.offers()) {
    if (offer.service == input.service) return offer.provider;
    offered.push_back(offer.service);
  }
  if (offered.empty()) offered.emplace_back("nothing");
  name.fail(fmt::format("input `{}` takes a {}, but node `{}` (plugin {}) offers {}", input.name, input.service,
                        provider.name, provider.plugin->name, fmt::join(offered, " and ")));
}

void connect_input(Assembly& assembly, const PipelineSpec& spec, Instance& user, const Declaration::Input& input) {
  const auto given = std::ranges::find(user.spec->inputs, input.name, &InputSpec::name);
  if (given == user.spec->inputs.end()) {
    if (input.count != Count::kOne) return;
    user.spec->plugin.fail(fmt::format("node `{}` needs `inputs: {{{}: NODE}}`, where NODE offers a {}", user.name,
                                       input.name, input.service));
  }
  if (input.count != Count::kMany && given->from.size() > 1) {
    given->from[1].fail(fmt::format("input `{}` of node `{}` takes one node, not a list", input.name, user.name));
  }
  std::set<std::size_t> connected;
  for (const Yaml& name : given->from) {
    require_node(spec, name);
    std::vector<std::size_t> providers = instances_named(assembly, user, name);
    if (providers.empty() && input.count == Count::kOne) {
      name.fail(fmt::format("node `{}` cannot do without `{}`, which is disabled or has no sensor in the rig",
                            user.name, name.text()));
    }
    if (providers.size() > 1 && input.count != Count::kMany) providers = {one_copy(assembly, user, providers)};
    for (const std::size_t index : providers) {
      if (!connected.insert(index).second) name.fail(fmt::format("`{}` is listed twice", name.text()));
      input.connect(provider_for(input, assembly.instances[index], name));
      user.edges.push_back({&input, index});
    }
  }
}

void refuse_unknown_inputs(const Instance& user) {
  const std::vector<std::string> declared = names_of(user.made.declaration.inputs());
  for (const InputSpec& given : user.spec->inputs) {
    if (std::ranges::count(declared, given.name) > 0) continue;
    given.from.front().fail(fmt::format("node `{}` (plugin {}) has no input `{}`; {}", user.name, user.plugin->name,
                                        given.name, suggest(given.name, declared)));
  }
}

/// Puts an instance into the order, after its inputs. `path` holds those that wait for it.
void put_in_order(Assembly& assembly, std::size_t index, std::vector<std::string>& path) {
  if (std::ranges::count(assembly.order, index) > 0) return;
  const Instance& instance = assembly.instances[index];
  const auto repeat = std::ranges::find(path, instance.name);
  if (repeat != path.end()) {
    instance.spec->origin.fail(
        fmt::format("inputs form a cycle: {} needs {}", fmt::join(repeat, path.end(), " needs "), instance.name));
  }
  std::set<std::size_t> inputs;
  for (const Instance::Edge& edge : instance.edges) inputs.insert(edge.from);
  path.push_back(instance.name);
  for (const std::size_t input : inputs) put_in_order(assembly, input, path);
  path.pop_back();
  assembly.order.push_back(index);
}

void note_unfused_measurements(Assembly& assembly) {
  std::set<std::size_t> used;
  for (const Instance& user : assembly.instances) {
    for (const Instance::Edge& edge : user.edges) {
      if (edge.input->service == Measurement::kService) used.insert(edge.from);
    }
  }
  for (const std::size_t index : assembly.order) {
    const Instance& instance = assembly.instances[index];
    if (instance.role() != Role::kMeasurement || used.contains(index)) continue;
    assembly.notes.push_back(
        fmt::format("Measurement `{}` is not fused: the fusion node's inputs do not list it.", instance.name));
  }
}

}  // namespace

void connect(Assembly& assembly, const PipelineSpec& spec) {
  for (Instance& user : assembly.instances) {
    refuse_unknown_inputs(user);
    for (const Declaration::Input& input : user.made.declaration.inputs()) connect_input(assembly, spec, user, input);
  }
  std::vector<std::string> path;
  for (std::size_t index = 0; index < assembly.instances.size(); ++index) put_in_order(assembly, index, path);
  note_unfused_measurements(assembly);
}

}  // namespace plait
