#include "plugins/backends/adjustment/outline.hpp"

#include <algorithm>
#include <array>

namespace plait::adjustment {
namespace {

/// A knot comes after this far or this many nodes, or more if there would be too many.
constexpr double kKnotDistance = 8;
constexpr double kKnotNodes = 60;
constexpr double kMostKnots = 150;
/// A facet is judged by about this many of its hits.
constexpr std::size_t kSample = 60;
/// Where the errors that all beams share lie among a LiDAR's Beams.
constexpr std::array kShared{0, 1, 4, 5, 6, 7};

}  // namespace

Outline::Outline(const Problem& problem, const Chain& chain, const Surfaces& surfaces)
    : unknowns_(problem), lidars_(problem.lidars.size()) {
  choose_knots(problem);
  MatX H = MatX::Zero(beams_at(lidars_), beams_at(lidars_));
  add(chain, H);
  for (const std::vector<Facet>& part : surfaces.parts()) {
    for (const Facet& facet : part) add(problem, facet, H);
  }
  // Only the lower triangle is read.
  H.diagonal() = H.diagonal().array() * (1 + 1e-9) + 1e-6;
  factors_.compute(H);
}

Outline::Follower Outline::follower_of(const std::vector<Node>& nodes, std::size_t i, std::size_t first,
                                       std::size_t last) const {
  const double pace = last > first ? 1 / static_cast<double>(last - first) : 0;
  const double share = pace * static_cast<double>(i - first);
  const double seconds = to_seconds(nodes[last].stamp - nodes[first].stamp);
  MatX basis = MatX::Zero(Unknowns::kNode, 12);
  for (const int end : {0, 1}) {
    const double weight = end == 0 ? 1 - share : share;
    const Mat6 rigid = lever_jacobian(nodes[i].pose.p - nodes[end == 0 ? first : last].pose.p);
    basis.block<6, 6>(0, 6 * end) = weight * rigid;
    if (seconds > 0) basis.block<3, 6>(6, 6 * end) = (2 * end - 1) / seconds * rigid.bottomRows<3>();
    basis.block<3, 3>(6, 6 * end) -= weight * hat(nodes[i].velocity);
  }
  return {std::ssize(knots_) - 1, share, pace, std::move(basis)};
}

void Outline::choose_knots(const Problem& problem) {
  const std::vector<Node>& nodes = problem.nodes;
  std::vector<bool> linked(nodes.size());
  for (const Link& link : problem.links) {
    if (link.to == link.from + 1) linked[link.to] = true;
  }
  const bool few_breaks = static_cast<double>(std::count(linked.begin(), linked.end(), false)) < kMostKnots / 2;
  const auto follows = [&](std::size_t i) { return i < nodes.size() && (linked[i] || !few_breaks); };
  std::vector<double> way(nodes.size());
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    way[i] =
        way[i - 1] + (follows(i) ? (nodes[i].pose.p - nodes[i - 1].pose.p).norm() / kKnotDistance + 1 / kKnotNodes : 0);
  }
  const double spacing = std::max(1.0, way.back() / kMostKnots);

  followers_.resize(nodes.size());
  for (std::size_t first = 0, last = 0; first < nodes.size(); first = last + (follows(last + 1) ? 0 : 1)) {
    const bool starts = followers_[first].basis.size() == 0;
    if (starts) knots_.push_back(nodes[first].pose.p);
    for (last = first; follows(last + 1) && way[last] - way[first] < spacing;) ++last;
    for (std::size_t i = starts ? first : first + 1; i <= last; ++i) followers_[i] = follower_of(nodes, i, first, last);
    knots_.push_back(nodes[last].pose.p);
  }
}

void Outline::add(const Chain& chain, MatX& H) const {
  const auto add_block = [&](std::size_t row, std::size_t column, const Chain::Block& block) {
    const Follower& a = followers_[row];
    const Follower& b = followers_[column];
    const MatX coarse = product(a.basis.transpose(), product(block, b.basis));
    H.block<12, 12>(6 * a.knot, 6 * b.knot) += coarse;
    if (row != column) H.block<12, 12>(6 * b.knot, 6 * a.knot) += coarse.transpose();
  };
  for (std::size_t node = 0; node < followers_.size(); ++node) {
    add_block(node, node, chain.diagonal(node));
    if (node > 0) add_block(node, node - 1, chain.below(node));
  }
  for (const auto& [row, column, block] : chain.chords()) add_block(row, column, block);
  for (std::size_t lidar = 0; lidar < lidars_; ++lidar) {
    H.diagonal().segment<6>(beams_at(lidar)) += chain.beams().segment<8>(Beams::kSize * lidar)(kShared);
  }
}

