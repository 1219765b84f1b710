#pragma once

#include <chrono>
#include <string>

namespace plait::run {

/// One line on standard error that fills up, and is wiped at the end. It draws only on a terminal.
class ProgressBar {
 public:
  /// With no label it draws nothing.
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `fraction` is from 0 to 1. It redraws at most ten times a second.
  void show(double fraction);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool visible_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace plait::run
