#include <cmath>

#include "plait/measurement.hpp"
#include "plait/plugin.hpp"
#include "plait/services/scan_fit.hpp"

namespace plait::lift {
namespace {

/// The updates' corrections to the climbing speed are summed over about this long, s.
constexpr double kMemory = 0.7;
/// A ride starts when that sum is this many σ, and ends when the cabin has been this still for so long.
constexpr double kSurprise = 5;
constexpr double kStillSpeed = 0.12;
constexpr double kStillAcceleration = 0.08;
constexpr double kStillSeconds = 0.8;
/// By then the cabin may have this many times the speed that the sum shows.
constexpr double kLag = 4;
/// Whoever moves faster than this against the walls is not standing in a lift, m/s.
constexpr double kFastestInside = 0.6;
/// A ride that adds this much to the height's σ spoils the run, m.
constexpr double kMostHeightSigma = 1;

/// In a lift the LiDAR and the camera see nothing move, and only the IMU knows better. When they part that way in a
/// small room, this lets the room accelerate along gravity. The velocity stays the one against the room, and every
/// position, the clones' too, is carried along with it, so that the trajectory follows the building.
class Lift final : public Measurement {
 public:
  void declare(Declaration& declaration) override {
    declaration.input("scan", scan_, "The LiDAR's measurement, which tells the size of the room.",
                      Declaration::Count::kOptional);
    declaration.parameter("max_range", max_range_, "In a cabin, the median return is nearer than this.")
        .in("m")
        .between(0, 100);
    declaration.parameter("jerk", jerk_, "How fast a cabin's acceleration may change.")
        .in("m/s²/√s")
        .between(1e-3, 100);
  }

  void start(Setup& setup) override {
    cabin_ = setup.add_block({"cabin", VecX::Zero(2), VecX::Zero(2), VecX::Zero(2)});
  }

  void prepare(Prior& prior) override {
    const Estimate& estimate = prior.estimate();
    seconds_ = to_seconds(estimate.frame().end - estimate.frame().begin);
    up_ = -estimate.navigation().gravity.normalized();
    if (phase_ == Phase::kStanding) {
      prior.set(cabin_, Vec2::Zero());
      prior.belief().propagate(estimate.variable(cabin_), {MatX(2, 0)}, Mat2::Zero());
    } else {
      carry(prior.belief());
    }
    prior_climb_ = climb(estimate);
  }

  /// A cabin that has stopped has no speed. That corrects the height too, for the error that the IMU gathered.
  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    if (phase_ != Phase::kStopping) return;
    forms.push_back(
        make_form(estimate.variable(cabin_), Mat2::Identity(), estimate.state().block(cabin_), Vec2::Constant(1e-3)));
  }

  void remember(Memory& memory) override {
    if (scan_ == nullptr) return;
    const Estimate& posterior = memory.estimate();
    const ScanFit::Summary& fit = scan_->scan_fit();
    const bool inside = fit.matches > 0 && fit.median_range < max_range_ &&
                        posterior.navigation().velocity.norm() < kFastestInside && posterior.trajectory().is_measured();
    if (phase_ == Phase::kStopping) {
      restart();
    } else if (phase_ == Phase::kRiding) {
      ride(posterior, fit);
    } else {
      watch(memory, inside);
    }
  }

  void report(Report& report) const override {
    report.add("riding", phase_ == Phase::kStanding ? 0 : 1);
    if (phase_ != Phase::kStanding) report.doubt(Status::kDegraded, "in a lift, the height rests on the IMU alone");
    if (!adrift_) return;
    report.fault(kDeadReckoning);
    report.note(
        "The height may be wrong: the IMU alone could not follow a ride in a lift. Walk about for some seconds "
        "before one.");
  }

  void restart() override {
    phase_ = Phase::kStanding;
    surprise_ = {};
    still_seconds_ = height_sigma_ = 0;
    walked_.setZero();
    adrift_ = false;
  }

 private:
  enum class Phase { kStanding, kRiding, kStopping };
  struct Gaussian {
    double mean = 0;
    double variance = 0;
  };

  Gaussian climb(const Estimate& estimate) const {
    return {up_.dot(estimate.navigation().velocity),
            up_.dot(Mat3(estimate.covariance(estimate.variable(kVelocity))) * up_)};
  }

