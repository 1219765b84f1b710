#pragma once

#include "plait/correction.hpp"
#include "plait/node.hpp"

namespace plait {

/// Writes results into Setup::output_folder(). Its time does not count as the estimator's, and it sees no warm-up
/// frames. It should try its files in start(), so that a run never ends with nowhere to write.
class __attribute__((visibility("default"))) Sink : public Node {
 public:
  Role role() const final { return Role::kSink; }

  /// After each frame.
  virtual void write(const Estimate& posterior, const FrameResult& result) = 0;
  /// Once, after the backends have finished, also when the run was interrupted or a plugin failed.
  virtual void close(const Correction& correction) = 0;
};

}  // namespace plait
