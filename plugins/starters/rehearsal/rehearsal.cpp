#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "plait/plugin.hpp"
#include "plait/starter.hpp"
#include "probation.hpp"

namespace plait::rehearsal {
namespace {

/// Rehearsing ends once velocity and gravity at the start change by less than these, in m/s and m/s².
constexpr double kSettledVelocity = 0.05;
constexpr double kSettledGravity = 0.15;
constexpr int kMostRehearsals = 5;
constexpr std::size_t kTrialFrames = 4;
/// A later guess wins only if it ends well and the determinant of its information is this much larger, as a logarithm.
constexpr double kClearlyBetter = 2;
/// A calibrated value counts as learnt once its σ is this share of the prior's.
constexpr double kLearnt = 0.2;
/// The speeds that are tried in four directions if slower ones fail, m/s.
constexpr std::array kSpeeds{10.0, 20.0};
/// Along a road they are tried this far apart, up to that; but to less where the walls are nearer than a road's, m.
constexpr double kSpeedStep = 2.5;
constexpr double kTopSpeed = 35;
constexpr double kRoadRange = 5;
/// A speed counts as seen if the measurements fix a frame's way to 3 cm.
constexpr double kLeastInformation = 1000;
constexpr double kAboutAsWell = 0.8;

/// Estimates a segment's first frames more than once, each time from what the last time found in hindsight. So the
/// first scan is deskewed by the right velocity, and the world is level.
class Rehearsal final : public Starter {
 public:
  void declare(Declaration& declaration) override { senses_.declare(declaration); }

  void begin(Stage& stage, const Belief& prior) override {
    start_ = last_good_.value_or(prior);
    MotionModel::Hints hints{best_guess(stage), expected_pose(stage)};
    std::optional<Navigation> tried;
    double camera_fit = 0;
    for (int rehearsal = 0; rehearsal < kMostRehearsals && stage.frames() > 1 && allowance_ > 0; ++rehearsal) {
      const Take take = play(stage, hints, stage.frames());
      if (take.camera_fit < kAboutAsWell * std::exchange(camera_fit, take.camera_fit) && take.view.may_slide()) {
        hints.hindsight = tried;  // It is getting worse.
        break;
      }
      tried = std::exchange(hints.hindsight, take.hindsight);
      const Mat3 turn = take.first.pose.R * take.hindsight.pose.R.transpose();
      if ((turn * take.hindsight.velocity - take.first.velocity).norm() < kSettledVelocity &&
          (turn * take.hindsight.gravity - take.first.gravity).norm() < kSettledGravity) {
        break;
      }
    }
    stage.reset(*start_, hints);
    probation_.emplace();
    allowance_ = std::min(allowance_, kMostAllowance / 5);
  }

  void review(const Estimate& posterior, Status status) override {
    last_ = {posterior.frame().end, posterior.navigation()};
    if (status == Status::kGood) last_good_ = posterior.belief();
    allowance_ = std::min(allowance_ + 0.5, kMostAllowance);
    if (probation_) probation_->review(posterior, status, senses_);
  }

  void report(Report& report) const override {
    if (probation_) probation_->report(report);
  }

  void restart() override { probation_.reset(); }

 private:
  /// Frames that may be played in advance. Tracking earns more, so that one loss after another cannot take long.
  static constexpr double kMostAllowance = 200;

  struct Take {
    Navigation first;       ///< The state at the start, as it was guessed,
    Navigation hindsight;   ///< and as it was found.
    double evidence = 0;    ///< The mean logarithm of the determinant of the measurements' information.
    double camera_fit = 0;  ///< The mean.
    Senses::View view{};    ///< These are of its last frame.
    Mat6 information = Mat6::Zero();
    bool good = true;
  };

  /// Where the rig would be if it had gone on as it went. Only a loop can place the new segment better.
  std::optional<Pose> expected_pose(Stage& stage) const {
    constexpr double kLongestGuess = 5;
    if (!last_) return std::nullopt;
    const auto& [stamp, navigation] = *last_;
    const double gap = std::min(to_seconds(stage.start() - stamp), kLongestGuess);
    return Pose{navigation.pose.R, navigation.pose.p + gap * navigation.velocity};
  }

