#include "tools/evaluation/evaluate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "plait/error.hpp"
#include "tools/evaluation/hints.hpp"

namespace plait::evaluation {
namespace {

constexpr const char* kSparseAdvice = " Control points need --protocol hilti22, or --protocol evo with --max-gap.";

ErrorStatistics summarise(std::vector<double> errors) {
  if (errors.empty()) return {};
  std::ranges::sort(errors);
  const std::size_t n = errors.size();
  return {std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) / static_cast<double>(n)),
          std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(n),
          (errors[(n - 1) / 2] + errors[n / 2]) / 2, errors.back()};
}

/// Whether a trajectory has under one pose a second, as surveyed points do.
bool sparse(const Trajectory& trajectory) {
  return to_seconds(trajectory.poses.back().stamp - trajectory.poses.front().stamp) >
         static_cast<double>(trajectory.poses.size());
}

std::string span_of(const Trajectory& trajectory) {
  if (trajectory.poses.empty()) return trajectory.name + " has no poses";
  return fmt::format("{} has {} poses from {:.3f} to {:.3f} s", trajectory.name, trajectory.poses.size(),
                     to_seconds(trajectory.poses.front().stamp), to_seconds(trajectory.poses.back().stamp));
}

/// Moves the estimates to the lever arm's end, and then onto the truth. Returns that second move.
Pose superimpose(std::vector<Match>& pairs, const Vec3& lever_arm, Alignment alignment) {
  for (auto& pair : pairs) pair.estimate.p = pair.estimate * lever_arm;
  Pose T_truth_estimate = align(pairs, alignment);
  for (auto& pair : pairs) pair.estimate = T_truth_estimate * pair.estimate;
  return T_truth_estimate;
}

ErrorStatistics position_errors(const std::vector<Match>& pairs) {
  std::vector<double> errors(pairs.size());
  std::ranges::transform(pairs, errors.begin(), &Match::error);
  return summarise(std::move(errors));
}

ErrorStatistics rotation_errors(const std::vector<Match>& pairs) {
  std::vector<double> errors(pairs.size());
  std::ranges::transform(pairs, errors.begin(), &Match::degrees);
  return summarise(std::move(errors));
}

/// Compares the motion from each pose to the first that lies the protocol's distance further along the true path.
void add_relative_errors(Evaluation& result, bool oriented) {
  const auto& pairs = result.pairs;
  const double distance = result.protocol.relative_distance;
  std::vector<double> along(pairs.size(), 0);
  for (std::size_t i = 1; i < pairs.size(); ++i)
    along[i] = along[i - 1] + (pairs[i].truth.p - pairs[i - 1].truth.p).norm();

  std::vector<double> metres;
  std::vector<double> degrees;
  for (std::size_t i = 0, j = 0; i < pairs.size(); ++i) {
    while (j < pairs.size() && along[j] - along[i] < distance) ++j;
    if (j == pairs.size()) break;
    if (along[j] - along[i] > 2 * distance) continue;  // The truth has a gap here.
    const Match step = motion_between(pairs[i], pairs[j], oriented);
    metres.push_back(step.error());
    if (oriented) degrees.push_back(step.degrees());
  }
  result.relative_position = summarise(std::move(metres));
  result.relative_rotation = summarise(std::move(degrees));
}

/// 10, 6, 3 and 1 points below 1, 3, 6 and 10 cm. A control point with no pose near it earns none.
double control_point_score(const Evaluation& result) {
  double points = 0;
  for (const auto& pair : result.pairs) {
    for (const auto& [limit, gain] : {std::pair{0.01, 4}, {0.03, 3}, {0.06, 2}, {0.1, 1}}) {
      points += pair.error() < limit ? gain : 0;
    }
  }
  return 10 * points / static_cast<double>(result.sought);
}

