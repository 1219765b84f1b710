#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/evaluation/matching.hpp"

namespace plait::evaluation {

/// Of a list of errors. All are NaN when it is empty.
struct ErrorStatistics {
  double rmse = NAN;
  double mean = NAN;
  double median = NAN;
  double max = NAN;
};

struct Evaluation {
  Protocol protocol;         ///< As applied.
  std::vector<Match> pairs;  ///< With the estimate at the lever arm's end, and aligned.
  std::size_t sought = 0;    ///< The poses that looked for a partner.
  Pose T_truth_estimate;
  double coverage = 0;

  ErrorStatistics position;           ///< Absolute, in metres: `position.rmse` is the usual ATE.
  ErrorStatistics rotation;           ///< Absolute, in degrees.
  ErrorStatistics relative_position;  ///< Over Protocol::relative_distance, in metres.
  ErrorStatistics relative_rotation;  ///< In degrees.
  std::optional<double> points;       ///< HILTI's score, out of 100.
  std::size_t in_gaps = 0;            ///< Poses left out because the truth has a gap there.
  std::size_t breaks = 0;             ///< In the estimate, where it lost track and was not tied to its past again.
  std::vector<std::string> notes;     ///< Reasons to doubt the figures, a sentence each.

  double matched() const { return static_cast<double>(pairs.size()) / static_cast<double>(sought); }
  bool complete() const { return coverage >= protocol.min_coverage; }
};

/// Throws InputError if fewer than three poses can be paired.
Evaluation evaluate(const Trajectory& truth, const Trajectory& estimate, Protocol protocol = {});

/// What `plait eval` prints.
std::string to_text(const Evaluation& evaluation);
std::string to_json(const Evaluation& evaluation);

}  // namespace plait::evaluation
