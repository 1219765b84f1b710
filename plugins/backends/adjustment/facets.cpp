#include "plugins/backends/adjustment/facets.hpp"

#include <Eigen/Eigenvalues>

#include <algorithm>
#include <array>
#include <cmath>

#include "plait/statistics.hpp"
#include "tune.hpp"

namespace plait::adjustment {
namespace {

constexpr std::size_t kFewestHits = 10;

/// The count, sum and second moments of some points: a point cluster (Liu, Liu and Zhang, BALM2).
using Cluster = Eigen::Matrix4d;

std::size_t octant_of(const Placed& point, const Eigen::Vector3f& middle) {
  const auto above = [&](int axis) { return point.spot[axis] > middle[axis] ? 1U << axis : 0U; };
  return above(0) | above(1) | above(2);
}

/// The variance of a hit's distance, for a LiDAR with 2 cm of noise in range and 0.03° in aim.
float typical_variance(const Hit& hit) {
  const Eigen::Vector4f sigmas(0.02F, 5e-4F, 5e-4F, 0);
  return hit.beam.aim.cwiseProduct(sigmas).squaredNorm() + static_cast<float>(TUNE("FLOOR", 2.5e-5));
}

/// Fits the facet's unknowns to its weighted hits, unless those lie in a line.
bool settle(Facet& facet) {
  Eigen::Matrix4d information = Facet::prior();
  Eigen::Vector4d pull = Eigen::Vector4d::Zero();
  for (const Hit& hit : facet.hits) {
    const Eigen::Vector4d row = hit.where.cast<double>();
    information.noalias() += (hit.weight * row) * row.transpose();
    pull += hit.weight * hit.distance * row;
  }
  const Mat3 flat = information.topLeftCorner<3, 3>();
  if (!(flat.determinant() > 1e-4 * flat.diagonal().prod())) return false;
  facet.covariance = information.inverse();
  facet.unknowns = (facet.covariance * pull).cast<float>();
  return true;
}

}  // namespace

Eigen::Matrix4d Facet::prior() { return Eigen::Vector4d(0, 0, 0, std::pow(TUNE("OWN", 0.005), -2)).asDiagonal(); }

/// A cluster's principal components.
struct FacetFinder::Fit {
  explicit Fit(const Cluster& cluster) : count(cluster(3, 3)), mean(cluster.topRightCorner<3, 1>() / count) {
    Eigen::SelfAdjointEigenSolver<Mat3> solver;
    solver.computeDirect(cluster.topLeftCorner<3, 3>() / count - mean * mean.transpose());
    variances = solver.eigenvalues().cwiseMax(1e-10);
    variances[0] *= count / (count - 3);
    axes = solver.eigenvectors();
  }

  bool is_flat() const {
    return variances[0] < TUNE("FLAT", 0.25) * variances[1] && variances[0] < TUNE("THICK", 0.01) && variances[1] > TUNE("NARROW", 0.01) * variances[2];
  }