  Take play(Stage& stage, const MotionModel::Hints& hints, std::size_t frames) {
    stage.reset(*start_, hints);
    allowance_ -= static_cast<double>(frames);
    Take take;
    std::vector<Estimate> posteriors;
    while (posteriors.size() < frames) {
      Stage::Played played = stage.play();
      take.evidence += spectrum_of(played.information).values.array().max(0).log1p().sum() / (kTrialFrames - 1);
      take.view = senses_.view();
      take.camera_fit += take.view.camera_fit.value_or(0) / static_cast<double>(frames - 1);
      take.information = played.information;
      take.good = played.status == Status::kGood;
      posteriors.push_back(std::move(played.posterior));
    }
    take.first = posteriors.front().navigation();
    take.hindsight = stage.motion().hindsight(posteriors);
    if (take.good && frames == stage.frames()) learn(posteriors.back());
    return take;
  }

  /// Tries rest, and any speed that a scan can be matched across; then others, if those fail or a camera objects.
  std::optional<Navigation> best_guess(Stage& stage) {
    if (stage.frames() < kTrialFrames) return std::nullopt;
    Take best = play(stage, {}, kTrialFrames);
    const auto attempt = [&](const Vec3& velocity) {
      const Take take = play(stage, {.velocity = velocity}, kTrialFrames);
      if (take.good && take.evidence >= best.evidence + kClearlyBetter) best = take;
    };
    attempt(Vec3::Zero());
    if (best.view.camera_fit && best.view.may_slide() && best.hindsight.velocity.norm() < kSpeedStep / 2) {
      if (const std::optional<Take> moving = along_the_road(stage, best)) return moving->hindsight;
    }
    for (const double speed : kSpeeds) {
      for (int side = 0; side < 4 && !best.good && allowance_ > 0; ++side) {
        attempt(exp_so3({0, 0, side * std::numbers::pi / 2}) * Vec3(speed, 0, 0));
      }
    }
    return best.hindsight;
  }

  /// The speed that the cameras like best, if they like it about as well as rest, which whatever is far away or drives
  /// along also fits. Each guess is firm, or the LiDAR would pull it back to rest.
  std::optional<Take> along_the_road(Stage& stage, const Take& at_rest) {
    const Vec3& along = at_rest.view.weakest;
    const double top_speed = kTopSpeed * std::min(std::pow(at_rest.view.range / kRoadRange, 2), 1.0);
    std::optional<Take> best;
    double to_beat = std::max(kAboutAsWell * at_rest.camera_fit, Senses::kFewestFitting);
    for (int k = 1; k * kSpeedStep <= 2 * top_speed && allowance_ > 0; ++k) {
      Navigation guess = at_rest.hindsight;
      guess.velocity = (k % 2 == 0 ? -k / 2 : k / 2 + 1) * kSpeedStep * along;
      const Take take = play(stage, {guess}, kTrialFrames);
      const bool seen = along.dot(take.information.bottomRightCorner<3, 3>() * along) > kLeastInformation;
      if (!seen || take.hindsight.velocity.norm() < kSpeedStep / 2 || take.camera_fit <= to_beat) continue;
      best = take;
      to_beat = take.camera_fit;
    }
    return best;
  }

  /// The first scans and images are never revised, so they should enter the map under the calibration that a rehearsal
  /// found. Only its value is taken: the same frames are about to count.
  void learn(const Estimate& posterior) {
    const StateLayout& layout = posterior.state().layout();
    for (const BlockId id : layout.extra_blocks()) {
      if (!layout.is_calibration(id)) continue;
      const VecX sigma = posterior.covariance(posterior.variable(id)).diagonal().cwiseSqrt();
      const VecX before = start_->covariance(start_->variable(id)).diagonal().cwiseSqrt();
      Eigen::Ref<VecX> value = start_->mean().block(id);
      value = (sigma.array() < kLearnt * before.array()).select(posterior.state().block(id), value);
    }
  }

  Senses senses_;
  std::optional<Belief> last_good_;  ///< A new segment takes its extra blocks from here.
  std::optional<std::pair<Stamp, Navigation>> last_;
  std::optional<Belief> start_;
  std::optional<Probation> probation_;  ///< None during rehearsals.
  double allowance_ = kMostAllowance;
};

}  // namespace
}  // namespace plait::rehearsal

PLAIT_PLUGIN(plait::rehearsal::Rehearsal, "rehearsal",
             "Starts a segment at rest or in motion, by trying guesses and rehearsing its first frames.")
