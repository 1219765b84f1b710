#include "imu_errors.hpp"

#include <algorithm>
#include <cmath>

namespace plait::imu_motion {
namespace {

constexpr double kShortestFreeze = 0.03;  ///< s.
/// A peak is continued from this many samples on each side, which is enough for one that is nearly band-limited.
constexpr std::size_t kPeakReach = 10;
constexpr double kPeakDoubt = 0.3;  ///< The share of what was cut off that stays unknown.
constexpr double kSpikeOverSurroundings = 4;
constexpr double kSlowestForSpikes = 0.025;  ///< s. Between samples farther apart, anything may happen.
constexpr std::size_t kLongestPeak = 6;      ///< Samples.

/// Lagrange's polynomial at sample `at`, through the `reach` samples before `first` and as many from `end` on.
template <class Value>
double bridge(std::size_t first, std::size_t end, std::size_t reach, std::size_t at, const Value& value) {
  const auto knot = [&](std::size_t k) { return k < reach ? first - reach + k : end + k - reach; };
  const auto way = [](std::size_t from, std::size_t to) { return static_cast<double>(to) - static_cast<double>(from); };
  double sum = 0;
  for (std::size_t k = 0; k < 2 * reach; ++k) {
    double term = value(knot(k));
    for (std::size_t other = 0; other < 2 * reach; ++other) {
      if (other != k) term *= way(knot(other), at) / way(knot(other), knot(k));
    }
    sum += term;
  }
  return sum;
}

/// Whether the readings often change the other way than they just did, as noise makes it.
bool jitters(const std::vector<ImuSample>& samples) {
  std::size_t turns = 0;
  for (std::size_t i = 2; i < samples.size(); ++i) {
    const Vec3 now = samples[i].angular_rate - samples[i - 1].angular_rate;
    turns += now.dot(samples[i - 1].angular_rate - samples[i - 2].angular_rate) < -1e-10 ? 1 : 0;
  }
  return samples.size() > 10 && 3 * turns > samples.size();
}

double square(double x) { return x * x; }

/// The time that the samples `a` and `b` span within the frame.
double overlap(const Frame& frame, const ImuSample& a, const ImuSample& b) {
  return std::max(0.0, to_seconds(std::min(b.stamp, frame.end) - std::max(a.stamp, frame.begin)));
}

}  // namespace

std::vector<ImuSample> ImuErrors::live_samples(const Frame& frame) const {
  if (frame.end < noisy_since_ && jitters(frame.imu)) noisy_since_ = frame.end;
  if (frame.end < noisy_since_) return frame.imu;
  std::vector<ImuSample> live;
  for (auto first = frame.imu.begin(), end = first; first != frame.imu.end(); first = end) {
    end = std::find_if(first, frame.imu.end(), [&](const ImuSample& sample) {
      // Some gyroscopes read zero at rest.
      return sample.angular_rate != first->angular_rate ||
             (sample.angular_rate.isZero(0) && sample.specific_force != first->specific_force);
    });
    const bool stuck = end - first > 3 && to_seconds(end[-1].stamp - first->stamp) > kShortestFreeze;
    live.insert(live.end(), first, stuck ? first + 1 : end);
    if (stuck) live.push_back(end[-1]);
  }
  return live;
}

Mended ImuErrors::mend(const Frame& frame) {
  if (frame.imu.size() > 1) {
    const double mean =
        to_seconds(frame.imu.back().stamp - frame.imu.front().stamp) / static_cast<double>(frame.imu.size() - 1);
    period_ = std::min(mean, 1.1 * period_);
  }
  const double seconds = to_seconds(frame.end - frame.begin);
  Mended mended{live_samples(frame), rig_};
  const auto raise = [&](double& density, Instrument& instrument) {
    density = std::sqrt(square(density) + excess_variance(frame, instrument, mended) / seconds);
  };
  raise(mended.noise.gyroscope_noise_density, gyro_);
  raise(mended.noise.accelerometer_noise_density, accel_);
  return mended;
}

/// A real blow rings, and shows in the samples around it. One that stands alone may be a glitch or may be real, so it
/// is taken out, and the doubt is left for the other sensors to settle.
double ImuErrors::remove_spikes(const Frame& frame, const Instrument& instrument, Mended& mended) const {
  std::vector<ImuSample>& samples = mended.samples;
  const auto value = [&](std::size_t i) -> Vec3& { return samples[i].*instrument.reading; };
  double doubt = 0;
  for (std::size_t i = 2; i + 2 < samples.size() && period_ < kSlowestForSpikes; ++i) {
    const Vec3 between = 0.5 * (value(i - 1) + value(i + 1));
    const double height = (value(i) - between).norm();
    if (height < instrument.least_spike) continue;
    const double around = (value(i - 1) - value(i - 2)).norm() + (value(i + 1) - value(i - 1)).norm() +
                          (value(i + 2) - value(i + 1)).norm();
    if (height < kSpikeOverSurroundings * around) continue;
    value(i) = between;
    const double dt = overlap(frame, samples[i - 1], samples[i]);
    doubt += dt * std::min(height, instrument.least_spike);
    mended.spiked = mended.spiked || dt > 0;
  }
  return doubt;
}

/// Continues each clipped peak from the samples on its two sides.
double ImuErrors::restore_peaks(const Frame& frame, Instrument& instrument, Mended& mended) {
  std::vector<ImuSample>& samples = mended.samples;
  double doubt = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto value = [&](std::size_t i) -> double& { return (samples[i].*instrument.reading)[axis]; };
    for (std::size_t first = 1, end = 0; first + 1 < samples.size(); first = end) {
      const double level = value(first);
      for (end = first + 1; end < samples.size() && value(end) == level;) ++end;
      if (std::abs(level) < instrument.smallest_range) continue;
      if (end - first > 1) instrument.limit = std::max(instrument.limit, std::abs(level));
      if (std::abs(std::abs(level) - instrument.limit) > 0.01 * instrument.limit) continue;

      const bool bridged = first >= kPeakReach && end + kPeakReach <= samples.size() && end - first <= kLongestPeak;
      for (std::size_t i = first; i < end; ++i) {
        double excess = std::abs(level);
        if (bridged) {
          const double peak = bridge(first, end, kPeakReach, i, value);
          excess = std::max(peak / level - 1, 0.0) * std::abs(level);
          value(i) += std::copysign(excess, level);
        }
        const double dt = overlap(frame, samples[i - 1], samples[i]);
        doubt += dt * (kPeakDoubt * excess + 0.1 * kPeakDoubt * std::abs(level));
        mended.clipped |= dt > 0 && !bridged;
      }
    }
  }
  return doubt;
}