void add_notes(Evaluation& result, const Matches& matches, const Trajectory& truth) {
  if (!result.complete()) {
    result.notes.push_back(
        fmt::format("The estimate covers under {:.0f}% of the truth's time, so its error does not "
                    "stand for the whole recording.",
                    100 * result.protocol.min_coverage));
  }
  if (const double step = usual_step(truth, 0.5); result.protocol.matching != Matching::kNearest && truth.has_times &&
                                                  step > 0.5 && step < result.protocol.max_gap) {
    result.notes.push_back(fmt::format(
        "The truth has a pose only every {:.1f} s, and interpolating it may be most of the error. `--protocol evo "
        "--max-gap 0.05` scores at its own poses.",
        step));
  }
  if (matches.in_gaps > 0) {
    result.notes.push_back(
        fmt::format("{} poses were left out, because they fall in gaps of over {:g} s in the truth.{}", matches.in_gaps,
                    result.protocol.max_gap, sparse(truth) ? kSparseAdvice : ""));
  }
  if (result.protocol.lever_arm.isZero()) return;
  auto without = matches.pairs;
  superimpose(without, Vec3::Zero(), result.protocol.alignment);
  if (const double rmse = position_errors(without).rmse; 2 * rmse < result.position.rmse) {
    result.notes.push_back(
        fmt::format("Without the lever arm the error is {:.4f} m. If the estimate includes it "
                    "already, pass --lever-arm 0,0,0.",
                    rmse));
  }
}

/// One alignment cannot fit pieces that nothing ties together, so each is judged alone as well.
void note_breaks(Evaluation& result, const Matches& matches, const Trajectory& estimate) {
  result.breaks = estimate.breaks.size();
  if (estimate.breaks.empty()) return;
  std::vector<std::vector<Match>> pieces(estimate.breaks.size() + 1);
  for (const Match& pair : matches.pairs) {
    pieces[std::ranges::upper_bound(estimate.breaks, pair.stamp) - estimate.breaks.begin()].push_back(pair);
  }
  double worst = 0;
  for (std::vector<Match>& piece : pieces) {
    if (piece.size() < 3) continue;
    superimpose(piece, result.protocol.lever_arm, result.protocol.alignment);
    worst = std::max(worst, position_errors(piece).rmse);
  }
  result.notes.push_back(
      fmt::format("The estimate breaks into {} stretches; the first ends {:.1f} s in. Aligned one by one, the worst "
                  "has an error of {:.4f} m.",
                  pieces.size(), to_seconds(estimate.breaks.front() - estimate.poses.front().stamp), worst));
}

}  // namespace

Evaluation evaluate(const Trajectory& truth, const Trajectory& estimate, Protocol protocol) {
  // That bridges one missing pose of a slow truth, but never the way between two control points.
  if (std::isinf(protocol.max_gap))
    protocol.max_gap = std::clamp(std::ceil(250 * usual_step(truth, 0.5)) / 100, 0.25, 1.5);
  const Matches matches = match(truth, estimate, protocol);
  if (matches.pairs.size() < 3) {
    const std::string advice =
        matches.in_gaps > 0
            ? fmt::format(
                  "{} poses fall in gaps of over {:g} s in the truth; --max-gap interpolates across longer ones.{}",
                  matches.in_gaps, protocol.max_gap, sparse(truth) ? kSparseAdvice : "")
            : "Check that both are on one clock, and that --max-gap is wide enough.";
    throw InputError(fmt::format("Only {} poses could be paired, and three are needed: {}, and {}. {}",
                                 matches.pairs.size(), span_of(truth), span_of(estimate), advice));
  }
  Evaluation result;
  result.protocol = protocol;
  if (protocol.control_points && !sparse(truth) && protocol.lever_arm == protocol_named(protocol.name).lever_arm) {
    result.protocol.lever_arm.setZero();
  }
  if (!result.protocol.lever_arm.isZero() && !estimate.has_orientation) {
    throw InputError(
        fmt::format("{}: has no orientations, so the lever arm cannot be applied. Give the truth first and "
                    "the estimate second, or pass --lever-arm 0,0,0.",
                    estimate.name));
  }
  result.pairs = matches.pairs;
  result.sought = matches.sought;
  result.in_gaps = matches.in_gaps;
  const bool timed = truth.has_times && estimate.has_times;
  result.coverage = timed ? coverage(estimate, truth.poses.front().stamp, truth.poses.back().stamp) : 1;
  result.T_truth_estimate = superimpose(result.pairs, result.protocol.lever_arm, protocol.alignment);

  const bool oriented = truth.has_orientation && estimate.has_orientation;
  result.position = position_errors(result.pairs);
  if (oriented) result.rotation = rotation_errors(result.pairs);
  add_relative_errors(result, oriented);
  if (protocol.control_points) result.points = control_point_score(result);
  add_notes(result, matches, truth);
  note_breaks(result, matches, estimate);
  if (const auto hint = oriented ? orientation_hint(result, truth, estimate) : std::nullopt) {
    result.notes.push_back(*hint);
  }
  return result;
}

}  // namespace plait::evaluation
