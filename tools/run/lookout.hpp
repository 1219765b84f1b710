#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "plait/source.hpp"
#include "tools/rig_check/watch.hpp"

namespace plait::run {

/// Shows a source's messages to the rig check on their way. A wrong rig can make the estimator fifty times slower, so
/// at the first sign of one it reads on for the check alone. If the rig passes, it goes back to where it was.
class Lookout {
 public:
  /// `rewind` makes the source give the same messages again. Without a `watch`, nothing is checked.
  Lookout(Source& source, std::function<void()> rewind, rig_check::Watch* watch);

  /// Nothing at the end. Throws an InputError once the check has found a fault.
  std::optional<Message> next();
  /// What the source spent in Preparation for the messages that next() gave.
  double preparation_seconds() const { return preparation_seconds_; }

 private:
  std::optional<Message> read();
  void look_ahead();

  Source* source_;
  std::function<void()> rewind_;
  rig_check::Watch* watch_;
  std::size_t position_ = 0;  ///< In the source.
  std::size_t watched_ = 0;   ///< The watch sees each message once.
  bool looked_ahead_ = false;
  double preparation_seconds_ = 0;
};

}  // namespace plait::run
