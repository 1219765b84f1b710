#pragma once

#include <exception>
#include <string>

#include "plait/error.hpp"
#include "plait/node.hpp"

namespace plait {

inline std::string describe(const Node& node) {
  return "node `" + node.identity().node + "` (plugin " + node.identity().plugin + ")";
}

/// Calls into a node, and puts its name on whatever it throws.
template <class Call>
auto blaming(const Node& node, Call&& call) {
  try {
    return call();
  } catch (const PluginError&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(describe(node) + ": " + error.what());
  } catch (const std::exception& error) {
    throw PluginError(describe(node) + " failed: " + error.what());
  } catch (...) {
    throw PluginError(describe(node) + " threw something that is no std::exception");
  }
}

}  // namespace plait