/// The variance, along each axis, that the frame's integral has beyond the rig's figure.
double ImuErrors::excess_variance(const Frame& frame, Instrument& instrument, Mended& mended) const {
  double unseen = remove_spikes(frame, instrument, mended);
  unseen += restore_peaks(frame, instrument, mended);
  const std::vector<ImuSample>& samples = mended.samples;
  const auto value = [&](std::size_t i) { return samples[std::min(i, samples.size() - 1)].*instrument.reading; };
  double rough = 0;
  Vec3 integral = Vec3::Zero();
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const double dt = overlap(frame, samples[i - 1], samples[i]);
    const double spacing = to_seconds(samples[i].stamp - samples[i - 1].stamp);
    integral += dt * value(i);

    // Vibration, and motion too quick for the sampling rate, both show in the second difference. For white noise its
    // variance is six times a sample's.
    rough += dt * spacing * (value(i - 1) - 2 * value(i) + value(i + 1)).squaredNorm() / (3 * 6);

    if (dt > 0 && spacing > 3.5 * period_) {
      unseen += dt * instrument.agility * spacing / 4;
      mended.interrupted = true;
    }
  }
  // The biases absorb a scale error in whatever is steady, such as gravity, but not in a turn.
  const bool is_gyro = instrument.reading == &ImuSample::angular_rate;
  const double steady = is_gyro ? 0 : kStandardGravity * to_seconds(frame.end - frame.begin);
  return square(options_.roughness) * rough + square(unseen) +
         square(options_.scale_error * (integral.norm() - steady));
}

}  // namespace plait::imu_motion
