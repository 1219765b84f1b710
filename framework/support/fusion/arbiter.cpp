#include "plait/support/fusion/arbiter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "suspects.hpp"

namespace plait::fusion {
namespace {

using Kind = Arbiter::Suspect::Kind;

/// A start has its own ways, and the witnesses need this many frames to learn what is usual.
constexpr int kFirstFrames = 12;
/// A party disputes an update if its agreement is below this. An explanation must add that much to their sum.
constexpr double kDisputed = 0.45;
constexpr double kClearlyBetter = 0.35;
constexpr double kSilence = 0.3;  ///< What an outvoted sensor adds to it.
/// The motion model agrees fully up to this normalised innovation, or that many times the usual one.
constexpr double kPlainSurprise = 60;
constexpr double kUnusual = 2.5;
/// A clock's steps are tried this far apart, as the way that the readings move, m.
constexpr double kSearchWay = 0.12;
constexpr double kMostSteps = 40;  ///< To each side.
/// A calibration that seems to have changed by more than this, in s or rad, must show the same in the next frame.
constexpr double kSlightChange = 0.02;
/// A knock is the last resort, and only a LiDAR's: a camera just takes new reference images.
constexpr int kFramesUntilKnock = 2;
/// Hearings may take this many steps of the update at a stretch, and that many a frame in the long run. Beyond that,
/// only the last frame's suspects are heard, which bounds the time that bad data can take.
constexpr double kMostEffort = 250;
constexpr double kEffortPerFrame = 1;

}  // namespace

/// One frame's dispute.
class Arbiter::Hearing {
 public:
  struct Finding {
    Suspect suspect;
    Belief prior;
    double motion = 1;  ///< The motion model's agreement.
    std::vector<std::pair<const Sensor*, Witness::Testimony>> testimonies{};
    VecX change{};  ///< Of the suspect's offset, or of its mounting's rotation.

    double lowest() const {
      double lowest = motion;
      for (const auto& [sensor, said] : testimonies) lowest = std::min(lowest, said.fit);
      return lowest;
    }
    double sum() const {
      double sum = motion + (suspect.kind == Kind::kReadings ? kSilence : 0);
      for (const auto& [sensor, said] : testimonies) sum += std::min(said.fit, 1.0);
      return sum;
    }
    /// How many sensors agree, and how many parties do not.
    std::ptrdiff_t content() const {
      return std::ranges::count_if(testimonies, [](const auto& one) { return one.second.fit >= kDisputed; });
    }
    std::ptrdiff_t disputing() const { return std::ssize(testimonies) - content() + (motion < kDisputed ? 1 : 0); }
  };

  Hearing(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve,
          double usual_surprise)
      : update_(&update),
        solve_(&solve),
        prior_(update.estimate()),
        plain_surprise_(std::max(kPlainSurprise, kUnusual * usual_surprise)) {
    for (Measurement* measurement : measurements) {
      if (auto* witness = dynamic_cast<Witness*>(measurement)) witnesses_.emplace_back(measurement, witness);
    }
  }

  /// Solves from the prior as it is.
  Finding first() {
    (*solve_)();
    return listen({{}, prior_.belief()});
  }

  /// Who may be at fault in a dispute that has gone on for some frames, the most particular explanation first.
  std::vector<Suspect> suspects(const Finding& first, int frames) const {
    std::vector<Suspect> suspects;
    const auto accuse = [&](Kind kind, const auto& may_be) {
      for (const auto& [sensor, said] : first.testimonies) {
        if (may_be(*sensor, said.fit < kDisputed)) suspects.push_back({kind, sensor});
      }
    };
    const bool surprised = first.motion < kDisputed;
    accuse(Kind::kClock, [&](const Sensor& sensor, bool disputes) {
      return (disputes || surprised) && estimates(prior_.belief(), sensor, kTimeOffset);
    });
    accuse(Kind::kMounting, [&](const Sensor& sensor, bool disputes) {
      return (disputes || surprised) && frames >= kFramesUntilKnock && sensor.type == kLidar &&
             estimates(prior_.belief(), sensor, kMounting);
    });
    accuse(Kind::kReadings, [&](const Sensor& /*sensor*/, bool disputes) {
      return first.testimonies.size() > 1 && first.disputing() > (disputes ? 1 : 0);
    });
    // Only a LiDAR can outvote the motion model. If it is alone and finds no fit, it waits for a frame: the fault may
    // pass, or prove to be its own clock.
    const bool has_lidar = std::ranges::any_of(first.testimonies, [](const auto& one) { return one.first->type == kLidar; });
    const bool waits = frames == 0 && first.testimonies.size() == 1 && first.content() == 0;
    if (has_lidar && !waits && (surprised || first.content() == 0)) suspects.push_back({Kind::kMotion});
    return suspects;
  }

