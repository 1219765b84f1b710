#include "hearing.hpp"

#include <algorithm>
#include <cmath>

#include "suspects.hpp"

namespace plait::fusion {
namespace {

/// What an outvoted sensor adds to the sum of the agreements.
constexpr double kSilence = 0.3;
/// The motion model agrees fully up to this normalised innovation, or that many times the usual one.
constexpr double kPlainSurprise = 60;
constexpr double kUnusual = 2.5;
/// A clock's steps are tried so far apart that the readings move this way, m; at most that many to a side.
constexpr double kSearchWay = 0.12;
constexpr double kMostSteps = 40;
/// The information with which one frame fixes a direction to about 3 cm.
constexpr double kSight = 1000;
/// A knock is a late suspect, and only of a LiDAR: a camera just takes new reference images.
constexpr int kFramesUntilKnock = 2;

}  // namespace

double Finding::lowest() const {
  double lowest = motion;
  for (const Voice& voice : voices) lowest = std::min(lowest, voice.fit);
  return lowest;
}

double Finding::sum() const {
  double sum = motion + (suspect.kind == Suspect::Kind::kReadings ? kSilence : 0);
  for (const Voice& voice : voices) sum += std::min(voice.fit, 1.0);
  return sum;
}

int Finding::content(std::string_view type) const {
  return static_cast<int>(std::ranges::count_if(
      voices, [&](const Voice& voice) { return !voice.disputes() && (type.empty() || voice.sensor->type == type); }));
}

int Finding::disputing() const { return static_cast<int>(voices.size()) - content() + (motion < kDisputed ? 1 : 0); }

Hearing::Hearing(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve,
                 double usual_surprise)
    : update_(&update),
      solve_(&solve),
      prior_(update.estimate()),
      plain_surprise_(std::max(kPlainSurprise, kUnusual * usual_surprise)) {
  for (Measurement* measurement : measurements) {
    if (auto* witness = dynamic_cast<Witness*>(measurement)) witnesses_.emplace_back(measurement, witness);
  }
}

Finding Hearing::first() {
  (*solve_)();
  return listen({{}, prior_.belief()});
}

std::vector<Suspect> Hearing::suspects(const Finding& first, int frames) const {
  const bool surprised = first.motion < kDisputed;
  std::vector<Suspect> suspects;
  const auto accuse = [&](Suspect::Kind kind, const auto& may_be_it) {
    for (const Finding::Voice& voice : first.voices) {
      if (may_be_it(voice)) suspects.push_back({kind, voice.sensor});
    }
  };
  const auto may_be_off = [&](const Finding::Voice& voice, std::string_view aspect) {
    return (voice.disputes() || surprised) && estimates(prior_.belief(), *voice.sensor, aspect);
  };
  const auto is_lidar = [](const Finding::Voice& voice) { return voice.sensor->type == kLidar; };
  accuse(Suspect::Kind::kClock, [&](const auto& voice) { return may_be_off(voice, kTimeOffset); });
  accuse(Suspect::Kind::kMounting, [&](const auto& voice) {
    return frames >= kFramesUntilKnock && is_lidar(voice) && may_be_off(voice, kMounting);
  });
  accuse(Suspect::Kind::kReadings,
         [&](const auto& voice) { return first.voices.size() > 1 && first.disputing() > (voice.disputes() ? 1 : 0); });
  // Only a LiDAR can outvote the motion model. If it is alone and finds no fit, it waits for a frame: the fault may
  // pass, or prove to be its own clock.
  const bool waits = frames == 0 && first.voices.size() == 1 && first.content() == 0;
  if (std::ranges::any_of(first.voices, is_lidar) && !waits && (surprised || first.content() == 0)) {
    suspects.push_back({Suspect::Kind::kMotion});
  }
  return suspects;
}

Finding Hearing::examine(const Suspect& suspect, const Finding& first, bool relapse) {
  switch (suspect.kind) {
    case Suspect::Kind::kMotion:
      return again({suspect, after_jolt(prior_, relapse)});
    case Suspect::Kind::kMounting:
      return again({suspect, after_knock(prior_.belief(), *suspect.sensor)});
    case Suspect::Kind::kClock: {
      const double range = std::ranges::find(first.voices, suspect.sensor, &Finding::Voice::sensor)->range;
      return again({suspect, likeliest_clock_step(*suspect.sensor, range)});
    }
    default:
      return again({suspect, prior_.belief()});
  }
}

Finding Hearing::confirm(const Suspect& clock, double step) {
  return again({clock, after_clock_step(prior_.belief(), *clock.sensor, step, kClockJump / 2)});
}

void Hearing::conclude(const Finding& finding) {
  if (finding.number != findings_) again(finding);
}

Finding Hearing::again(Finding finding) {
  start_over(finding.prior, finding.suspect);
  (*solve_)();
  return listen(std::move(finding));
}

void Hearing::start_over(const Belief& prior, const Suspect& suspect) {
  update_->start_over(prior, block_of(suspect));
  for (const auto& [measurement, witness] : witnesses_) {
    witness->start_over(update_->estimate(), suspect == Suspect{Suspect::Kind::kReadings, &witness->sensor()});
  }
}

Finding Hearing::listen(Finding finding) {
  last_ = finding.suspect;
  finding.number = ++findings_;
  finding.surprise = update_->surprise();
  // A model that measures nothing has no say.
  if (prior_.trajectory().is_measured()) finding.motion = plain_surprise_ / std::max(finding.surprise, plain_surprise_);
  if (const std::optional<BlockId> id = block_of(finding.suspect)) {
    const VecX change = update_->estimate().state().block(*id) - prior_.state().block(*id);
    finding.change = change.head(std::min<Eigen::Index>(change.size(), 3));
    finding.leeway = 3 * std::sqrt(prior_.covariance(prior_.variable(*id))(0, 0));
  }
  finding.blind = !is_positive_definite(update_->pose_information() - kSight * Mat6::Identity());
  finding.voices.clear();
  for (const auto& [measurement, witness] : witnesses_) {
    if (const auto said = witness->testimony()) finding.voices.push_back({*said, &witness->sensor()});
  }
  return finding;
}

std::optional<BlockId> Hearing::block_of(const Suspect& suspect) const {
  const bool is_clock = suspect.kind == Suspect::Kind::kClock;
  if (!is_clock && suspect.kind != Suspect::Kind::kMounting) return std::nullopt;
  return prior_.state().layout().calibration(suspect.sensor->index, is_clock ? kTimeOffset : kMounting);
}

/// Tries the sensor's readings at each time that the frame's IMU samples reach.
Belief Hearing::likeliest_clock_step(const Sensor& sensor, double range) {
  const Frame& frame = prior_.frame();
  const Moment now = prior_.moment(frame.end);
  const double most_late = frame.imu.empty() ? 0 : to_seconds(frame.begin - frame.imu.front().stamp);
  const double most_early = frame.imu.empty() ? 0 : to_seconds(frame.imu.back().stamp - frame.end);
  const double speed = now.velocity.norm() + range * now.angular_rate.norm();
  const double apart =
      std::max(std::min(kSearchWay / (speed + 1e-9), kClockJump), std::max({most_late, most_early, 0.1}) / kMostSteps);
  if (last_.kind == Suspect::Kind::kReadings) start_over(prior_.belief(), {});
  std::pair<double, double> best{-1, 0};  // The nearest, and of equals the shortest step.
  double step = 0;
  for (int k = -static_cast<int>(most_early / apart); k * apart <= most_late; ++k, ++tried_clocks_) {
    update_->start_over(after_clock_step(prior_.belief(), sensor, k * apart, apart / 2));
    const std::pair<double, double> merit{nearness_of(sensor), -std::abs(k)};
    if (merit <= best) continue;
    best = merit;
    step = k * apart;
  }
  return after_clock_step(prior_.belief(), sensor, step, apart);
}

double Hearing::nearness_of(const Sensor& sensor) {
  for (const auto& [measurement, witness] : witnesses_) {
    if (&witness->sensor() != &sensor || !witness->testimony()) continue;
    update_->associate(*measurement);
    update_->linearize(*measurement);
    return witness->testimony().value_or(Witness::Testimony{0}).near;
  }
  return 0;
}

}  // namespace plait::fusion
