#pragma once

#include <mutex>
#include <thread>

#include "plait/graph.hpp"
#include "plait/message_queue.hpp"

namespace plait::live {

/// The rig check of `plait run`, on a thread of its own, which ends with the verdict.
class RigGuard {
 public:
  struct Verdict {
    std::string fault;  ///< Empty while none is proved.
    std::vector<std::string> notes;
  };

  /// As for a rig_check::Watch.
  RigGuard(const Rig& rig, std::vector<int> used, double findable_offset);
  RigGuard(const RigGuard&) = delete;
  RigGuard& operator=(const RigGuard&) = delete;
  ~RigGuard() { finish(); }

  /// From any thread. It never waits.
  void see(const Message& message) { queue_.push(message); }
  /// Judges what is still open.
  void finish();
  Verdict verdict() const;

 private:
  void work(const Rig& rig, const std::vector<int>& used, double findable_offset);

  MessageQueue queue_{std::size_t{64} << 20, Overflow::kDropOldest};
  mutable std::mutex mutex_;
  Verdict verdict_;
  std::thread thread_;
};

}  // namespace plait::live
