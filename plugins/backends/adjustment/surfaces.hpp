#pragma once

#include <array>
#include <vector>

#include "plugins/backends/adjustment/chain.hpp"
#include "plugins/backends/adjustment/facets.hpp"

namespace plait::adjustment {

/// The LiDARs' share of the normal equations, with the facets eliminated. That matrix ties every node to all that saw
/// the same facet, so it is never formed: it is applied facet by facet, in time that is linear in the hits.
class Surfaces {
 public:
  /// The facets are shared among threads in this many parts, whose sums are added in order.
  static constexpr std::size_t kParts = 8;

  /// Finds the facets at the present poses, on a grid with a corner at `corner`. `noise` is the last round's noise().
  Surfaces(Problem& problem, const Options& options, const Vec3& corner, float noise);

  const std::array<std::vector<Facet>, kParts>& parts() const { return parts_; }
  float noise() const { return noise_; }
  double thickness() const { return thickness_; }

  /// −Jᵀ W r.
  VecX descent() const;
  /// Jᵀ W J `step`.
  VecX times(const VecX& step) const;
  /// Adds what Jᵀ W J would be if the facets stood still. Of the beams' part, it adds the diagonal.
  void add_to(Chain& chain) const;

 private:
  /// Errors or forces in the form that hits use.
  struct Field {
    Eigen::Matrix4Xf sweeps;  ///< Four columns each: the earlier node's turn and shift, and the later's less those.
    Eigen::Matrix4Xf beams;
  };

  void square_up();
  Field zero_field() const;
  Field spread(const VecX& step) const;
  template <class Distance>
  VecX gather(const Distance& distance_of) const;

  const Problem* problem_;
  Unknowns unknowns_;
  std::vector<Viewpoint> viewpoints_;
  std::array<std::vector<Facet>, kParts> parts_;
  float noise_;
  double thickness_ = 0;
};

}  // namespace plait::adjustment