  Finding examine(const Suspect& suspect, const Finding& first, double relapses) {
    if (suspect.kind == Kind::kMotion) return again({suspect, after_jolt(prior_, relapses)});
    if (suspect.kind == Kind::kMounting) return again({suspect, after_knock(prior_.belief(), *suspect.sensor)});
    if (suspect.kind == Kind::kReadings) return again({suspect, prior_.belief()});
    const auto said = std::ranges::find(first.testimonies, suspect.sensor, [](const auto& one) { return one.first; });
    return again({suspect, likeliest_clock_step(*suspect.sensor, said->second.range)});
  }

  /// In steps of the update.
  double effort() const { return update_->steps() + tried_steps_ / 3.0; }

  /// Leaves the update with this finding's posterior.
  void conclude(const Finding& finding) {
    if (finding.suspect != last_) again(finding);
  }

 private:
  Finding again(Finding finding) {
    start_over(finding.prior, finding.suspect);
    (*solve_)();
    return listen(std::move(finding));
  }

  void start_over(const Belief& prior, const Suspect& suspect) {
    update_->start_over(prior, block_of(suspect));
    for (const auto& [measurement, witness] : witnesses_) {
      witness->start_over(update_->estimate(), suspect == Suspect{Kind::kReadings, &witness->sensor()});
    }
  }

  std::optional<BlockId> block_of(const Suspect& suspect) const {
    if (suspect.kind != Kind::kClock && suspect.kind != Kind::kMounting) return std::nullopt;
    return prior_.state().layout().calibration(suspect.sensor->index, suspect.kind == Kind::kClock ? kTimeOffset : kMounting);
  }

  Finding listen(Finding finding) {
    last_ = finding.suspect;
    finding.motion = plain_surprise_ / std::max(update_->surprise(), plain_surprise_);
    if (const std::optional<BlockId> id = block_of(finding.suspect)) {
      const VecX change = update_->estimate().state().block(*id) - prior_.state().block(*id);
      finding.change = change.head(std::min<Eigen::Index>(change.size(), 3));
    }
    finding.testimonies.clear();
    for (const auto& [measurement, witness] : witnesses_) {
      if (const auto said = witness->testimony()) finding.testimonies.emplace_back(&witness->sensor(), *said);
    }
    return finding;
  }

  /// Tries the sensor's readings at each time that the frame's IMU samples reach.
  Belief likeliest_clock_step(const Sensor& sensor, double range) {
    const Frame& frame = prior_.frame();
    const Moment now = prior_.moment(frame.end);
    const double most_late = frame.imu.empty() ? 0 : to_seconds(frame.begin - frame.imu.front().stamp);
    const double most_early = frame.imu.empty() ? 0 : to_seconds(frame.imu.back().stamp - frame.end);
    const double speed = now.velocity.norm() + range * now.angular_rate.norm();
    const double apart = std::clamp(kSearchWay / (speed + 1e-9), std::max(most_late, most_early) / kMostSteps, 0.05);
    if (last_.kind == Kind::kReadings) start_over(prior_.belief(), {});
    std::pair<double, double> best{-1, 0};
    for (int k = -static_cast<int>(most_early / apart); k * apart <= most_late; ++k) {
      update_->start_over(after_clock_step(prior_.belief(), sensor, k * apart, apart / 2));
      ++tried_steps_;
      best = std::max(best, {nearness_of(sensor), k * apart});
    }
    return after_clock_step(prior_.belief(), sensor, best.second, apart);
  }

