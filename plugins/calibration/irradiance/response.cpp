#include "response.hpp"

#include <algorithm>
#include <cmath>

#include "response_basis.hpp"

namespace plait::irradiance {
namespace {

constexpr int kLevels = kResponseBasis.size();
/// A feasible response rises by at least this share of the mean curve's rise, from each grey level to the next.
constexpr double kLeastRise = 0.05;

double mean_at(int grey) { return kResponseBasis[grey][0]; }
Coefficients basis_at(int grey) { return Coefficients(&kResponseBasis[grey][1]); }

}  // namespace

VecX inverse_response(const Coefficients& coefficients) {
  VecX response(kLevels);
  for (int grey = 0; grey < kLevels; ++grey) response[grey] = mean_at(grey) + basis_at(grey).dot(coefficients);
  return response;
}

Coefficients monotonic(const Coefficients& coefficients) {
  double scale = 1;
  for (int grey = 1; grey < kLevels; ++grey) {
    const double room = (1 - kLeastRise) * (mean_at(grey) - mean_at(grey - 1));
    const double fall = (basis_at(grey - 1) - basis_at(grey)).dot(coefficients);
    if (scale * fall > room) scale = room / fall;
  }
  return scale * coefficients;
}

void LogResponse::tabulate(const Coefficients& coefficients) {
  coefficients_ = coefficients;
  const VecX response = inverse_response(monotonic(coefficients));
  for (int grey = 1; grey < kLevels; ++grey) {
    table_[grey].value = std::log(static_cast<float>(response[grey]));
    table_[grey].value_jacobian = (basis_at(grey) / response[grey]).cast<float>();
  }
  for (int grey = 2; grey + 1 < kLevels; ++grey) {
    table_[grey].slope = 0.5F * (table_[grey + 1].value - table_[grey - 1].value);
    table_[grey].slope_jacobian = 0.5F * (table_[grey + 1].value_jacobian - table_[grey - 1].value_jacobian);
  }
}

}  // namespace plait::irradiance
