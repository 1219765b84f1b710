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
/// The motion model has a relapse if it is at fault twice within this many frames.
constexpr int kRelapseFrames = 7;
/// Tracking is lost once every LiDAR has been outvoted for this long, s: with a camera that agrees, and with none.
constexpr double kLongestByCamera = 3;
constexpr double kLongestUnaided = 1.2;
constexpr double kBriefly = 0.5;  ///< Until then, frames with a camera stay good.

/// The best of the suspects' findings, if it is clearly better than the first.
Finding best_of(Hearing& hearing, const Finding& first, const std::vector<Suspect>& suspects, bool lasting,
                bool relapse) {
  Finding best = first;
  for (const Suspect& suspect : suspects) {
    Finding finding = hearing.examine(suspect, first, relapse);
    if (finding.disputing() >= first.disputing() || finding.sum() < best.sum() + kClearlyBetter) continue;
    // It takes two against one, and a LiDAR that is blind along some direction is no match for a camera.
    const bool outnumbered = finding.content() > 0 && !(finding.blind && finding.content(kCamera) == 0);
    if (suspect.kind == Suspect::Kind::kReadings && !outnumbered) continue;
    best = std::move(finding);
    // A LiDAR that goes on being outvoted may be the only one to see that the motion model is wrong.
    const bool insists = lasting && suspect.kind == Suspect::Kind::kReadings && suspect.sensor->type == kLidar;
    if (best.lowest() > 1 - kClearlyBetter && !insists) break;
  }
  return best;
}

/// Whether a finding changes a calibration by so much that the next frame must show the same.
bool is_claim(const Finding& finding) {
  return finding.suspect.kind == Suspect::Kind::kMounting ||
         finding.change.norm() > std::max(kSlightChange, finding.leeway);
}

bool is_same(const VecX& a, const VecX& b) { return (a - b).norm() < std::min(a.norm() / 4, kSlightChange); }

}  // namespace

void Arbiter::settle(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve) {
  Hearing hearing(update, measurements, solve, usual_surprise_);
  const Finding first = hearing.first();
  surprise_ = first.surprise;
  agreement_ = first.lowest();
  if (++frames_ <= kFirstFrames) return;

  const bool disputed = agreement_ < kDisputed;
  // A claim waits for its sensor's next reading.
  const bool is_due = std::ranges::count(first.voices, claim_.suspect.sensor, &Finding::Voice::sensor) > 0;
  const Claim claim = is_due ? std::exchange(claim_, {}) : Claim{};
  std::optional<Finding> later = confirm(hearing, first, claim);
  const bool confirmed = later.has_value();
  if (!confirmed && disputed) later = hear(hearing, first, claim);
  const Finding& best = later ? *later : first;
  hearing.conclude(best);

  verdict_ = best.suspect.kind == Suspect::Kind::kClock && !confirmed && !is_claim(best) ? Suspect{} : best.suspect;
  unsettled_ = disputed && (best.motion < kDisputed || (best.content() == 0 && !first.voices.empty()));
  disputes_ = disputed ? disputes_ + 1 : 0;
  if (!disputed) usual_surprise_ += 0.05 * (surprise_ - usual_surprise_);
  effort_ = std::clamp(effort_ + (disputed ? hearing.effort() : 0) - kEffortPerFrame, 0.0, 2 * kMostEffort);
  if (verdict_.kind == Suspect::Kind::kMotion) last_jolt_ = frames_;
  if (best.content(kLidar) > 0) {
    mapless_ = 0;
  } else if (verdict_.kind == Suspect::Kind::kReadings && verdict_.sensor->type == kLidar) {
    const Frame& frame = update.estimate().frame();
    mapless_ += to_seconds(frame.end - frame.begin) / (best.content() > 0 ? kLongestByCamera : kLongestUnaided);
  }
}

/// A clock's step is tried again even if nobody objects: a moment with little motion hides it.
std::optional<Finding> Arbiter::confirm(Hearing& hearing, const Finding& first, const Claim& claim) {
  if (claim.suspect.kind != Suspect::Kind::kClock) return std::nullopt;
  Finding finding = hearing.confirm(claim.suspect, claim.change[0]);
  const bool better = finding.surprise < first.surprise || finding.disputing() < first.disputing();
  if (!better || finding.disputing() > 0 || !is_same(finding.change, claim.change)) return std::nullopt;
  return finding;
}

/// Stale readings, or a thing that fills the view, would pass for a new calibration in each frame, but never for the
/// same. So the sensor is outvoted until the next frame bears its claim out.
Finding Arbiter::hear(Hearing& hearing, const Finding& first, const Claim& before) {
  std::vector<Suspect> suspects = hearing.suspects(first, disputes_);
  if (effort_ >= kMostEffort) {
    std::erase_if(suspects, [&](const Suspect& one) { return one != verdict_ && one != before.suspect; });
  }
  const bool relapse = last_jolt_ && frames_ - *last_jolt_ <= kRelapseFrames;
  Finding best = best_of(hearing, first, suspects, disputes_ > 0, relapse);
  const Sensor* outvoted = nullptr;
  if (is_claim(best) && !(best.suspect == before.suspect && is_same(best.change, before.change))) {
    claim_ = {best.suspect, best.change};
    outvoted = best.suspect.sensor;
    // A camera whose clock is well known may just ride in a lift. It is outvoted only in the ordinary way.
    if (outvoted->type != kLidar && best.leeway < kSlightChange) {
      std::erase(suspects, best.suspect);
      best = best_of(hearing, first, suspects, disputes_ > 0, relapse);
      outvoted = is_claim(best) ? best.suspect.sensor : nullptr;
    }
  }
  for (const Finding::Voice& voice : best.voices) {
    // A LiDAR that was outvoted is not taken back while it is at odds with both its map and the motion model.
    const bool was_outvoted =
        verdict_ == Suspect{Suspect::Kind::kReadings, voice.sensor} && voice.sensor->type == kLidar;
    if (voice.contradicts || (was_outvoted && voice.disputes() && best.motion < kDisputed)) outvoted = voice.sensor;
  }
  return outvoted != nullptr ? hearing.examine({Suspect::Kind::kReadings, outvoted}, first, false) : best;
}

void Arbiter::restart() { effort_ = std::exchange(*this, {}).effort_; }

void Arbiter::report(Report& report) const {
  report.add("surprise", surprise_);
  report.add("agreement", agreement_);
  if (mapless_ >= 1) report.doubt(Status::kLost, "the scans contradict the other sensors");
  if (mapless_ * kLongestByCamera > kBriefly) report.doubt(Status::kDegraded, "the scans contradict the other sensors");
  if (unsettled_) report.doubt(Status::kDegraded, "the sensors disagree");
  const std::string who = verdict_.sensor != nullptr ? '`' + verdict_.sensor->name + '`' : "the motion model";
  switch (verdict_.kind) {
    case Suspect::Kind::kNothing:
      break;
    case Suspect::Kind::kClock:
      report.fault("the clock of " + who + " stepped");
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
