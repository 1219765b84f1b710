#include "keyframe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plait::patch_tracker {
namespace {

/// The scale of the Geman–McClure kernel, in squared σ.
constexpr double kRobustScale = 4;
constexpr int kMostMisses = 2;
/// The share of a depth's variance that the search allows for.
constexpr double kTypicalDepthShare = 0.02;

/// (Λ⁻¹ + C)⁻¹, for a Λ that may be singular.
Mat2 widened(const Mat2& information, const Mat2& covariance) {
  const Mat2 result = (Mat2::Identity() + information * covariance).inverse() * information;
  return 0.5 * (result + result.transpose());
}

}  // namespace

View::View(const Estimate& at, const Sensor& sensor, Stamp stamp, const Anchor& map_anchor)
    : estimate(&at), anchor(&map_anchor), camera(&sensor.camera.value()), optics(at, sensor) {
  const SensorPose now = at.pose(sensor, stamp);
  in_world = now;
  pose = map_anchor.locate(at, now);
  rate = both_rotated(pose.pose.R * now.pose.R.transpose()) * now.rate;
}

Keyframe::Keyframe(const View& view, const Tuning& tuning, Memory& memory, std::shared_ptr<const Image> image,
                   std::span<const vision::Anchor> anchors)
    : tuning_(&tuning), clone_(memory.belief().clone(view.in_world)), optics_(view.optics.value()) {
  image_.reset(std::move(image));
  const Pose& own = view.pose.pose;
  const Pose T_store_world = own * view.in_world.pose.inverse();
  // However few the landmarks are, their noise counts for at most 1 mrad and 1 cm.
  Mat6 information = (Vec6() << Vec3::Constant(1e6), Vec3::Constant(1e4)).finished().asDiagonal();
  for (const vision::Anchor& anchor : anchors) {
    const Vec3 position = T_store_world * anchor.position;
    const auto in_map = vision::sight_of(*view.camera, own, position);
    if (!in_map) continue;
    const Vec2 flow = view.flow_of(*in_map);
    Landmark& landmark = landmarks_.emplace_back();
    landmark.sight = {view.optics.shown(in_map->pixel, flow), own.R.transpose() * in_map->ray,
                      in_map->to_pixel * own.R};
    const Camera::Jacobian& J = landmark.sight.to_pixel;
    landmark.bend = -J.transpose() * (J * J.transpose()).inverse() * view.optics.jacobian(landmark.sight.pixel, flow);

    // The plane's error in height scales the ray.
    landmark.normal = T_store_world.R * anchor.plane.normal.cast<double>();
    landmark.height = landmark.normal.dot(position);
    const double height_variance = anchor.height_variance(in_map->ray.norm()) + tuning.depth_sigma * tuning.depth_sigma;
    landmark.depth_variance = height_variance / std::pow(landmark.normal.dot(in_map->ray), 2);
    information += in_map->pose_jacobian().transpose() * in_map->pose_jacobian() / std::pow(tuning.pixel_sigma, 2);
  }
  // The noise in a reference patch is the same in every later frame. Together they act as an error of the clone.
  const Mat6 turn = both_rotated(T_store_world.R.transpose());
  memory.add_noise(clone_, turn * Mat6(solve_positive(information, turn.transpose())));
}

std::optional<Keyframe::Sighting> Keyframe::sight(const Landmark& landmark, const Pose& own, const View& now) const {
  const Vec3 direction = own.R * (landmark.sight.ray + landmark.bend * (now.optics.value() - optics_));
  const double stretch = (landmark.height - landmark.normal.dot(own.p)) / landmark.normal.dot(direction);
  if (!(stretch > 0.5 && stretch < 2)) return std::nullopt;
  const auto seen = vision::sight_of(*now.camera, now.pose.pose, own.p + stretch * direction);
  return seen ? std::optional(Sighting{*seen, stretch * direction, stretch}) : std::nullopt;
}

Keyframe::Jacobian Keyframe::jacobian_of(const Landmark& landmark, const Pose& own, const Sighting& sighting,
                                         const vision::Optics::Jacobian& optics) {
  // When the keyframe's ray moves, the landmark slides along it to stay on its surface.
  const Camera::Jacobian& to_pixel = sighting.sight.to_pixel;
  const Camera::Jacobian slid =
      to_pixel - to_pixel * sighting.ray * (landmark.normal.transpose() / landmark.normal.dot(sighting.ray));
  Jacobian J;
  J << sighting.sight.pose_jacobian(), -slid * hat(sighting.ray), slid,
      optics + sighting.stretch * (slid * own.R) * landmark.bend;
  return J;
}

Vec2 Keyframe::residual_of(const Track& track, const Sighting& sighting, const View& now) {
  return sighting.sight.pixel + track.optics * now.optics.value() - track.found.value().pixel;
}