  double nearness_of(const Sensor& sensor) {
    for (const auto& [measurement, witness] : witnesses_) {
      if (&witness->sensor() != &sensor || !witness->testimony()) continue;
      update_->associate(*measurement);
      update_->linearize(*measurement);
      return witness->testimony().value_or(Witness::Testimony{0}).near;
    }
    return 0;
  }

  Update* update_;
  const std::function<void()>* solve_;
  Estimate prior_;
  double plain_surprise_;
  std::vector<std::pair<Measurement*, Witness*>> witnesses_;
  int tried_steps_ = 0;  ///< Of clocks.
  Suspect last_;  ///< Whose posterior the update holds.
};

void Arbiter::settle(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve) {
  Hearing hearing(update, measurements, solve, usual_surprise_);
  const Hearing::Finding first = hearing.first();
  surprise_ = update.surprise();
  agreement_ = first.lowest();
  if (++frames_ <= kFirstFrames || agreement_ >= kDisputed) return remember({}, false);

  std::vector<Suspect> suspects = hearing.suspects(first, disputes_);
  const auto is_recent = [&](const Suspect& one) { return one == verdict_ || one == claim_.suspect; };
  if (effort_ >= kMostEffort) std::erase_if(suspects, std::not_fn(is_recent));
  Hearing::Finding best = first;
  for (const Suspect& suspect : suspects) {
    Hearing::Finding finding = hearing.examine(suspect, first, relapses_);
    if (finding.disputing() >= first.disputing() || finding.sum() < best.sum() + kClearlyBetter) continue;
    best = std::move(finding);
    // A LiDAR that goes on being outvoted may be the only one to see that the motion model is wrong.
    const bool insists = suspect.kind == Kind::kReadings && suspect.sensor->type == kLidar && disputes_ > 0;
    if (best.lowest() > 1 - kClearlyBetter && !insists) break;
  }

  const Sensor* silenced = is_borne_out({best.suspect, best.change}) ? nullptr : best.suspect.sensor;
  for (const auto& [sensor, said] : best.testimonies) silenced = said.contradicts ? sensor : silenced;
  if (silenced != nullptr) best = hearing.examine({Kind::kReadings, silenced}, first, 0);
  hearing.conclude(best);
  effort_ += hearing.effort();
  remember(best.suspect, true);
  unsettled_ = best.motion < kDisputed || (best.content() == 0 && !first.testimonies.empty());
}

/// Stale readings, or a thing that fills the view, would pass for a new calibration in each frame, but never the same.
bool Arbiter::is_borne_out(Claim claim) {
  const Claim before = std::exchange(claim_, std::move(claim));
  const double size = claim_.change.norm();
  if (size < kSlightChange) return true;
  return before.suspect == claim_.suspect && (before.change - claim_.change).norm() < std::min(size / 4, kSlightChange);
}

void Arbiter::remember(const Suspect& verdict, bool disputed) {
  verdict_ = verdict;
  if (!disputed) claim_ = {};
  disputes_ = disputed ? disputes_ + 1 : 0;
  effort_ = std::max(effort_ - kEffortPerFrame, 0.0);
  relapses_ = 0.9 * relapses_ + (verdict.kind == Kind::kMotion ? 1 : 0);
  if (!disputed && frames_ > kFirstFrames) usual_surprise_ += 0.05 * (surprise_ - usual_surprise_);
  unsettled_ = false;
}

void Arbiter::report(Report& report) const {
  report.add("surprise", surprise_);
  report.add("agreement", agreement_);
  report.add("verdict", static_cast<double>(verdict_.kind));
  if (unsettled_) report.doubt(Status::kDegraded, "the sensors disagree");
  if (verdict_.kind == Kind::kNothing || (verdict_.kind == Kind::kClock && claim_.change.norm() < kSlightChange)) return;
  const std::string who = verdict_.sensor != nullptr ? '`' + verdict_.sensor->name + '`' : "the motion model";
  if (verdict_.kind == Kind::kClock) {
    report.fault("the clock of " + who + " stepped");
  } else if (verdict_.kind == Kind::kMounting) {
    report.fault(who + " moved on its mounting");
  } else {
    report.fault(who + ' ' + std::string(kOutvoted));
  }
  if (verdict_.kind == Kind::kMotion) report.doubt(Status::kDegraded, "the other sensors contradict the motion model");
}

}  // namespace plait::fusion
