#include <fmt/format.h>

#include <bit>
#include <utility>

#include "keyframer.hpp"
#include "look_alikes.hpp"
#include "plait/backend.hpp"
#include "plait/output.hpp"
#include "plait/plugin.hpp"
#include "plait/services/constraints.hpp"
#include "plait/support/chain/inbox.hpp"
#include "plugins/backends/place_recognition/registration.hpp"

namespace plait::scan_context {

using place_recognition::Cloud;
using place_recognition::Place;
using place_recognition::Places;
using place_recognition::Registration;
using place_recognition::Visit;

/// Section 5 of the spatiotemporal paper: finds revisited places by a descriptor, and verifies them by registration.
class ScanContext final : public Backend, public ConstraintSource {
 public:
  void declare(Declaration& declaration) override {
    declaration.offer<ConstraintSource>(*this);
    keyframer_.declare(declaration);
    declare_search(declaration);
    declare_verification(declaration);
  }

  void start(Setup& setup) override {
    if (setup.output_folder().empty()) return;
    log_.emplace(setup.output_folder() / (identity().node + ".csv"));
    log_->write("time,candidate_time,distance,verdict,matches,residual,overlap,weakest\n");
  }

  Job collect(const Estimate& posterior) override {
    std::optional<Keyframe> keyframe = keyframer_.add(posterior);
    if (!keyframe) return {};
    ++keyframes_;
    return [this, keyframe = std::move(*keyframe)] {
      Place place{keyframe.visit, {keyframe.scans, radius_}, {keyframe.scans, static_cast<std::size_t>(cloud_points_)}};
      Place detailed{place.visit, place.descriptor, {keyframe.scans, kDetailedPoints}};
      if (place.visit.segment > 0) look_for_map(detailed);
      detailed_.add(std::move(detailed), kDetailedPlaces);
      if (place.visit.travelled >= next_attempt_) look_for_loop(place);
      places_.add(std::move(place), static_cast<std::size_t>(max_keyframes_));
    };
  }

  void report(Report& report) const override { report.add("keyframes", keyframes_); }
  void restart() override { keyframer_.restart(); }
  void finish(const State& /*last*/) override {
    if (log_) log_->close();
  }

  const Constraints& constraints() const override { return constraints_; }

 private:
  static constexpr std::size_t kShortlist = 10;
  static constexpr std::size_t kSubmapReach = 4;  ///< Keyframes on each side.
  static constexpr std::size_t kDetailedPoints = 6000;
  static constexpr std::size_t kDetailedPlaces = 24;
  static constexpr double kVoxelsPerPlane = 2.5;
  static constexpr double kSamePlace = 5;          ///< m.
  static constexpr double kNearGuess = 0.4;        ///< m.
  static constexpr double kLeastTurnSigma = 2e-4;  ///< rad: with the next, the paper's Σ_min.
  static constexpr double kLeastStepSigma = 3e-3;  ///< m.

  void declare_search(Declaration& declaration) {
    declaration.parameter("radius", radius_, "The descriptor's reach.").in("m").between(2, 500);
    declaration.parameter("max_keyframes", max_keyframes_, "At this many, every other keyframe is forgotten.")
        .between(10, 1e7);
    declaration.parameter("min_time_gap", min_time_gap_, "A loop's two ends are at least this far apart in time.")
        .in("s")
        .between(0, 1e6);
    declaration.parameter("min_travel", min_travel_, "A loop is at least this long.").in("m").between(0, 1e6);
    declaration
        .parameter("max_drift", max_drift_,
                   "The largest gap that a loop may close, as a share of its length. At 1, every place is searched.")
        .between(0, 1);
    declaration.parameter("max_distance", max_distance_, "The largest descriptor distance that is worth verifying.")
        .between(0, 1.5);
    declaration.parameter("loop_spacing", loop_spacing_, "The travel after a loop before the next is looked for.")
        .in("m")
        .between(0, 1e6);
  }

  void declare_verification(Declaration& declaration) {
    declaration.parameter("cloud_points", cloud_points_, "How many points a keyframe keeps for registration.")
        .between(100, 1e6);
    declaration.parameter("min_matches", min_matches_, "How many of them must land on a plane.").between(10, 1e6);
    declaration.parameter("max_residual", max_residual_, "Their largest RMS distance from it.").in("m").between(0, 1);
    declaration
        .parameter("min_overlap", min_overlap_,
                   "The share of points off the floor and the ceiling that must land where the earlier visit has any.")
        .between(0, 1);
    declaration
        .parameter("min_weakest", min_weakest_,
                   "The share of the matches that must hold the loosest direction. It keeps corridors out.")
        .between(1e-6, 1);
    declaration
        .parameter("noise_scale", noise_scale_,
                   "α: a loop's covariance is this many times what independent residuals would give.")
        .between(0.1, 1e6);
  }

  /// Whether a loop between the two would be long enough to matter, and within what the odometry can have drifted.
  /// That saves the search on new ground, and rules out most look-alikes.
  bool may_loop(const Visit& earlier, const Visit& later) const {
    if (earlier.segment != later.segment) return true;
    const double length = later.travelled - earlier.travelled;
    return to_seconds(later.odometry.stamp - earlier.odometry.stamp) >= min_time_gap_ && length >= min_travel_ &&
           (later.odometry.pose.p - earlier.odometry.pose.p).norm() <= kSamePlace + max_drift_ * length;
  }

