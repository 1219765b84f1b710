#pragma once

#include <stdexcept>

namespace plait {

/// A fault in what the user gave: a recording, rig, pipeline or option. It names the file, the cause and the way out.
class __attribute__((visibility("default"))) InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A node threw, or broke its interface's rules, during a run. It names the node and its plugin.
class __attribute__((visibility("default"))) PluginError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace plait