int Keyframe::track(const View& now, vision::Pyramid& image, bool search_widely) {
  const UncertainPose own = now.locate(clone_);
  const Mat6 covariance = now.estimate->covariance((Pose{own.pose.R} * relative(own, now.pose)).variable);
  const auto is_clear = [&](const Vec2& pixel, int level) {
    return !now.camera->mask() || now.camera->sees(pixel, (kSide / 2 + 2) << level);
  };
  tracks_.assign(landmarks_.size(), {});
  for (std::size_t i = 0; i < landmarks_.size(); ++i) {
    const Landmark& landmark = landmarks_[i];
    const std::optional<Sighting> sighting = sight(landmark, own.pose, now);
    if (!sighting) continue;
    const vision::Sight& seen = sighting->sight;
    const Vec2 flow = now.flow_of(seen);
    const Vec2 expected = now.optics.shown(seen.pixel, flow);
    if (!now.camera->sees(expected, 0.5 * kSide + 2)) continue;
    const vision::Sight reference{
        {}, sighting->ray, landmark.sight.to_pixel * own.pose.R.transpose() / sighting->stretch};
    const Mat2 warp = vision::plane_warp(seen, reference, landmark.normal);
    if (!vision::is_mild(warp, tuning_->max_stretch)) continue;

    const Eigen::Matrix<double, 2, 6> J = seen.pose_jacobian();
    const Vec2 epipolar = seen.to_pixel * sighting->ray;
    const double variance = J.lazyProduct(covariance).cwiseProduct(J).sum();
    // The bound on a depth's error is generous, and a coarse level is dear to build for a few patches.
    const double reach = variance + kTypicalDepthShare * landmark.depth_variance * epipolar.squaredNorm();
    int level = search_widely ? tuning_->levels - 1 : 0;
    while (level + 1 < tuning_->levels && reach > 2 << (2 * level)) ++level;
    // A coarse patch is wide, and must stay off the mask too.
    while (level > 0 && !(is_clear(expected, level) && is_clear(landmark.sight.pixel, level))) --level;
    Track& track =
        tracks_[i] = {true, expected, variance,
                      align(image_, image, {landmark.sight.pixel, warp, expected, level}, tuning_->min_correlation)};
    if (!track.found) continue;

    track.optics = now.optics.jacobian(track.found->pixel, flow);
    track.found->information =
        widened(track.found->information, landmark.depth_variance * epipolar * epipolar.transpose() +
                                              tuning_->pixel_sigma * tuning_->pixel_sigma * Mat2::Identity());
  }
  return static_cast<int>(std::ranges::count_if(tracks_, &Track::in_view));
}

void Keyframe::reproject(const View& now, std::vector<double>& errors) {
  const UncertainPose own = now.locate(clone_);
  unknowns_ = stack({now.pose.variable, own.variable, now.optics.variable()});
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    Track& track = tracks_[i];
    if (!track.found) continue;
    track.jacobian.setZero();
    if (const auto sighting = sight(landmarks_[i], own.pose, now)) {
      track.residual = residual_of(track, *sighting, now);
      track.jacobian = jacobian_of(landmarks_[i], own.pose, *sighting, track.optics);
      errors.push_back(track.error());
    }
  }
}

void Keyframe::surprises(double variance_factor, std::vector<double>& ratios) const {
  for (const Track& track : tracks_) {
    if (track.found) ratios.push_back(track.error() / (variance_factor + track.slack()));
  }
}

std::optional<Form> Keyframe::form(const Trust& trust) {
  batch_.resize(2 * tracks_.size(), kUnknowns);
  std::size_t row = 0;
  const auto add_row = [&](const Track& track, const Vec2& direction, double weight) {
    const Eigen::Matrix<double, 1, kUnknowns> along = direction.transpose() * track.jacobian;
    for (int k = 0; k < kUnknowns; ++k) batch_.jacobian(k)[row] = along[k];
    batch_.residuals()[row] = direction.dot(track.residual);
    batch_.weights()[row++] = std::max(weight, 0.0);
  };
  for (const Track& track : tracks_) {
    if (!track.found) continue;
    const Mat2& W = track.found->information;
    const double slack = trust.settled ? 0 : track.slack();
    const double damping = 1 + track.error() / (kRobustScale * (trust.typical_error + slack));
    const double weight = 1 / (damping * damping * trust.variance_factor);
    // W = L D Lᵀ makes the pixel two independent residuals.
    const double lean = W(0, 0) > 0 ? W(0, 1) / W(0, 0) : 0;
    add_row(track, {1, lean}, weight * W(0, 0));
    add_row(track, {0, 1}, weight * (W(1, 1) - lean * W(0, 1)));
  }
  batch_.truncate(row);
  return row > 0 ? std::optional(batch_.sum(unknowns_)) : std::nullopt;
}

void Keyframe::review(const View& posterior, double variance_factor, Tally& tally) {
  const Pose own = posterior.locate(clone_).pose;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    const Track& track = tracks_[i];
    if (!track.in_view) continue;
    Landmark& landmark = landmarks_[i];
    bool hit = false;
    if (const auto sighting = track.found ? sight(landmark, own, posterior) : std::nullopt) {
      const Vec2 residual = residual_of(track, *sighting, posterior);
      hit = residual.dot(track.found->information * residual) < kOutlier * variance_factor;
    }
    ++tally.searched;
    tally.inliers += static_cast<int>(hit);
    landmark.misses = hit ? 0 : landmark.misses + 1;
    if (landmark.misses >= kMostMisses) continue;
    landmarks_[kept] = landmark;
    tracks_[kept++] = track;
  }
  landmarks_.resize(kept);
  tracks_.resize(kept);
}

void Keyframe::occupy(vision::AnchorSelector& grid) const {
  for (const Track& track : tracks_) grid.take(track.expected);
}

}  // namespace plait::patch_tracker
