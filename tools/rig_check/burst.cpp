#include "tools/rig_check/burst.hpp"

#include <algorithm>

namespace plait::rig_check {
namespace {

constexpr int kGyroSteps = 1000;
constexpr double kGyroStep = 2 * GyroWindow::kReach / kGyroSteps;
constexpr int kThumbnailBorder = 3;

}  // namespace

GyroWindow::GyroWindow(const std::deque<ImuSample>& samples, Stamp middle) {
  integrals_.reserve(kGyroSteps + 1);
  integrals_.emplace_back(Vec3::Zero());
  auto before = samples.begin();
  auto after = samples.begin();
  for (int step = 0; step < kGyroSteps; ++step) {
    const Stamp stamp = middle + from_seconds((step + 0.5) * kGyroStep - kReach);
    while (after != samples.end() && after->stamp <= stamp) before = after++;
    Vec3 rate = before->angular_rate;
    if (after != samples.end() && after != before) {
      rate +=
          (after->angular_rate - rate) * to_seconds(stamp - before->stamp) / to_seconds(after->stamp - before->stamp);
    }
    integrals_.emplace_back(integrals_.back() + rate * kGyroStep);
  }
}

Vec3 GyroWindow::integral(double time) const {
  const double place = (time + kReach) / kGyroStep;
  const int step = std::clamp(static_cast<int>(place), 0, kGyroSteps - 1);
  return integrals_[step] + (place - step) * (integrals_[step + 1] - integrals_[step]);
}

Vec3 GyroWindow::mean_rate(double centre, double span) const {
  constexpr int kTaps = 4;
  const double half = span / 2;
  Vec3 sum = Vec3::Zero();
  for (int tap = 0; tap < kTaps; ++tap) {
    const double end = centre + half * (tap + 0.5) / kTaps;
    sum += angle(end - half, end);
  }
  return sum / (kTaps * half);
}

Thumbnail::Thumbnail(const Image& image, Stamp stamp)
    : stamp_(stamp),
      factor_(std::max(1, static_cast<int>(std::lround(std::sqrt(image.width * image.height / 16000.0))))),
      width_(image.width / factor_),
      height_(image.height / factor_),
      detail_(static_cast<std::size_t>(width_) * height_) {
  // Four pixels of each block stand for all of it.
  const int near = factor_ / 4;
  const int far = factor_ - 1 - near;
  std::vector<std::int16_t> sums(detail_.size());
  for (int y = 0; y < height_; ++y) {
    const std::uint8_t* const upper = &image.grey[(y * factor_ + near) * image.width];
    const std::uint8_t* const lower = &image.grey[(y * factor_ + far) * image.width];
    for (int x = 0, left = 0; x < width_; ++x, left += factor_) {
      sums[y * width_ + x] =
          static_cast<std::int16_t>(upper[left + near] + upper[left + far] + lower[left + near] + lower[left + far]);
    }
  }
  const int down = kThumbnailBorder * width_;
  for (int i = down; i + down < std::ssize(sums); ++i) {
    const int around = sums[i - kThumbnailBorder] + sums[i + kThumbnailBorder] + sums[i - down] + sums[i + down];
    detail_[i] = static_cast<std::int8_t>(std::clamp((4 * sums[i] - around) / 4, -127, 127));
  }
}

std::optional<double> Thumbnail::at(const Vec2& pixel) const {
  const double x = (pixel.x() + 0.5) / factor_ - 0.5;
  const double y = (pixel.y() + 0.5) / factor_ - 0.5;
  const auto inside = [](double value, int size) {
    return value >= kThumbnailBorder && value < size - 1 - kThumbnailBorder;
  };
  if (!inside(x, width_) || !inside(y, height_)) return std::nullopt;
  const int column = static_cast<int>(x);
  const int row = static_cast<int>(y);
  const auto along = [&](int i) { return detail_[i] + (x - column) * (detail_[i + 1] - detail_[i]); };
  const double upper = along(row * width_ + column);
  return upper + (y - row) * (along((row + 1) * width_ + column) - upper);
}

}  // namespace plait::rig_check