  /// After a loss. The descriptor knows a place only from nearby, so the map itself is searched, ever more seldom.
  void look_for_map(const Place& place) {
    segment_places_ = detailed_.size() > 0 && detailed_[detailed_.size() - 1].visit.segment == place.visit.segment
                          ? segment_places_ + 1
                          : 1;
    if (place.visit.segment == tied_segment_ && segment_places_ > kSubmapReach) return;
    const std::optional<Sighting> found =
        std::has_single_bit(segment_places_) ? find_again(detailed_, place) : std::nullopt;
    if (!found) return;
    const Place& earlier = detailed_[found->earlier];
    const auto is_earlier = [&](const Visit& visit) { return visit.segment == earlier.visit.segment; };
    const Registration fit = register_to(place, earlier, detailed_.submap(found->earlier, kSubmapReach, is_earlier),
                                         found->T_earlier_later, kNearGuess);
    if (fit.matches < min_matches_ || fit.residual > max_residual_ ||
        (fit.T_submap_cloud.p - found->T_earlier_later.p).norm() > kNearGuess) {
      return;
    }
    constraints_.loops.push_back(to_loop(earlier.visit.odometry, place.visit.odometry, fit));
    tied_segment_ = place.visit.segment;
    next_attempt_ = place.visit.travelled + loop_spacing_;
  }

  void look_for_loop(const Place& place) {
    const auto eligible = [&](const Visit& earlier) { return may_loop(earlier, place.visit); };
    const std::optional<Places::Candidate> candidate = places_.search(place.descriptor, kShortlist, eligible);
    if (!candidate) return;
    const Place& earlier = places_[candidate->index];
    Registration fit;
    std::string_view verdict = "unlike";
    if (candidate->match.distance <= max_distance_) {
      fit = verify(place, *candidate, places_.submap(candidate->index, kSubmapReach, eligible));
      verdict = judge(fit);
      if (verdict == "loop" && !is_beyond_doubt(places_, candidate->index, place, fit.T_submap_cloud, eligible)) {
        verdict = "look_alike";
      }
      if (verdict == "loop") constraints_.loops.push_back(to_loop(earlier.visit.odometry, place.visit.odometry, fit));
      next_attempt_ = place.visit.travelled + (verdict == "loop" ? loop_spacing_ : loop_spacing_ / 3);
    }
    if (!log_) return;
    log_->write(fmt::format("{},{},{:.4f},{},{},{:.4f},{:.3f},{:.4f}\n", format_stamp(place.visit.odometry.stamp),
                            format_stamp(earlier.visit.odometry.stamp), candidate->match.distance, verdict, fit.matches,
                            fit.residual, fit.overlap, fit.weakest));
  }

  /// Registers from the odometry's relative pose, if that is near, and else from the descriptor's heading.
  Registration verify(const Place& place, const Places::Candidate& candidate, const Cloud& submap) const {
    const Place& earlier = places_[candidate.index];
    const auto from = [&](const Pose& guess, double doubt) {
      return register_to(place, earlier, submap, guess, doubt);
    };
    const Vec3 step = place.visit.odometry.pose.p - earlier.visit.odometry.pose.p;
    if (step.norm() <= kSamePlace) {
      if (Registration fit = from({Mat3::Identity(), step}, kNearGuess); judge(fit) == "loop") return fit;
    }
    return from({exp_so3({0, 0, candidate.match.heading})}, 1.5);
  }

  static Registration register_to(const Place& place, const Place& earlier, const Cloud& submap, const Pose& guess,
                                  double doubt) {
    Cloud cloud;
    place.cloud.unpack(Eigen::Vector3f::Zero(), cloud);
    return place_recognition::register_cloud(cloud, submap, kVoxelsPerPlane * earlier.cloud.voxel_size(), guess, doubt);
  }

  std::string_view judge(const Registration& fit) const {
    if (fit.matches < min_matches_) return "few_matches";
    if (fit.residual > max_residual_) return "large_residual";
    if (fit.overlap < min_overlap_) return "small_overlap";
    if (fit.weakest < min_weakest_) return "degenerate";
    return fit.T_submap_cloud.p.norm() <= kSamePlace ? "loop" : "too_far";
  }

  /// Equation 37, with the registration's own shape in place of the identity, which gives radians and metres one
  /// weight.
  LoopConstraint to_loop(const StampedPose& earlier, const StampedPose& later, const Registration& fit) const {
    Mat6 covariance = noise_scale_ * fit.residual * fit.residual * solve_positive(fit.information, Mat6::Identity());
    covariance.diagonal().head<3>().array() += kLeastTurnSigma * kLeastTurnSigma;
    covariance.diagonal().tail<3>().array() += kLeastStepSigma * kLeastStepSigma;
    const Pose back{earlier.pose.R.transpose()};
    return {earlier, later, back * fit.T_submap_cloud * Pose{later.pose.R},
            keyframe_chain::rotated(back.R, covariance)};
  }

  double radius_ = 40;
  int max_keyframes_ = 10'000;
  double min_time_gap_ = 20;
  double min_travel_ = 30;
  double max_drift_ = 0.1;
  double max_distance_ = 0.35;
  double loop_spacing_ = 8;
  int cloud_points_ = 1500;
  int min_matches_ = 200;
  double max_residual_ = 0.05;
  double min_overlap_ = 0.75;
  double min_weakest_ = 0.01;
  double noise_scale_ = 4;

  Keyframer keyframer_;
  int keyframes_ = 0;

  // The worker's.
  Places places_;
  Places detailed_;  ///< Few and mostly recent, to find the rig in after a loss.
  Constraints constraints_;
  double next_attempt_ = 0;  ///< The distance travelled at which to search again.
  int tied_segment_ = 0;     ///< The last that was found again.
  unsigned segment_places_ = 0;
  std::optional<OutputFile> log_;
};

}  // namespace plait::scan_context

PLAIT_PLUGIN(plait::scan_context::ScanContext, "scan_context",
             "Finds loops by a ring-and-sector height descriptor, and verifies them by registration.")
