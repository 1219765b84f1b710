#include "tools/run/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <utility>

namespace plait::run {

ProgressBar::ProgressBar(std::string label, std::filesystem::path file)
    : label_(std::move(label)), file_(std::move(file)), visible_(!label_.empty() && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double fraction) {
  if (!visible_ && file_.empty()) return;
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  if (!file_.empty()) std::ofstream(file_) << done << '\n';
  if (!visible_) return;

  constexpr int kWidth = 30;
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  const std::string left = done > 0.02 ? fmt::format(", {:.0f} s left", elapsed * (1 - done) / done) : "";
  const std::string filled(static_cast<std::size_t>(done * kWidth), '#');
  fmt::print(stderr, "\r{:.24} [{:<{}}] {:3.0f}%{}\033[K", label_, filled, kWidth, 100 * done, left);
}

}  // namespace plait::run