  /// A ride is over when the cabin stands, or else when the rig has plainly left it. Then the IMU has miscounted.
  void ride(const Estimate& posterior, const ScanFit::Summary& fit) {
    const Vec2 cabin = posterior.state().block(cabin_).cwiseAbs();
    const double speed_sigma = std::sqrt(posterior.covariance(posterior.variable(cabin_))(0, 0));
    walked_ += seconds_ * posterior.navigation().velocity;
    height_sigma_ += seconds_ * speed_sigma;
    const bool left = fit.median_range > 2 * max_range_ || walked_.norm() > max_range_;
    const bool slow = cabin[0] < kStillSpeed + 3 * speed_sigma;
    still_seconds_ = left || (slow && cabin[1] < kStillAcceleration) ? still_seconds_ + seconds_ : 0;
    if (still_seconds_ > kStillSeconds) phase_ = Phase::kStopping;
    adrift_ = height_sigma_ > kMostHeightSigma || (phase_ == Phase::kStopping && !slow);
  }

  /// What the updates took from the IMU's climbing speed is the cabin's, if it is more than noise.
  void watch(Memory& memory, bool inside) {
    const Gaussian now = climb(memory.estimate());
    const double kept = inside ? std::exp(-seconds_ / kMemory) : 0;
    surprise_ = {kept * surprise_.mean + prior_climb_.mean - now.mean,
                 kept * kept * surprise_.variance + prior_climb_.variance - now.variance};
    if (!inside || std::pow(surprise_.mean, 2) <= kSurprise * kSurprise * std::max(surprise_.variance, 1e-6)) return;
    phase_ = Phase::kRiding;
    const Vec2 cabin(surprise_.mean, 2 * surprise_.mean / kMemory);
    memory.set(cabin_, cabin);
    memory.add_noise(cabin_, cabin.cwiseAbs2().asDiagonal());
    // The filter lags, so more of its speed may be the cabin's. That changes how the sum is shared, not the sum.
    const Variable speeds = stack({memory.estimate().variable(kVelocity), memory.estimate().variable(cabin_)});
    VecX transfer(5);
    transfer << -up_, 1, 1 / kMemory;
    transfer *= kLag * cabin[0];
    memory.belief().propagate(speeds, speeds, product_transposed(transfer, transfer));
  }

  /// Moves the cabin, and all in it, through the frame. The IMU has already given the body the cabin's acceleration.
  /// The cabin takes a frame's change of speed at its beginning, so the trajectory within the frame still holds.
  void carry(Belief& belief) const {
    State& state = belief.mean();
    const Variable cabin = belief.variable(cabin_);
    const double t = seconds_;
    belief.add_noise(cabin_, Vec2(0, jerk_ * jerk_ * t).asDiagonal());
    MatX change = MatX::Zero(state.size(), 2);
    change.block<3, 1>(state.offset(kPosition), 0) = t * up_;
    change.block<3, 1>(state.offset(kVelocity), 1) = -t * up_;
    for (const BlockId clone : state.clones()) change.block<3, 2>(state.offset(clone) + 3, 0) << t * up_, t * t * up_;
    change(state.offset(cabin_), 1) = t;
    state = state.boxplus(product(change, state.block(cabin_)));
    const Variable all = Variable::of_entries(0, state.size());
    belief.propagate(all, all + change * cabin, MatX::Zero(all.size(), all.size()));
  }

  ScanFit* scan_ = nullptr;
  double max_range_ = 2.5;
  double jerk_ = 0.3;

  BlockId cabin_{};  ///< Its speed and acceleration, upwards.
  Phase phase_ = Phase::kStanding;
  Gaussian surprise_;
  double still_seconds_ = 0;
  Vec3 walked_ = Vec3::Zero();  ///< Against the walls, since the ride began.
  double height_sigma_ = 0;     ///< What the ride has added.
  bool adrift_ = false;

  // This frame's.
  double seconds_ = 0;
  Vec3 up_ = Vec3::UnitZ();
  Gaussian prior_climb_;
};

}  // namespace
}  // namespace plait::lift

PLAIT_PLUGIN(plait::lift::Lift, "lift", "Notices a ride in a lift, and follows the building instead of the cabin.")
