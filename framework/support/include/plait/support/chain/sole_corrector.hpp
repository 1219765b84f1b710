#pragma once

#include <string>

#include "plait/node.hpp"

namespace plait::keyframe_chain {

/// A member of each corrector. A correction replaces the one before, so two correctors would undo each other's.
class SoleCorrector {
 public:
  SoleCorrector() = default;
  SoleCorrector(const SoleCorrector&) = delete;
  SoleCorrector& operator=(const SoleCorrector&) = delete;
  ~SoleCorrector();

  /// From Node::start(). Throws InputError if another node of the same graph has made this call.
  void claim(const Setup& setup, const std::string& node);

 private:
  const Rig* graph_ = nullptr;  ///< Each graph has a rig of its own.
};

}  // namespace plait::keyframe_chain