  double count;
  Vec3 mean;
  Vec3 variances;  ///< Rising.
  Mat3 axes;
};

FacetFinder::FacetFinder(Problem& problem, const std::vector<Viewpoint>& viewpoints, const Options& options,
                         float noise)
    : problem_(&problem), viewpoints_(&viewpoints), options_(options), noise_(noise), beams_(4, Beams::kGroups * problem.lidars.size()) {
  float* values = beams_.data();
  for (const Lidar& lidar : problem.lidars) {
    for (const double value : lidar.beams.values) *values++ = static_cast<float>(value);
  }
}

void FacetFinder::find(const Vec3& centre, std::span<Placed> points, std::vector<Facet>& facets) {
  centre_ = centre;
  split(points, Eigen::Vector3f::Zero(), static_cast<float>(options_.largest_cell), facets);
}

void FacetFinder::split(std::span<Placed> points, const Eigen::Vector3f& middle, float edge,
                        std::vector<Facet>& facets) {
  if (points.size() < kFewestHits || points.front().sweep == points.back().sweep) return;
  std::array<Cluster, 8> parts;
  parts.fill(Cluster::Zero());
  for (const Placed& point : points) {
    const Eigen::Vector4d row(point.position.x(), point.position.y(), point.position.z(), 1);
    parts[octant_of(point, middle)].noalias() += row * row.transpose();
  }
  Cluster all = Cluster::Zero();
  for (const Cluster& part : parts) all += part;
  const Fit whole(all);
  const bool smallest = edge < 1.5 * options_.smallest_cell;

  // Poses that are still off thicken the parts as much as the whole. A bend or a step does not.
  const auto parts_are_flatter = [&] {
    double squares = 0;
    double freedom = 0;
    for (const Cluster& part : parts) {
      if (part(3, 3) < 6) continue;
      squares += (part(3, 3) - 3) * Fit(part).variances[0];
      freedom += part(3, 3) - 3;
    }
    return whole.variances[0] * freedom > TUNE("SPLIT", 1.3) * squares;
  };
  if (whole.is_flat() && (smallest || !parts_are_flatter())) return add_sides(points, whole, facets);
  if (smallest) return;

  std::array<std::size_t, 8> ends{};
  for (std::size_t k = 1; k < 8; ++k) ends[k] = ends[k - 1] + static_cast<std::size_t>(parts[k - 1](3, 3));
  spare_.assign(points.begin(), points.end());
  for (const Placed& point : spare_) points[ends[octant_of(point, middle)]++] = point;
  for (std::size_t k = 0, begin = 0; k < 8; begin = ends[k++]) {
    const auto side = [&](std::size_t bit) { return (k & bit) != 0 ? edge / 4 : -edge / 4; };
    split(points.subspan(begin, ends[k] - begin), middle + Eigen::Vector3f(side(1), side(2), side(4)), edge / 2, facets);
  }
}

/// A thin wall's two faces are two facets.
void FacetFinder::add_sides(std::span<const Placed> points, const Fit& fit, std::vector<Facet>& facets) {
  const Eigen::Vector3f mean = fit.mean.cast<float>();
  const Eigen::Vector3f normal = fit.axes.col(0).cast<float>();
  const Facet bare{centre_ + fit.mean, normal, fit.axes.rightCols<2>().cast<float>()};
  std::array<Facet, 2> sides{bare, bare};
  for (const Placed& point : points) {
    const Viewpoint& view = (*viewpoints_)[point.sweep];
    const auto seen_from = [&](const std::array<Vec3, 2>& ends) -> Eigen::Vector3f {
      return point.spot - (ends[0] - centre_ + point.phase * (ends[1] - ends[0])).cast<float>();
    };
    if (std::abs(problem_->sweeps[point.sweep].carried.dot(normal)) > 0.3F) continue;
    Hit hit;
    hit.beam = BeamSlopes(view.R_lidar_map * seen_from(view.lidar), view.R_lidar_map * normal);
    // One ring of a spinning LiDAR fits a thin plane through the sensor, whatever it falls on.
    if (std::abs(hit.beam.aim[0]) < TUNE("EDGE", 0.03)) continue;
    const Eigen::Vector3f offset = point.spot - mean;
    const Eigen::Vector3f lever = seen_from(view.body) - normal.dot(offset) * normal;
    const Eigen::Index common = point.group / Beams::kGroups * Beams::kGroups;
    hit.turn = {lever.x(), lever.y(), lever.z(), 0};
    hit.where = {1, bare.axes.col(0).dot(offset), bare.axes.col(1).dot(offset), hit.beam.aim[0]};
    hit.distance = normal.dot(point.position - mean) + hit.beam.aim.dot(beams_.col(common) + beams_.col(point.group)) +
                   hit.beam.shape.dot(beams_.col(common + 1));
    hit.phase = point.phase;
    hit.sweep = point.sweep;
    hit.number = point.number;
    hit.group = point.group;
    std::vector<Hit>& hits = sides[hit.beam.aim[0] > 0 ? 1 : 0].hits;
    if (hits.empty()) hits.reserve(points.size());
    hits.push_back(hit);
  }
  for (Facet& side : sides) {
    if (side.hits.size() < kFewestHits || side.hits.front().sweep == side.hits.back().sweep || !weigh(side)) continue;
    if (side.hits.size() < points.size() * 9 / 10) side.hits.shrink_to_fit();
    facets.push_back(std::move(side));
  }
}

/// What noise does not explain of a facet's thickness is its own shape, and hits that are near share that error.
bool FacetFinder::weigh(Facet& facet) const {
  const auto count = static_cast<float>(facet.hits.size());
  const auto outlying = static_cast<float>(TUNE("CAUCHY", 6));
  const auto shared = static_cast<float>(TUNE("SHARED", 4));
  const auto least = static_cast<float>(count * TUNE("LEAST", 1e-7));
  const std::size_t stride = 1 + facet.hits.size() / 100;
  for (Hit& hit : facet.hits) hit.weight = 1e3;
  for (int pass = 0; pass < TUNE("PASSES", 3); ++pass) {
    if (!settle(facet)) return false;
    std::vector<float> distances;
    distances.reserve(facet.hits.size() / stride + 1);
    float typical = 0;
    for (std::size_t i = 0; i < facet.hits.size(); i += stride) {
      distances.push_back(std::abs(facet.distance(facet.hits[i])));
      typical += typical_variance(facet.hits[i]);
    }
    typical /= static_cast<float>(distances.size());
    // A normal distribution's σ, from its median distance. The fit has taken some freedom from the hits.
    facet.thickness = 1.48F * median(std::move(distances)) * count / (count - 4);
    facet.noise = facet.thickness * facet.thickness / typical;
    const float shape = std::max(facet.noise - noise_, 0.0F) * typical;
    for (Hit& hit : facet.hits) {
      const float variance = noise_ * typical_variance(hit);
      const float misfit = 1 + facet.distance(hit) * facet.distance(hit) / (outlying * (variance + shape));
      hit.weight = float(TUNE("W", 0.5)) / ((variance + shared * shape + least) * misfit * misfit);
    }
  }
  if (!settle(facet)) return false;
  facet.normal = (facet.normal - facet.axes * facet.unknowns.segment<2>(1)).normalized();
  for (const Hit& hit : facet.hits) {
    const bool belongs = std::abs(facet.distance(hit)) < TUNE("BELONG", 5) * facet.thickness;
    problem_->sweeps[hit.sweep].returns[hit.number].noise = belongs ? facet.distance(hit) / hit.beam.aim[0] : 0;
  }
  return true;
}

}  // namespace plait::adjustment
