#include "tools/live/rig_guard.hpp"

#include <utility>

#include "tools/rig_check/watch.hpp"

namespace plait::live {

RigGuard::RigGuard(const Rig& rig, std::vector<int> used, double findable_offset)
    : thread_(&RigGuard::work, this, std::cref(rig), std::move(used), findable_offset) {}

void RigGuard::work(const Rig& rig, const std::vector<int>& used, double findable_offset) {
  try {
    rig_check::Watch watch(rig, used, findable_offset);
    for (std::size_t known = 0; !watch.done();) {
      const std::optional<Message> message = queue_.pop();
      message ? watch.see(*message) : watch.finish();
      if (std::exchange(known, watch.findings().size()) != watch.findings().size()) {
        Verdict verdict{"", watch.notes()};
        for (const rig_check::Finding& finding : watch.findings()) {
          if (finding.level == rig_check::Finding::Level::kFault) verdict.fault += describe(finding) + " ";
        }
        if (!verdict.fault.empty()) verdict.fault.insert(0, "The rig does not fit the data. ");
        const std::scoped_lock lock(mutex_);
        verdict_ = std::move(verdict);
      }
      if (!message) break;
    }
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    verdict_.notes.push_back(std::string("The rig could not be checked: ") + error.what());
  }
  for (queue_.close(); queue_.pop();) {
  }
}

void RigGuard::finish() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
}

RigGuard::Verdict RigGuard::verdict() const {
  const std::scoped_lock lock(mutex_);
  return verdict_;
}

}  // namespace plait::live
