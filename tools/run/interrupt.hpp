#pragma once

#include <csignal>

namespace plait::run {

/// While it lives, Ctrl-C and SIGTERM ask the work to stop instead of ending the process.
class Interrupt {
 public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  static bool requested();

 private:
  struct sigaction earlier_interrupt_ {};
  struct sigaction earlier_terminate_ {};
};

}  // namespace plait::run
