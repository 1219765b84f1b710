#pragma once

#include <string>
#include <vector>

#include "config/pipeline_spec.hpp"
#include "plait/frame.hpp"
#include "plait/installation.hpp"

namespace plait {

/// One node, made from its spec and given its parameters.
struct Instance {
  struct Edge {
    const Declaration::Input* input;
    std::size_t from;  ///< Into Assembly::instances.
  };

  Instance(const NodeSpec& node_spec, std::string node_name);
  void set(const std::vector<Setting>& parameters) const;
  Role role() const { return made.node->role(); }

  const NodeSpec* spec;
  std::string name;
  const Plugin* plugin;
  DeclaredNode made;
  const Sensor* repeated_for = nullptr;
  const Sensor* sensor = nullptr;  ///< The one that it claimed.
  std::vector<Edge> edges;
};

/// A pipeline's nodes for one rig, checked and connected.
struct Assembly {
  FrameRules frames;
  std::vector<Instance> instances;  ///< As listed.
  std::vector<std::size_t> order;   ///< Each after its inputs.
  std::vector<std::string> notes;
};

/// Keeps pointers into `spec` and `rig`. With no rig, no node is repeated and none gets a sensor.
Assembly assemble(const PipelineSpec& spec, const Rig* rig);

/// Gives each input its nodes, and finds the order.
void connect(Assembly& assembly, const PipelineSpec& spec);

}  // namespace plait
