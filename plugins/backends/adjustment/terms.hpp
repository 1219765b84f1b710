#pragma once

#include "plugins/backends/adjustment/chain.hpp"

namespace plait::adjustment {

Term term_of(const Problem& problem, const Link& link);
/// Nine rows for rotation, position and velocity, and six for the walk of the biases.
Term term_of(const Problem& problem, const ImuStep& step);

/// The normal equations of all but the returns. `start` has the priors' means. With `robust`, a link or a step of the
/// IMU loses weight as it misfits.
Chain chain_of(const Problem& problem, const Problem& start, bool robust);

/// Applies a step's errors.
void move(Problem& problem, const VecX& step);

}  // namespace plait::adjustment
