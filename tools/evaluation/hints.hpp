#pragma once

#include <optional>
#include <string>

#include "tools/evaluation/evaluate.hpp"

namespace plait::evaluation {

/// If a slip of convention explains most of a large rotation error, a sentence that names it: a quaternion's parts in
/// another order, or a constant turn between the two body frames.
std::optional<std::string> orientation_hint(const Evaluation& evaluation, const Trajectory& truth,
                                            const Trajectory& estimate);

}  // namespace plait::evaluation
