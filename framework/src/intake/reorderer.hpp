#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "intake/findings.hpp"
#include "plait/messages.hpp"

namespace plait {

/// Makes one sensor's stamps rise strictly. A message that leaves a gap waits briefly for those that should fill it.
class Reorderer {
 public:
  using Output = std::function<void(Message)>;

  Reorderer(const Sensor& sensor, Findings& findings, Output output);

  void push(Message message);
  /// Gives up on the gaps before all messages that are stamped up to `time`.
  void release_until(Stamp time);

  /// The stamp of the last message that was passed on.
  const std::optional<Stamp>& last() const { return last_; }
  /// The usual time between messages, or zero before the second.
  Stamp period() const { return period_; }

 private:
  struct Waiting {
    Message message;
    std::size_t overtaken = 0;  ///< By this many that came later with earlier stamps.
  };

  bool follows_on(Stamp stamp) const;
  void pass(Message message);
  void pass_first_waiting();

  const Sensor* sensor_;
  Findings* findings_;
  Output output_;
  std::size_t patience_;  ///< How many messages may overtake one.
  std::optional<Stamp> last_;
  Stamp period_ = 0;
  std::vector<Waiting> waiting_;  ///< In the order of their stamps.
};

}  // namespace plait