/// Adds the Schur complement of one facet.
void Outline::add(const Problem& problem, const Facet& facet, MatX& H) const {
  using Tie = Eigen::Matrix<double, 6, 4>;
  std::vector<std::pair<Eigen::Index, Tie>> ties;
  const auto tie_of = [&](Eigen::Index at) -> Tie& {
    const auto found = std::find_if(ties.rbegin(), ties.rend(), [&](const auto& tie) { return tie.first == at; });
    return (found != ties.rend() ? *found : ties.emplace_back(at, Tie::Zero())).second;
  };
  const Vec3 normal = facet.normal.cast<double>();
  const std::size_t stride = 1 + facet.hits.size() / kSample;
  Eigen::Matrix4d own = Facet::prior() + 1e-3 * Eigen::Matrix4d::Identity();
  for (std::size_t i = 0; i < facet.hits.size(); i += stride) {
    const Hit& hit = facet.hits[i];
    const Sweep& sweep = problem.sweeps[hit.sweep];
    const Follower& follower = followers_[sweep.to];
    const double share = follower.share - (sweep.from < sweep.to ? (1 - hit.phase) * follower.pace : 0);
    const double weight = static_cast<double>(stride) * hit.weight;
    const Eigen::Vector4d where = hit.where.cast<double>();
    const Vec3 position = facet.centre + facet.axes.cast<double>() * where.segment<2>(1);
    const std::array at{6 * follower.knot, 6 * follower.knot + 6, beams_at(sweep.lidar)};
    std::array<Vec6, 3> rows;
    for (std::size_t end = 0; end < 2; ++end) {
      rows[end] << (position - knots_[follower.knot + end]).cross(normal), normal;
      rows[end] *= end == 0 ? 1 - share : share;
    }
    rows[2] << hit.beam.aim.head<2>().cast<double>(), hit.beam.shape.cast<double>();
    own.noalias() += weight * where * where.transpose();
    for (std::size_t a = 0; a < 3; ++a) {
      const Vec6 weighted = weight * rows[a];
      tie_of(at[a]).noalias() += weighted * where.transpose();
      for (std::size_t b = 0; b <= a; ++b)
        H.block<6, 6>(at[a], at[b]).noalias() += weighted.lazyProduct(rows[b].transpose());
    }
  }
  const Eigen::Matrix4d covariance = own.inverse();
  for (const auto& [row, tie] : ties) {
    const Tie gain = tie * covariance;
    for (const auto& [column, other] : ties) {
      if (column <= row) H.block<6, 6>(row, column).noalias() -= gain.lazyProduct(other.transpose());
    }
  }
}

VecX Outline::solve(const VecX& force) const {
  VecX step = VecX::Zero(force.size());
  if (factors_.info() != Eigen::Success) return step;
  VecX coarse = VecX::Zero(beams_at(lidars_));
  for (std::size_t node = 0; node < followers_.size(); ++node) {
    const Follower& follower = followers_[node];
    coarse.segment<12>(6 * follower.knot) +=
        follower.basis.topLeftCorner<9, 12>().transpose().lazyProduct(force.segment<9>(Unknowns::node(node)));
  }
  for (std::size_t lidar = 0; lidar < lidars_; ++lidar) {
    coarse.segment<6>(beams_at(lidar)) = force.segment<8>(unknowns_.beams(lidar))(kShared);
  }
  coarse = factors_.solve(coarse).eval();
  for (std::size_t node = 0; node < followers_.size(); ++node) {
    const Follower& follower = followers_[node];
    step.segment<9>(Unknowns::node(node)) =
        follower.basis.topLeftCorner<9, 12>().lazyProduct(coarse.segment<12>(6 * follower.knot));
  }
  for (std::size_t lidar = 0; lidar < lidars_; ++lidar) {
    step.segment<8>(unknowns_.beams(lidar))(kShared) = coarse.segment<6>(beams_at(lidar));
  }
  return step;
}

}  // namespace plait::adjustment
