#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "plait/plugin.hpp"
#include "plait/services/witness.hpp"
#include "plait/support/calibration/gated_calibration.hpp"

namespace plait::time_offset {

/// The jitter is learnt from about a hundred frames, and the last guess at it counts as this many.
constexpr double kJitterMemory = 0.99;
constexpr double kFirstJitter = 3;
/// A clock is being pulled if the updates' corrections, in σ and averaged over some frames, keep to one side, and
/// amount to this rate. The rate may then have changed by as much as they show.
constexpr double kPullPace = 0.2;
constexpr double kOneSided = 1.8;
constexpr double kLeastPull = 0.003;
constexpr double kFastestPull = 0.05;

/// A random walk that is added to the rig's time offset for one sensor.
class TimeOffset final : public GatedCalibration {
 public:
  /// No delay: a start in motion cannot find its feet without the offsets.
  TimeOffset() : GatedCalibration({}, 0) {}

  void declare(Declaration& declaration) override {
    GatedCalibration::declare(declaration);
    declaration.parameter("sigma", sigma_, "How far the offset may be from the rig's at the start.")
        .in("s")
        .between(0, 1);
    declaration.parameter("random_walk", random_walk_, "How fast the offset may drift.").in("s/√s").between(0, 0.1);
    declaration.parameter("limit", limit_, "The largest correction.").in("s").between(1e-4, 1);
    declaration.parameter("rate_sigma", rate_sigma_, "The share by which the sensor's clock may run fast or slow.")
        .between(0, 0.1);
    declaration
        .parameter("jitter", most_jitter_, "The most that single stamps may scatter. How much they do is learnt.")
        .in("s")
        .between(0, 0.1);
  }

  void prepare(Prior& prior) override {
    GatedCalibration::prepare(prior);
    Belief& belief = prior.belief();
    const Frame& frame = prior.estimate().frame();
    if (std::exchange(last_end_, frame.end) != frame.begin) {
      sidedness_ = pull_ = 0;
      last_ = belief.mean().block(block())[0];
    }
    if (rate_) {
      const double seconds = to_seconds(frame.end - frame.begin);
      if (is_pulled()) belief.add_noise(*rate_, MatX::Constant(1, 1, 4 * pull_ * pull_));
      const Variable offset = belief.variable(block());
      belief.mean().block(block()) += seconds * belief.mean().block(*rate_);
      belief.propagate(offset, offset + MatX::Constant(1, 1, seconds) * belief.variable(*rate_), MatX::Zero(1, 1));
      if (is_held()) prior.hold(*rate_);
    }
    before_ = {belief.mean().block(block())[0], belief.covariance(belief.variable(block()))(0, 0)};
    if (jitter_) {
      prior.set(*jitter_, VecX::Zero(1));
      belief.propagate(belief.variable(*jitter_), {MatX(1, 0)}, MatX::Constant(1, 1, jitter_variance_));
    }
  }

  void project(State& state) const override {
    double& offset = state.block(block())[0];
    offset = std::clamp(offset, -limit_, limit_);
    if (rate_) state.block(*rate_) = state.block(*rate_).cwiseMax(-kFastestPull).cwiseMin(kFastestPull);
  }

  void commit(const Estimate& posterior) override {
    at_limit_ = std::abs(posterior.state().block(block())[0]) >= limit_;
    if (rate_) watch_for_pull(posterior);
    if (!jitter_) return;
    // MacKay's rule: the squares of what the frames found, over the share of the variance that they explained.
    const double explained = 1 - posterior.covariance(posterior.variable(*jitter_))(0, 0) / jitter_variance_;
    squares_ = kJitterMemory * squares_ + std::pow(posterior.state().block(*jitter_)[0], 2);
    explained_ = kJitterMemory * explained_ + explained;
    const double most = most_jitter_ * most_jitter_;
    jitter_variance_ =
        std::clamp((squares_ + kFirstJitter * jitter_variance_) / (explained_ + kFirstJitter), 1e-4 * most, most);
  }

  /// A jump was found against a map or images that may have been placed by the wrong clock, so it is only roughly
  /// right.
  void remember(Memory& memory) override {
    const double offset = memory.estimate().state().block(block())[0];
    if (std::abs(offset - std::exchange(last_, offset)) > kClockJump) {
      memory.add_noise(block(), MatX::Constant(1, 1, std::pow(kClockJump / 2, 2)));
    }
  }

  void report(Report& report) const override {
    GatedCalibration::report(report);
    report.add("scatter", std::sqrt(jitter_variance_));
    if (is_pulled()) report.fault("clock pulled");
    if (at_limit_) {
      report.doubt(Status::kDegraded, "the offset is at its limit; give the sensor a nearer time_offset in the rig");
    }
  }

 private:
  bool is_pulled() const { return std::abs(sidedness_) > kOneSided && std::abs(pull_) > kLeastPull; }

  void watch_for_pull(const Estimate& posterior) {
    const double gained = before_[1] - posterior.covariance(posterior.variable(block()))(0, 0);
    const double seconds = to_seconds(posterior.frame().end - posterior.frame().begin);
    // A frame that was held, or in which the clock stepped, says nothing about a pull.
    const double correction = gained > 0 ? posterior.state().block(block())[0] - before_[0] : 0;
    sidedness_ += kPullPace * (std::clamp(correction / std::sqrt(std::max(gained, 1e-18)), -3.0, 3.0) - sidedness_);
    pull_ += kPullPace * (std::clamp(correction / seconds, -kFastestPull, kFastestPull) - pull_);
  }

  BlockId add_block(Setup& setup) override {
    const auto value = [](const char* name, double sigma, double walk) {
      return BlockSpec{name, VecX::Zero(1), VecX::Constant(1, sigma), VecX::Constant(1, walk)};
    };
    if (is_reference(setup.rig()) || sensor().sigma("time_offset", 1) == 0)
      return setup.add_time_offset(sensor(), value("offset", 0, 0));
    const BlockId offset =
        setup.add_time_offset(sensor(), value("offset", sensor().sigma("time_offset", sigma_), random_walk_));
    if (rate_sigma_ > 0) rate_ = setup.add_block(value("rate", rate_sigma_, 0));
    if (most_jitter_ > 0) jitter_ = setup.add_calibration(sensor(), kJitter, value("jitter", 0, 0));
    jitter_variance_ = std::pow(most_jitter_ / 3, 2);
    return offset;
  }

  double sigma_ = 0.02;
  double random_walk_ = 2e-5;
  double limit_ = 0.06;
  double rate_sigma_ = 0;
  double most_jitter_ = 0;

  std::optional<BlockId> rate_;
  std::optional<BlockId> jitter_;
  double jitter_variance_ = 0;
  double squares_ = 0;
  double explained_ = 0;
  Vec2 before_ = Vec2::Zero();  ///< The offset and its variance, before the update.
  double sidedness_ = 0;
  double pull_ = 0;
  Stamp last_end_ = 0;  ///< A frame that does not begin there starts a segment, or a rehearsal.
  double last_ = 0;     ///< The last frame's offset.
  bool at_limit_ = false;
};

}  // namespace plait::time_offset

PLAIT_PLUGIN(plait::time_offset::TimeOffset, "time_offset",
             "Estimates a sensor's time offset against the IMU, and holds it while the motion cannot observe it.")
