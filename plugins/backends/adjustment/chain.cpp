#include "plugins/backends/adjustment/chain.hpp"

#include <utility>

namespace plait::adjustment {
namespace {

constexpr int kNode = Unknowns::kNode;
using NodeVector = Eigen::Matrix<double, kNode, 1>;

MatX inverse_of(const MatX& positive) {
  const MatX inverse = solve_positive(positive, MatX::Identity(positive.rows(), positive.rows()));
  return (inverse + inverse.transpose()) / 2;
}

template <class Vector>
auto part_of(Vector& all, std::size_t node) {
  return all.template segment<kNode>(Unknowns::node(node));
}

}  // namespace

Chain::Chain(const Unknowns& unknowns)
    : unknowns_(unknowns),
      diagonal_(static_cast<std::size_t>(unknowns.constants / kNode), Block::Zero()),
      below_(diagonal_),
      border_(MatX::Zero(unknowns.constant_count, unknowns.constants)),
      corner_(MatX::Zero(unknowns.constant_count, unknowns.constant_count)),
      beams_(VecX::Zero(unknowns.size - unknowns.beams(0))),
      descent_(VecX::Zero(unknowns.size)) {}

void Chain::add(const Term& term, const MatX& information) {
  const MatX weighted = product(term.jacobian.transpose(), information);
  const MatX H = product(weighted, term.jacobian);
  const VecX descent = -product(weighted, term.residual);
  const Eigen::Index count = unknowns_.constant_count;
  for (const auto& [node, at] : {std::pair{term.from, 0}, std::pair{term.to, kNode}}) {
    diagonal_[node] += H.block<kNode, kNode>(at, at);
    border_.middleCols(Unknowns::node(node), kNode) += H.block(2 * kNode, at, count, kNode);
    part_of(descent_, node) += descent.segment<kNode>(at);
  }
  corner_ += H.bottomRightCorner(count, count);
  descent_.segment(unknowns_.constants, count) += descent.tail(count);

  const auto [column, row] = std::minmax(term.from, term.to);
  const Block between = row == term.to ? H.block<kNode, kNode>(kNode, 0) : H.block<kNode, kNode>(0, kNode);
  if (row == column) {
    diagonal_[row] += between + between.transpose();
  } else if (row == column + 1) {
    below_[row] += between;
  } else {
    chords_.push_back({row, column, between});
  }
}

void Chain::add_prior(Eigen::Index first, const VecX& error, const VecX& sigma) {
  constexpr double kCertain = 1e-8;
  const VecX information = sigma.cwiseMax(kCertain).cwiseAbs2().cwiseInverse();
  const Eigen::Index size = error.size();
  descent_.segment(first, size) -= information.cwiseProduct(error);
  if (first < unknowns_.constants) {
    diagonal_[static_cast<std::size_t>(first / kNode)].diagonal().segment(first % kNode, size) += information;
  } else if (first < unknowns_.beams(0)) {
    corner_.diagonal().segment(first - unknowns_.constants, size) += information;
  } else {
    beams_.segment(first - unknowns_.beams(0), size) += information;
  }
}

VecX Chain::times(const VecX& step) const {
  const VecX constants = step.segment(unknowns_.constants, unknowns_.constant_count);
  VecX result(step.size());
  result << border_.transpose() * constants, border_ * step.head(unknowns_.constants) + corner_ * constants,
      beams_.cwiseProduct(step.tail(beams_.size()));
  const auto add_both = [&](std::size_t row, std::size_t column, const Block& block) {
    part_of(result, row) += block.lazyProduct(part_of(step, column));
    part_of(result, column) += block.transpose().lazyProduct(part_of(step, row));
  };
  for (std::size_t node = 0; node < diagonal_.size(); ++node) {
    part_of(result, node) += diagonal_[node].lazyProduct(part_of(step, node));
    if (node > 0) add_both(node, node - 1, below_[node]);
  }
  for (const auto& [row, column, block] : chords_) add_both(row, column, block);
  return result;
}

ChainSolver::ChainSolver(Chain chain) : factors_(std::move(chain)) {
  Chain& f = factors_;
  for (std::size_t node = 0; node < f.diagonal_.size(); ++node) {
    const MatX inverse = inverse_of(f.diagonal_[node]);
    f.diagonal_[node] = inverse;
    const MatX border = f.border_.middleCols(Unknowns::node(node), kNode);
    const MatX gain = product(border, inverse);
    f.border_.middleCols(Unknowns::node(node), kNode) = gain;
    f.corner_ -= product_transposed(gain, border);
    if (node + 1 == f.diagonal_.size()) break;
    const MatX below = f.below_[node + 1];
    const MatX onward = product(below, inverse);
    f.below_[node + 1] = onward;
    f.diagonal_[node + 1] -= product_transposed(onward, below);
    f.border_.middleCols(Unknowns::node(node + 1), kNode) -= product_transposed(gain, below);
  }
  f.corner_ = inverse_of(f.corner_);
}

VecX ChainSolver::solve(const VecX& force) const {
  const Chain& f = factors_;
  const Unknowns& unknowns = f.unknowns_;
  const std::size_t count = f.diagonal_.size();
  VecX nodes = force.head(unknowns.constants);
  for (std::size_t node = 1; node < count; ++node) {
    part_of(nodes, node) -= NodeVector(f.below_[node].lazyProduct(part_of(nodes, node - 1)));
  }
  const VecX constants =
      f.corner_ * VecX(force.segment(unknowns.constants, unknowns.constant_count) - f.border_ * nodes);
  VecX step(force.size());
  step << -(f.border_.transpose() * constants), constants, force.tail(f.beams_.size()).cwiseQuotient(f.beams_);
  for (std::size_t node = count; node-- > 0;) {
    part_of(step, node) += f.diagonal_[node].lazyProduct(part_of(nodes, node));
    if (node > 0) part_of(step, node - 1) -= NodeVector(f.below_[node].transpose().lazyProduct(part_of(step, node)));
  }
  return step;
}

}  // namespace plait::adjustment
