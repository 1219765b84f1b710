#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plugins/backends/adjustment/placement.hpp"

namespace plait::adjustment {

/// A return on a facet.
struct Hit {
  using Four = Eigen::Matrix<float, 4, 1, Eigen::DontAlign>;

  Four turn;   ///< How its distance from the facet changes as the body turns: lever × normal, and a zero.
  Four where;  ///< How it changes with the facet's unknowns: 1, u, v, and the cosine of its incidence.
  BeamSlopes beam;
  float distance = 0;
  float weight = 0;
  float phase = 0;
  std::uint32_t sweep = 0;
  std::uint32_t number = 0;
  std::uint32_t group = 0;
};

/// A flat piece of surface. It has four unknowns, which are eliminated wherever it is used: its height, its two slopes,
/// and an error of range, since dark and bright things do not read alike.
struct Facet {
  Vec3 centre;
  Eigen::Vector3f normal;
  Eigen::Matrix<float, 3, 2> axes;                       ///< Of u and v.
  std::vector<Hit> hits{};                               ///< By sweep.
  Eigen::Vector4f unknowns = Eigen::Vector4f::Zero();    ///< At their best, were the poses exact,
  Eigen::Matrix4d covariance = Eigen::Matrix4d::Zero();  ///< and how well those are known.
  float thickness = 0;                                   ///< The hits' typical distance, m.
  float noise = 0;  ///< Their variance, against what a typical LiDAR's noise would explain.

  /// What is known of the unknowns without the hits.
  static Eigen::Matrix4d prior();
  float distance(const Hit& hit) const { return hit.distance - hit.where.dot(unknowns); }
};

/// Finds the flat pieces among placed returns, by splitting each cell until its parts are no flatter than it is.
class FacetFinder {
 public:
  /// `noise` is the Facet::noise of a flat one, as far as that is known.
  /// It notes each hit's Return::noise in the problem.
  FacetFinder(Problem& problem, const std::vector<Viewpoint>& viewpoints, const Options& options, float noise);

  /// Reorders the cell's points, and appends its facets.
  void find(const Vec3& centre, std::span<Placed> points, std::vector<Facet>& facets);

 private:
  struct Fit;

  void split(std::span<Placed> points, const Eigen::Vector3f& middle, float edge, std::vector<Facet>& facets);
  void add_sides(std::span<const Placed> points, const Fit& fit, std::vector<Facet>& facets);
  bool weigh(Facet& facet) const;

  Problem* problem_;
  const std::vector<Viewpoint>* viewpoints_;
  Options options_;
  float noise_;
  Eigen::Matrix4Xf beams_;  ///< All LiDARs' groups.
  Vec3 centre_ = Vec3::Zero();
  std::vector<Placed> spare_;
};

}  // namespace plait::adjustment
