#include "tools/evaluation/hints.hpp"

#include <fmt/core.h>

#include <functional>
#include <numbers>

#include "plait/alignment.hpp"

namespace plait::evaluation {
namespace {

constexpr double kLeastDegrees = 2;  ///< A smaller error needs no excuse.
constexpr double kLeastGain = 3;     ///< An excuse must divide the error by this.

/// The root mean square of one kind of error, once each pair has been changed.
double rms_after(const Evaluation& evaluation, double (Match::*error)() const,
                 const std::function<void(Match&)>& change) {
  double squares = 0;
  for (Match pair : evaluation.pairs) {
    change(pair);
    squares += std::pow((pair.*error)(), 2);
  }
  return std::sqrt(squares / static_cast<double>(evaluation.pairs.size()));
}

/// The rotation that a file means if its `qw` is first but was taken to be last, or else the other way round.
Mat3 reordered(const Mat3& R, bool w_is_first) {
  const Eigen::Quaterniond q(R);
  return (w_is_first ? Eigen::Quaterniond(q.x(), q.y(), q.z(), q.w()) : Eigen::Quaterniond(q.z(), q.w(), q.x(), q.y()))
      .toRotationMatrix();
}

/// Whether the error shrinks if the quaternions of one file or both are read the other way round. A null one stays.
std::optional<std::string> order_hint(const Evaluation& evaluation, const Trajectory* truth,
                                      const Trajectory* estimate) {
  const bool of_both = truth != nullptr && estimate != nullptr;
  if (of_both && truth->w_first != estimate->w_first) return std::nullopt;
  const Trajectory& file = truth != nullptr ? *truth : *estimate;
  const bool w_is_first = !file.w_first;
  const Mat3& R_aligned = evaluation.T_truth_estimate.R;
  const double degrees = rms_after(evaluation, &Match::degrees, [&](Match& pair) {
    if (truth != nullptr) pair.truth.R = reordered(pair.truth.R, w_is_first);
    if (estimate != nullptr)
      pair.estimate.R = R_aligned * reordered(R_aligned.transpose() * pair.estimate.R, w_is_first);
  });
  if (kLeastGain * degrees > evaluation.rotation.rmse) return std::nullopt;
  return fmt::format(
      "The quaternions in {} seem to have qw {}: read so, the rotation error is {:.2f} degrees. Name the columns in "
      "a header, as in `time x y z {}`.",
      of_both ? "both files" : file.name, w_is_first ? "first" : "last", degrees,
      w_is_first ? "qw qx qy qz" : "qx qy qz qw");
}

/// Positions on a straight path cannot tell the alignment how to roll about it, and the error then looks constant too.
bool alignment_may_be_to_blame(const Evaluation& evaluation) {
  if (evaluation.protocol.alignment == Alignment::kNone) return false;
  Mat3 S = Mat3::Zero();
  Vec3 centre = Vec3::Zero();
  for (const Match& pair : evaluation.pairs) {
    S += pair.estimate.R * pair.truth.R.transpose();
    centre += pair.estimate.p / static_cast<double>(evaluation.pairs.size());
  }
  const Mat3 R = best_rotation(S);
  const auto turn = [&](Match& pair) { pair.estimate = Pose{R, centre - R * centre} * pair.estimate; };
  return kLeastGain * rms_after(evaluation, &Match::degrees, turn) < evaluation.rotation.rmse &&
         rms_after(evaluation, &Match::error, turn) < kLeastGain * evaluation.position.rmse;
}

std::optional<std::string> turn_hint(const Evaluation& evaluation) {
  Mat3 S = Mat3::Zero();
  for (const Match& pair : evaluation.pairs) S += pair.estimate.R.transpose() * pair.truth.R;
  const Mat3 R_truth_estimate = best_rotation(S);
  const double degrees = rms_after(evaluation, &Match::degrees, [&](Match& pair) { pair.truth.R *= R_truth_estimate; });
  if (kLeastGain * degrees > evaluation.rotation.rmse || alignment_may_be_to_blame(evaluation)) return std::nullopt;
  const Eigen::AngleAxisd turn(R_truth_estimate);
  const Vec3 axis = (100 * turn.axis()).array().round() / 100 + 0.0;  // Adding zero takes the sign off a zero.
  return fmt::format(
      "The estimate's body frame seems to be the truth's, turned by {:.1f} degrees about ({:g}, {:g}, {:g}). Without "
      "that turn the rotation error is {:.2f} degrees. The turn also inflates the relative errors.",
      turn.angle() * 180 / std::numbers::pi, axis.x(), axis.y(), axis.z(), degrees);
}

}  // namespace

std::optional<std::string> orientation_hint(const Evaluation& evaluation, const Trajectory& truth,
                                            const Trajectory& estimate) {
  if (evaluation.rotation.rmse < kLeastDegrees) return std::nullopt;
  auto hint = order_hint(evaluation, nullptr, &estimate);
  if (!hint) hint = order_hint(evaluation, &truth, nullptr);
  if (!hint) hint = turn_hint(evaluation);
  return hint ? hint : order_hint(evaluation, &truth, &estimate);
}

}  // namespace plait::evaluation
