#include "tools/run/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace plait::run {

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), visible_(!label_.empty() && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double fraction) {
  if (!visible_) return;
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;

  constexpr int kWidth = 30;
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  const std::string left = done > 0.02 ? fmt::format(", {:.0f} s left", elapsed * (1 - done) / done) : "";
  const std::string filled(static_cast<std::size_t>(done * kWidth), '#');
  fmt::print(stderr, "\r{:.24} [{:<{}}] {:3.0f}%{}\033[K", label_, filled, kWidth, 100 * done, left);
}

}  // namespace plait::run
