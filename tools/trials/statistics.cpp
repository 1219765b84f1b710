#include "tools/trials/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

namespace plait::trials {

double mean(std::span<const double> values) {
  return values.empty() ? NAN : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double geometric_mean(std::span<const double> values) {
  std::vector<double> logarithms(values.size());
  std::ranges::transform(values, logarithms.begin(), [](double value) { return std::log(value); });
  return std::exp(mean(logarithms));
}

double standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return NAN;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

Interval paired_difference(std::span<const double> first, std::span<const double> second, double confidence) {
  namespace math = boost::math;
  using InDouble = math::policies::policy<math::policies::promote_double<false>>;
  std::vector<double> differences(first.size());
  std::ranges::transform(second, first, differences.begin(), std::minus());
  const double centre = mean(differences);
  if (differences.size() < 2) return {centre, NAN, NAN};
  const auto count = static_cast<double>(differences.size());
  const double t = math::quantile(math::students_t_distribution<double, InDouble>(count - 1), (1 + confidence) / 2);
  const double margin = t * standard_deviation(differences) / std::sqrt(count);
  return {centre, centre - margin, centre + margin};
}

}  // namespace plait::trials
