#include "tools/run/interrupt.hpp"

#include <atomic>

namespace plait::run {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<int> living_interrupts = 0;

}  // namespace

Interrupt::Interrupt() {
  if (living_interrupts++ == 0) stop_requested = false;
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { stop_requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &earlier_interrupt_);
  sigaction(SIGTERM, &action, &earlier_terminate_);
}

Interrupt::~Interrupt() {
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
  --living_interrupts;
}

bool Interrupt::requested() { return stop_requested; }

}  // namespace plait::run
