#include "plugins/backends/placing/fit.hpp"

#include <algorithm>
#include <cmath>

#include "plugins/backends/placing/sampling.hpp"

namespace plait::placing {
namespace {

constexpr double kPointNoise = 0.02;  ///< m.
/// A direction is free unless this share of the matches faces it. Noisy normals alone give about half as much.
constexpr double kLeastHold = 0.006;
constexpr double kLeastMatches = 30;
/// The errors of a map's surfels are not independent, so a fit is credited with at most this many matches.
constexpr double kMostCredit = 150;

struct Pairing {
  Vec3 point;  ///< In the cloud's frame.
  Vec3 centre;
  Vec3 normal;
  double thickness = 0;
};

std::vector<Pairing> pair_up(Map& map, const Cloud& points, const Pose& T_map_cloud, int width) {
  std::vector<Pairing> pairings;
  pairings.reserve(points.size());
  for (const Eigen::Vector3f& point : points) {
    const Vec3 placed = T_map_cloud * point.cast<double>();
    if (const std::optional<Surfel> near = map.nearest(placed, width)) {
      pairings.push_back(
          {point.cast<double>(), placed + near->centre.cast<double>(), near->normal.cast<double>(), near->thickness});
    }
  }
  return pairings;
}

/// One Gauss-Newton step under the Geman-McClure kernel, along the directions that the surfaces hold.
Fit improve(const std::vector<Pairing>& pairings, const Pose& pose, double scale) {
  const double noise = std::max(kPointNoise, scale / 4);
  Mat6 H = Mat6::Zero();
  Vec6 b = Vec6::Zero();
  double matches = 0;
  double levers = 0;
  for (const Pairing& pairing : pairings) {
    const Vec3 lever = pose.R * pairing.point;
    const double distance = pairing.normal.dot(pose.p + lever - pairing.centre);
    const double root = 1 / (1 + distance * distance / (scale * scale));
    const double weight = root * root / (1 + pairing.thickness * pairing.thickness / (noise * noise));
    Vec6 jacobian;
    jacobian << lever.cross(pairing.normal), pairing.normal;
    H.noalias() += weight * jacobian * jacobian.transpose();
    b -= weight * distance * jacobian;
    matches += weight;
    levers += weight * lever.squaredNorm();
  }
  Fit result{pose};
  if (matches < kLeastMatches) return result;

  // In these units, a unit turn moves the points as far as a unit step does.
  Vec6 units = Vec6::Ones();
  units.head<3>() /= std::sqrt(levers / matches + 1e-6);
  const Spectrum spectrum = spectrum_of(Mat6(units.asDiagonal() * H * units.asDiagonal()));
  const double credit = std::min(1.0, kMostCredit / matches) / (noise * noise);
  Vec6 step = Vec6::Zero();
  for (int i = 0; i < 6; ++i) {
    if (spectrum.values[i] < kLeastHold * matches) continue;
    const Vec6 axis = spectrum.vectors.col(i);
    const Vec6 along = axis.cwiseProduct(units);
    const Vec6 dual = axis.cwiseQuotient(units);
    step += along * along.dot(b) / spectrum.values[i];
    result.information.noalias() += credit * spectrum.values[i] * dual * dual.transpose();
    --result.free_directions;
  }
  result.T_map_cloud = boxplus(pose, step);
  return result;
}

}  // namespace

Evidence::Evidence(Map& map, const Cloud& points, const Pose& T_map_cloud) {
  findings.reserve(points.size());
  for (const Eigen::Vector3f& point : points) findings.push_back(map.judge(T_map_cloud * point.cast<double>()));
}

int Evidence::count(Finding finding) const { return static_cast<int>(std::ranges::count(findings, finding)); }

double Evidence::support() const {
  return count(Finding::kOnStructure) / std::max(static_cast<double>(findings.size()) - count(Finding::kOnLevel), 1.0);
}

double Evidence::conflict() const {
  const double against = count(Finding::kContradicted);
  return against / std::max(against + count(Finding::kOnStructure), 1.0);
}

Fit fit(Map& map, const Cloud& points, const Pose& guess, Guess quality) {
  constexpr std::size_t kCoarsePoints = 500;
  Fit result{guess};
  const auto descend = [&](const Cloud& cloud, int width, double scale) {
    const std::vector<Pairing> pairings = pair_up(map, cloud, result.T_map_cloud, width);
    for (int i = 0; i < 2; ++i) result = improve(pairings, result.T_map_cloud, scale);
  };
  const Cloud sparse = evenly(points, kCoarsePoints);
  if (quality == Guess::kRough) {
    for (const double scale : {0.8, 0.6, 0.4, 0.3}) descend(sparse, scale > 0.5 ? 4 : 3, scale);
  }
  descend(sparse, 2, 0.2);
  descend(points, 2, 0.08);
  return result;
}

double gap_between(const Pose& a, const Pose& b) {
  constexpr double kLever = 5;
  const Vec6 difference = boxminus(a, b);
  return kLever * difference.head<3>().norm() + difference.tail<3>().norm();
}

}  // namespace plait::placing
