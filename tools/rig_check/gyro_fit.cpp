#include "tools/rig_check/gyro_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "plait/alignment.hpp"

namespace plait::rig_check {
namespace {

/// Below this, in rad/s, the measured rates are limited by the model of the motion rather than by the scene.
constexpr double kRateFloor = 0.01;

Vec3 median_of(const std::vector<Vec3>& vectors) {
  Vec3 median;
  std::vector<double> values(vectors.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(vectors, values.begin(), [&](const Vec3& vector) { return vector[axis]; });
    std::ranges::sort(values);
    median[axis] = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
  }
  return median;
}

std::vector<Vec3> centred(std::vector<Vec3> vectors) {
  const Vec3 median = median_of(vectors);
  for (Vec3& vector : vectors) vector -= median;
  return vectors;
}

}  // namespace

double trimmed_mean(std::vector<double> values) {
  std::ranges::sort(values);
  values.resize(values.size() - values.size() / 6);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

GyroFit::GyroFit(std::span<const Turn> turns) {
  for (const auto& [burst, motion] : turns) {
    if (motion.sharpness < kMinSharpness) continue;
    const Mat3 information = motion.rate_information * kRateFloor * kRateFloor;
    const Mat3 trust = (information + Mat3::Identity()).inverse() * information;
    samples_.push_back({&burst, motion.rate(burst), trust, spectrum_of(trust).values[2]});
  }
}

std::vector<Vec3> GyroFit::predict(const Coupling& coupling) const {
  std::vector<Vec3> rates;
  rates.reserve(samples_.size());
  for (const Sample& sample : samples_) {
    rates.emplace_back(coupling.gain * sample.burst->imu.mean_rate(-coupling.delay, sample.burst->span));
  }
  return rates;
}

std::vector<Vec3> GyroFit::excess(const Coupling& coupling) const {
  std::vector<Vec3> differences = predict(coupling);
  for (int i = 0; i < size(); ++i) differences[i] = samples_[i].rate - differences[i];
  return differences;
}

std::vector<Vec3> GyroFit::errors(const Coupling& coupling) const { return centred(excess(coupling)); }

Vec3 GyroFit::bias(const Coupling& coupling) const { return median_of(excess(coupling)); }

double GyroFit::misfit(const Coupling& coupling) const {
  const std::vector<Vec3> left = errors(coupling);
  std::vector<double> sizes(left.size());
  for (int i = 0; i < size(); ++i) sizes[i] = std::sqrt(std::abs(left[i].dot(samples_[i].trust * left[i])));
  return trimmed_mean(std::move(sizes));
}

double GyroFit::scale() const {
  const auto spread = [](const std::vector<Vec3>& rates) {
    std::vector<double> sizes(rates.size());
    std::ranges::transform(rates, sizes.begin(), [](const Vec3& rate) { return rate.norm(); });
    return trimmed_mean(std::move(sizes)) + 1e-9;
  };
  return spread(errors({})) / spread(centred(predict({.gain = Mat3::Identity()})));
}

Spectrum GyroFit::axes(const Coupling& coupling) const {
  Mat3 scatter = Mat3::Zero();
  for (const Vec3& rate : centred(predict(coupling))) scatter += rate * rate.transpose();
  return spectrum_of(scatter / size());
}

/// Reweighted so that it minimises the sum of the errors rather than of their squares. About an axis that the scene
/// left free, the prediction stands in for the measured rate.
Coupling GyroFit::align(const Coupling& start) const {
  const std::vector<Vec3> from = predict(start);
  Pose fit;  // The translation is the bias.
  for (int round = 0; round < 5; ++round) {
    RigidFit next;
    for (int i = 0; i < size(); ++i) {
      const Sample& sample = samples_[i];
      const Vec3 predicted = fit * from[i];
      const Vec3 error = sample.trust * (sample.rate - predicted) / sample.most_trust;
      next.add(from[i], round == 0 ? sample.rate : Vec3(predicted + error),
               sample.most_trust / (0.3 * kRateFloor + (round == 0 ? 0 : error.norm())));
    }
    fit = next.T_to_from();
  }
  return {fit.R * start.gain, start.delay};
}

template <class Make>
Coupling GyroFit::search_delay(const Make& coupling_at, double reach) const {
  Coupling best;
  double least = std::numeric_limits<double>::infinity();
  const auto sweep = [&](double centre, double step, int steps) {
    for (int i = -steps; i <= steps; ++i) {
      const Coupling coupling = coupling_at(centre + i * step);
      const double left = misfit(coupling);
      if (left < least) {
        least = left;
        best = coupling;
      }
    }
  };
  sweep(0, 0.025, static_cast<int>(reach / 0.025));
  sweep(best.delay, 0.005, 4);
  sweep(best.delay, 0.001, 4);
  return best;
}

Coupling GyroFit::with_best_delay(const Mat3& gain, double reach) const {
  return search_delay([&](double delay) { return Coupling{gain, delay}; }, reach);
}

Coupling GyroFit::with_best_rotation(const Mat3& start) const {
  return search_delay([&](double delay) { return align({start, delay}); }, kMaxDelay);
}

const std::vector<Mat3>& axis_swaps() {
  static const std::vector<Mat3> swaps = [] {
    std::vector<Mat3> all;
    std::array order{0, 1, 2};
    do {
      for (unsigned signs = 0; signs < 8; ++signs) {
        Mat3& swap = all.emplace_back(Mat3::Zero());
        for (unsigned row = 0; row < 3; ++row) swap(row, order[row]) = ((signs >> row) & 1U) == 0 ? 1 : -1;
      }
    } while (std::next_permutation(order.begin(), order.end()));
    return all;
  }();
  return swaps;
}

}  // namespace plait::rig_check
