#include "plait/support/fusion/arbiter.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "hearing.hpp"

namespace plait::fusion {
namespace {

/// A start has its own ways, and the witnesses need this many frames to learn what is usual.
constexpr int kFirstFrames = 12;
/// An explanation must add this much to the sum of the agreements.
constexpr double kClearlyBetter = 0.35;
/// A calibration that seems to have changed by more than this, in s or rad, must show the same in the next frame.
constexpr double kSlightChange = 0.02;
/// Hearings may take this many steps of the update at a stretch, and that many a frame in the long run. Beyond that,
/// only the last frame's suspects are heard, which bounds the time that bad data can take.
constexpr double kMostEffort = 250;
constexpr double kEffortPerFrame = 0.5;
/// Tracking is lost once every LiDAR has been outvoted for this long, s: with a camera that agrees, and with none.
constexpr double kLongestByCamera = 5;
constexpr double kLongestUnaided = 1.2;

/// The best of the suspects' findings, if it is clearly better than the first.
Finding best_of(Hearing& hearing, const Finding& first, const std::vector<Suspect>& suspects, bool lasting,
                double relapses) {
  Finding best = first;
  for (const Suspect& suspect : suspects) {
    Finding finding = hearing.examine(suspect, first, relapses);
    if (finding.disputing() >= first.disputing() || finding.sum() < best.sum() + kClearlyBetter) continue;
    best = std::move(finding);
    // A LiDAR that goes on being outvoted may be the only one to see that the motion model is wrong.
    const bool insists = lasting && suspect.kind == Suspect::Kind::kReadings && suspect.sensor->type == kLidar;
    if (best.lowest() > 1 - kClearlyBetter && !insists) break;
  }
  return best;
}

}  // namespace

void Arbiter::settle(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve) {
  Hearing hearing(update, measurements, solve, usual_surprise_);
  const Finding first = hearing.first();
  surprise_ = update.surprise();
  agreement_ = first.lowest();
  effort_ = std::max(effort_ - kEffortPerFrame, 0.0);
  relapses_ *= 0.9;
  if (++frames_ <= kFirstFrames) return;
  if (agreement_ >= kDisputed) {
    usual_surprise_ += 0.05 * (surprise_ - usual_surprise_);
    verdict_ = {};
    claim_ = {};
    unsettled_ = false;
    disputes_ = 0;
    if (first.content(kLidar) > 0) mapless_ = 0;
    return;
  }

  std::vector<Suspect> suspects = hearing.suspects(first, disputes_);
  if (effort_ >= kMostEffort) {
    std::erase_if(suspects, [&](const Suspect& one) { return one != verdict_ && one != claim_.suspect; });
  }
  Finding best = best_of(hearing, first, suspects, disputes_++ > 0, relapses_);
  const Sensor* outvoted = is_borne_out({best.suspect, best.change}) ? nullptr : best.suspect.sensor;
  for (const Finding::Voice& voice : best.voices) outvoted = voice.contradicts ? voice.sensor : outvoted;
  if (outvoted != nullptr) best = hearing.examine({Suspect::Kind::kReadings, outvoted}, first, 0);
  hearing.conclude(best);

  verdict_ = best.suspect;
  effort_ = std::min(effort_ + hearing.effort(), 2 * kMostEffort);
  if (verdict_.kind == Suspect::Kind::kMotion) ++relapses_;
  unsettled_ = best.motion < kDisputed || (best.content() == 0 && !first.voices.empty());
  if (best.content(kLidar) > 0) {
    mapless_ = 0;
  } else if (verdict_.kind == Suspect::Kind::kReadings && verdict_.sensor->type == kLidar) {
    const Frame& frame = update.estimate().frame();
    mapless_ += to_seconds(frame.end - frame.begin) / (best.content() > 0 ? kLongestByCamera : kLongestUnaided);
  }
}

/// Stale readings, or a thing that fills the view, would pass for a new calibration in each frame, but never the same.
bool Arbiter::is_borne_out(Claim claim) {
  const Claim before = std::exchange(claim_, std::move(claim));
  const double size = claim_.change.norm();
  if (size < kSlightChange) return true;
  return before.suspect == claim_.suspect && (before.change - claim_.change).norm() < std::min(size / 4, kSlightChange);
}

void Arbiter::report(Report& report) const {
  report.add("surprise", surprise_);
  report.add("agreement", agreement_);
  if (mapless_ >= 1) report.doubt(Status::kLost, "the scans contradict the other sensors");
  if (unsettled_) report.doubt(Status::kDegraded, "the sensors disagree");
  const std::string who = verdict_.sensor != nullptr ? '`' + verdict_.sensor->name + '`' : "the motion model";
  switch (verdict_.kind) {
    case Suspect::Kind::kNothing:
      break;
    case Suspect::Kind::kClock:
      if (claim_.change.norm() >= kSlightChange) report.fault("the clock of " + who + " stepped");
      break;
    case Suspect::Kind::kMounting:
      report.fault(who + " moved on its mounting");
      break;
    case Suspect::Kind::kMotion:
      report.doubt(Status::kDegraded, "the other sensors contradict the motion model");
      [[fallthrough]];
    case Suspect::Kind::kReadings:
      report.fault(who + ' ' + std::string(kOutvoted));
  }
}

}  // namespace plait::fusion
