#pragma once

#include <vector>

#include "plugins/backends/adjustment/unknowns.hpp"

namespace plait::adjustment {

/// Residuals that depend on two nodes, which may be the same, and on the constants.
struct Term {
  Term(std::size_t from_node, std::size_t to_node, Eigen::Index rows, const Unknowns& unknowns)
      : from(from_node),
        to(to_node),
        residual(VecX::Zero(rows)),
        jacobian(MatX::Zero(rows, 2 * Unknowns::kNode + unknowns.constant_count)) {}

  Eigen::Ref<MatX> by_from() { return jacobian.leftCols(Unknowns::kNode); }
  Eigen::Ref<MatX> by_to() { return jacobian.middleCols(Unknowns::kNode, Unknowns::kNode); }
  Eigen::Ref<MatX> by_constants() { return jacobian.rightCols(jacobian.cols() - 2 * Unknowns::kNode); }

  std::size_t from;
  std::size_t to;
  VecX residual;
  MatX jacobian;
};

/// Normal equations in which each node is tied to the next and to the constants, and few to any other.
class Chain {
 public:
  using Block = Eigen::Matrix<double, Unknowns::kNode, Unknowns::kNode>;
  /// A block below the diagonal that is not next to it.
  struct Chord {
    std::size_t row;
    std::size_t column;
    Block block;
  };

  explicit Chain(const Unknowns& unknowns);

  void add(const Term& term, const MatX& information);
  /// A prior on consecutive unknowns, which are `error` from its mean. They are all of one node, or all of one kind.
  void add_prior(Eigen::Index first, const VecX& error, const VecX& sigma);
  void add_to_beams(const VecX& diagonal) { beams_ += diagonal; }

  const Block& diagonal(std::size_t node) const { return diagonal_[node]; }
  /// In the node's rows and the columns of the one before.
  const Block& below(std::size_t node) const { return below_[node]; }
  const std::vector<Chord>& chords() const { return chords_; }
  const VecX& beams() const { return beams_; }
  const VecX& descent() const { return descent_; }
  VecX times(const VecX& step) const;

 private:
  friend class ChainSolver;

  Unknowns unknowns_;
  std::vector<Block> diagonal_;
  std::vector<Block> below_;
  std::vector<Chord> chords_;
  MatX border_;  ///< The constants' rows and the nodes' columns.
  MatX corner_;
  VecX beams_;  ///< A diagonal.
  VecX descent_;
};

/// Solves a chain without its chords, in linear time.
class ChainSolver {
 public:
  explicit ChainSolver(Chain chain);

  VecX solve(const VecX& force) const;

 private:
  /// As L D Lᵀ: the diagonal blocks hold D⁻¹, and the others L.
  Chain factors_;
};

}  // namespace plait::adjustment
