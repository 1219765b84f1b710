// Prints response_basis.hpp: the mean and the first principal components of a broad family of inverse camera responses.

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <vector>

#include "plait/geometry.hpp"

namespace {

using plait::MatX;
using plait::VecX;
using Curve = std::function<double(double)>;

constexpr int kLevels = 256;
constexpr int kComponents = 4;

/// Each takes a grey level in [0, 1] to the light that caused it, rising from zero.
std::vector<Curve> tone_curves() {
  std::vector<Curve> curves;
  for (const double gamma : {1.8, 2.2, 2.6}) {
    // A power law, with a toe like those of sRGB (0.055) and Rec. 709 (0.099).
    for (const double toe : {0.0, 0.02, 0.055, 0.099}) {
      curves.emplace_back([=](double grey) { return std::pow(grey + toe, gamma) - std::pow(toe, gamma); });
    }
  }
  for (const double stops : {0.5, 1.0, 2.0, 4.0}) {  // Logarithmic.
    curves.emplace_back([=](double grey) { return std::exp2(stops * grey) - 1; });
  }
  for (const double shoulder : {0.2, 0.4, 0.6, 0.8}) {  // Saturating, like film.
    curves.emplace_back([=](double grey) { return grey / (1 - shoulder * grey); });
  }
  return curves;
}

/// Every tone curve behind every contrast setting: an S, an inverted S, or a ripple of twice the frequency.
std::vector<Curve> family() {
  std::vector<Curve> curves;
  for (const Curve& tone : tone_curves()) {
    for (const double contrast : {-0.3, -0.15, 0.0, 0.15, 0.3}) {
      for (const double ripple : {-0.1, 0.0, 0.1}) {
        curves.emplace_back([=](double grey) {
          const auto wave = [&](double half_turns) { return std::sin(half_turns * M_PI * grey) / (half_turns * M_PI); };
          return tone(grey + contrast * wave(2) + ripple * wave(3));
        });
      }
    }
  }
  return curves;
}

/// Images cannot tell a response from its powers. This picks the power with g(2/3) = 2^2.2 g(1/3), and g(1) = 1. Both
/// conditions are linear, so they hold for the mean plus any mix of the components.
VecX in_gauge(const Curve& curve) {
  const double power = 2.2 / std::log2(curve(2.0 / 3) / curve(1.0 / 3));
  VecX samples(kLevels);
  for (int i = 0; i < kLevels; ++i) samples[i] = std::pow(curve(i / (kLevels - 1.0)) / curve(1), power);
  return samples;
}

/// The mean, then the components, each scaled so that its coefficient has unit variance over the family.
MatX basis_of(const std::vector<Curve>& curves) {
  MatX samples(kLevels, curves.size());
  for (Eigen::Index i = 0; i < samples.cols(); ++i) samples.col(i) = in_gauge(curves[static_cast<std::size_t>(i)]);
  const VecX mean = samples.rowwise().mean();
  samples.colwise() -= mean;

  // Residuals compare logarithms, so an error counts in proportion to the curve's height, down to a floor.
  const MatX relative = (mean.array() + 0.005).inverse().matrix().asDiagonal() * samples;
  const plait::Spectrum spectrum = plait::spectrum_of(relative.transpose() * relative);
  MatX basis(kLevels, 1 + kComponents);
  basis.col(0) = mean;
  for (int k = 1; k <= kComponents; ++k) {
    basis.col(k) = samples * spectrum.vectors.col(samples.cols() - k) / std::sqrt(samples.cols());
    if (basis(kLevels / 2, k) < 0) basis.col(k) *= -1;
  }
  return basis;
}

}  // namespace

int main() {
  const MatX basis = basis_of(family());
  fmt::print(
      "// Written by generator/response_basis.cpp. Stored calibrations refer to it: a change needs a new format.\n"
      "#pragma once\n\n#include <array>\n\nnamespace plait::irradiance {{\n\n"
      "/// For each grey level: the mean inverse response, then the four basis functions.\n// clang-format off\n"
      "inline constexpr std::array<std::array<double, {}>, {}> kResponseBasis = {{{{\n",
      basis.cols(), basis.rows());
  for (int i = 0; i < kLevels; ++i) {
    fmt::print("    {{{:.6e}", basis(i, 0));
    for (int k = 1; k <= kComponents; ++k) fmt::print(", {:.6e}", basis(i, k) + 0.0);
    fmt::print("}},\n");
  }
  fmt::print("}}}};\n// clang-format on\n\n}}  // namespace plait::irradiance\n");
}
