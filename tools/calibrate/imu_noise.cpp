#include "tools/calibrate/imu_noise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "plait/rig.hpp"
#include "plait/statistics.hpp"

namespace plait::calibrate {
namespace {

constexpr double kWindowSeconds = 1;
constexpr double kLowestHertz = 12;
constexpr double kHighestHertz = 40;
constexpr std::size_t kFewestWindows = 3;

/// The power at one frequency under a Hann window, as a mean over the axes. White noise of density d gives d².
double power_at(const std::vector<Vec3>& readings, double cycles, double period) {
  const auto count = static_cast<double>(readings.size());
  Vec3 real = Vec3::Zero();
  Vec3 imaginary = Vec3::Zero();
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const double phase = 2 * std::numbers::pi * static_cast<double>(i) / count;
    const Vec3 windowed = (1 - std::cos(phase)) * readings[i];
    real += std::cos(cycles * phase) * windowed;
    imaginary += std::sin(cycles * phase) * windowed;
  }
  return (real.squaredNorm() + imaginary.squaredNorm()) * period / (3 * 1.5 * count);
}

}  // namespace

std::optional<Density> noise_density(const std::deque<ImuSample>& samples, Vec3 ImuSample::*reading) {
  if (samples.size() < 2) return std::nullopt;
  std::vector<double> periods;
  for (std::size_t i = 1; i < samples.size(); ++i)
    periods.push_back(to_seconds(samples[i].stamp - samples[i - 1].stamp));
  const double period = median(periods);
  const auto length = static_cast<std::size_t>(std::lround(kWindowSeconds / period));
  const double highest = std::min(kHighestHertz, 0.3 / period);
  if (highest < 2 * kLowestHertz) return std::nullopt;

  std::vector<double> floors;
  std::vector<Vec3> window(length);
  for (std::size_t first = 0; first + length <= samples.size(); first += length) {
    for (std::size_t i = 0; i < length; ++i) window[i] = samples[first + i].*reading;
    std::vector<double> powers;
    for (int cycles = kLowestHertz * kWindowSeconds; cycles <= highest * kWindowSeconds; ++cycles)
      powers.push_back(power_at(window, cycles, period));
    constexpr double kMedianPower = 0.891;  // Of χ² with six degrees of freedom, over its mean.
    floors.push_back(std::sqrt(median(powers) / kMedianPower));
  }
  if (floors.size() < kFewestWindows) return std::nullopt;
  // Noise is not the same throughout, so its σ is its spread.
  const Density density{median(floors), (quantile(floors, 0.84) - quantile(floors, 0.16)) / 2};
  constexpr double kNoiseless = 1e-7;
  // White noise is steady. What swells with the motion is the motion itself, as when readings were interpolated.
  // And a floor far above a cheap IMU's is real shaking, such as footfalls, which the IMU measures rightly.
  const ImuNoise cheap;
  const bool is_gyroscope = reading == &ImuSample::angular_rate;
  const double most = 3 * (is_gyroscope ? cheap.gyroscope_noise_density : cheap.accelerometer_noise_density);
  return density.value > kNoiseless && density.value < most && density.sigma < density.value / 2
             ? std::optional(density)
             : std::nullopt;
}

}  // namespace plait::calibrate
