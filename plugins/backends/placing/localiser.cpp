#include "plugins/backends/placing/localiser.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/backends/placing/sampling.hpp"

namespace plait::placing {
namespace {

constexpr std::size_t kMostRecent = 40;  ///< Legs,
constexpr double kRecentReach = 20;      ///< and how far back they go, m.
constexpr std::size_t kFitPoints = 1200;
constexpr double kCloseDoubt = 0.2;           ///< m.
constexpr double kMostDoubt = 1;              ///< m. Beyond it, a fit might settle on a neighbour that looks alike.
constexpr std::size_t kMostContradicted = 6;  ///< Legs in a row.
constexpr double kFirstSearch = 0.9;          ///< s.
constexpr double kLongestPause = 5;           ///< Between searches, s,
constexpr double kFarthestPause = 10;         ///< and m.

/// Furniture that has moved raises the conflict little by little, and another place does so at once.
constexpr double kSuddenConflict = 0.25;
constexpr double kUtterConflict = 0.55;
/// What the map saw only from afar has holes, through which its beams seem to have passed.
constexpr double kConflictAtEdge = 0.8;

}  // namespace

Localiser::Localiser(Map& map, Listener on_search) : map_(&map), locator_(map), on_search_(std::move(on_search)) {}

bool Localiser::placed() const { return track_ && contradicted_ == 0 && track_->doubt() < kMostDoubt; }

void Localiser::add(Leg leg) {
  remember(std::move(leg));
  const Leg& latest = recent_.back();
  if (const std::optional<Pose> known = std::exchange(assumed_, std::nullopt)) {
    take_up(*known);
  } else if (track_) {
    track_->predict(latest);
    if (track_->doubt() < kMostDoubt) follow(latest, track_->doubt() < kCloseDoubt ? Guess::kClose : Guess::kRough);
    if (contradicted_ == kMostContradicted) give_up();
  }
  if (placed() && !hint_) {
    sought_since_ = next_search_ = latest.stamp;
  } else if (latest.stamp >= next_search_ || (latest.origin - searched_at_).norm() > kFarthestPause) {
    search();
  }
  if (track_) T_map_odom_ = track_->T_map_odom();
}

void Localiser::remember(Leg leg) {
  constexpr float kVoxel = 0.15F;
  if (!stretch_) {
    stretch_ = {leg.stamp};
    sought_since_ = leg.stamp;
    next_search_ = leg.stamp + from_seconds(kFirstSearch);
    searched_at_ = leg.origin;
  }
  if (track_ && !placed()) stretch_->adrift += leg.stamp - stretch_->end;
  stretch_->end = leg.stamp;
  leg.points = voxel_means(leg.points, kVoxel);
  recent_.push_back(std::move(leg));
  const auto too_old = [&] { return (recent_.front().origin - recent_.back().origin).norm() > kRecentReach; };
  while (recent_.size() > kMostRecent || (recent_.size() > kMostContradicted && too_old())) recent_.pop_front();
}

void Localiser::follow(const Leg& leg, Guess quality) {
  constexpr std::size_t kJudgedPoints = 500;
  const Cloud points = evenly(leg.points, kFitPoints);
  const Fit fitted = fit(*map_, points, track_->T_map_leg(), quality);
  const Evidence evidence(*map_, evenly(points, kJudgedPoints), fitted.T_map_cloud);
  // A strip at the map's edge does not hold a whole cloud.
  const bool covered = 4 * std::ranges::count_if(evidence.findings, is_on_surface) > std::ssize(evidence.findings);
  const bool telling = 20 * evidence.count(Finding::kContradicted) > std::ssize(evidence.findings);
  // Once in doubt, it takes better evidence to go on.
  const double allowed = std::min(usual_conflict_ + kSuddenConflict / (contradicted_ > 0 ? 2 : 1), kUtterConflict);
  const bool doubtful = telling && evidence.conflict() > allowed;
  const bool against = doubtful && (!at_edge_ || evidence.conflict() > kConflictAtEdge);
  at_edge_ = !covered && !against && contradicted_ == 0;
  if (!doubtful && covered && fitted.free_directions < 6 && (contradicted_ == 0 || evidence.support() > 0.5)) {
    contradicted_ = 0;
    usual_conflict_ += (evidence.conflict() - usual_conflict_) / 3;
    track_->update(fitted);
  } else if (against || contradicted_ > 0) {
    ++contradicted_;
  }
}

void Localiser::search() {
  const Leg& latest = recent_.back();
  const double pause = std::min(to_seconds(latest.stamp - sought_since_) / 5, kLongestPause);
  next_search_ = latest.stamp + from_seconds(pause);
  searched_at_ = latest.origin;

  // The user's word comes first, then the odometry's, and then the whole map is searched.
  std::optional<Pose> found = hint_ ? locate(hint_) : std::nullopt;
  if (track_) hint_.reset();
  if (!found && track_ && !placed()) {
    const Pose& expected = track_->T_map_leg();
    if (const auto near = locate(Hint{latest.origin, expected.p, heading_of(expected.R), 2 + track_->doubt()})) {
      contradicted_ = 0;
      return track_->update(fit(*map_, latest.points, {near->R, *near * latest.origin}, Guess::kClose));
    }
  }
  if (!found && !placed()) found = locate(std::nullopt);
  if (!found) return;
  if (track_) {
    if (placed() && gap_between({found->R, *found * latest.origin}, track_->T_map_leg()) < kMostDoubt) return;
    give_up();
  }
  take_up(*found);
}

std::optional<Pose> Localiser::locate(std::optional<Hint> hint) {
  // The legs before a contradiction would only confirm the old place.
  const std::size_t first = contradicted_ > 0 ? recent_.size() - std::min(contradicted_, recent_.size()) : 0;
  const Vec3 middle = recent_[(first + recent_.size()) / 2].origin;
  Cloud cloud;
  for (std::size_t i = first; i < recent_.size(); ++i) {
    const Leg& leg = recent_[i];
    const Eigen::Vector3f offset = (leg.origin - middle).cast<float>();
    for (const Eigen::Vector3f& point : leg.points) cloud.emplace_back(point + offset);
  }
  if (hint) hint->in_cloud -= middle;
  const Placement placement = locator_.locate(cloud, hint);
  if (on_search_) on_search_(recent_.back().stamp, placement);
  if (stretch_ && placement.verdict == Placement::Verdict::kLookAlike) stretch_->looked_alike = true;
  if (placement.verdict != Placement::Verdict::kUnique) return std::nullopt;
  return placement.T_map_cloud * Pose{Mat3::Identity(), -middle};
}

/// Starts a track at the oldest leg that is still at hand.
void Localiser::take_up(const Pose& T_map_odom) {
  hint_.reset();
  at_edge_ = false;
  usual_conflict_ = kUtterConflict - kSuddenConflict;
  track_.emplace(recent_.front(), T_map_odom);
  for (const Leg& leg : recent_) {
    if (&leg != &recent_.front()) track_->predict(leg);
    follow(leg, Guess::kClose);
  }
  contradicted_ = std::min(contradicted_, kMostContradicted - 1);
  if (stretch_) stretch_->placed_at = recent_.back().stamp;
}

void Localiser::end_stretch(Stamp end) {
  if (!stretch_) return;
  stretch_->end = end;
  if (track_) {
    std::vector<Correction::Anchor>& anchors = stretch_->anchors = track_->smoothed();
    if (stretch_->begin < anchors.front().stamp)
      anchors.insert(anchors.begin(), {stretch_->begin, anchors[0].T_map_odom});
    std::erase_if(anchors, [&](const Correction::Anchor& anchor) { return anchor.stamp > end; });
  }
  if (stretch_->begin <= end) ended_.push_back(std::move(*stretch_));
  stretch_.reset();
  track_.reset();
  contradicted_ = 0;
}

/// The rig is elsewhere than the odometry has it. The legs that showed it begin a new stretch.
void Localiser::give_up() {
  // The first of several may have seen both places.
  const std::size_t kept = std::clamp<std::size_t>(contradicted_, 2, recent_.size() + 1) - 1;
  recent_.erase(recent_.begin(), recent_.end() - static_cast<std::ptrdiff_t>(kept));
  end_stretch(recent_.front().stamp - 1);
  stretch_ = {recent_.front().stamp, recent_.back().stamp};
  sought_since_ = next_search_ = recent_.back().stamp;
}

void Localiser::suggest(const Pose& T_map_imu, const Pose& T_odom_imu, double radius) {
  // Only the heading is taken: the odometry knows better where down is.
  const Eigen::Index axis = std::abs(T_odom_imu.R(2, 0)) < 0.8 ? 0 : 1;
  const auto bearing = [&](const Pose& pose) { return std::atan2(pose.R(1, axis), pose.R(0, axis)); };
  hint_ = {T_odom_imu.p, T_map_imu.p, bearing(T_map_imu) - bearing(T_odom_imu), radius};
  if (!recent_.empty()) sought_since_ = next_search_ = recent_.back().stamp;
}

void Localiser::restart() {
  if (stretch_) end_stretch(stretch_->end);
  recent_.clear();
  hint_.reset();
}

}  // namespace plait::placing
