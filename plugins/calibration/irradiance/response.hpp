#pragma once

#include <array>

#include "plait/geometry.hpp"

namespace plait::irradiance {

using Coefficients = Eigen::Vector4d;

/// The inverse response g at each grey level: the mean curve plus a mix of the basis functions.
VecX inverse_response(const Coefficients& coefficients);
/// The coefficients, shrunk towards the mean curve just as far as it takes for g to rise everywhere.
Coefficients monotonic(const Coefficients& coefficients);

/// log g, with the derivatives that a whitened residual needs.
class LogResponse {
 public:
  struct Entry {
    float value = 0;
    float slope = 0;                ///< Per grey level.
    float curvature = 0;            ///< The slope's slope.
    Eigen::Array4f value_jacobian;  ///< Per coefficient.
    Eigen::Array4f slope_jacobian;
  };

  LogResponse() { tabulate(Coefficients::Zero()); }

  void set(const Coefficients& coefficients) {
    if (coefficients != coefficients_) tabulate(coefficients);
  }

  /// For a grey level from 3 to 252.
  Entry operator()(float grey) const {
    const auto below = static_cast<int>(grey);
    const float t = grey - static_cast<float>(below);
    const Entry& a = table_[below];
    const Entry& b = table_[below + 1];
    return {a.value + t * (b.value - a.value), a.slope + t * (b.slope - a.slope), b.slope - a.slope,
            a.value_jacobian + t * (b.value_jacobian - a.value_jacobian),
            a.slope_jacobian + t * (b.slope_jacobian - a.slope_jacobian)};
  }

 private:
  void tabulate(const Coefficients& coefficients);

  Coefficients coefficients_;
  std::array<Entry, 256> table_;
};

}  // namespace plait::irradiance
