#include "keyframe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plait::patch_tracker {
namespace {

/// In squared σ: the scale of the Geman–McClure kernel, and the error past which a landmark has missed.
constexpr double kRobustScale = 4;
constexpr double kOutlier = 16;
constexpr int kMostMisses = 2;

/// (Λ⁻¹ + C)⁻¹, for a Λ that may be singular.
Mat2 widened(const Mat2& information, const Mat2& covariance) {
  const Mat2 result = (Mat2::Identity() + information * covariance).inverse() * information;
  return 0.5 * (result + result.transpose());
}

/// Whether a warp neither stretches nor squeezes any direction by more than `limit`.
bool is_mild(const Mat2& warp, double limit) {
  const double similar = 0.5 * std::hypot(warp(0, 0) + warp(1, 1), warp(1, 0) - warp(0, 1));
  const double skewed = 0.5 * std::hypot(warp(0, 0) - warp(1, 1), warp(1, 0) + warp(0, 1));
  return similar + skewed < limit && similar - skewed > 1 / limit;
}

}  // namespace

Keyframe::Keyframe(const Camera& camera, const Tuning& tuning, KeptPose pose, std::shared_ptr<const Image> image,
                   std::span<const vision::Anchor> anchors)
    : camera_(&camera), tuning_(&tuning), pose_(std::move(pose)) {
  image_.reset(std::move(image));
  const Pose T_camera_world = pose_.pose.inverse();
  for (const vision::Anchor& anchor : anchors) {
    const auto sight = vision::sight_of(camera, Pose{}, T_camera_world * anchor.position);
    if (!sight) continue;
    // The landmark lies where its ray meets the plane, so the plane's error in height scales the ray.
    const Plane& plane = anchor.plane;
    const double height_variance = plane.variance_at((anchor.position - plane.centre).cast<float>()) +
                                   0.25 * plane.thickness + tuning.depth_sigma * tuning.depth_sigma;
    const double height = plane.distance(pose_.pose.p);
    landmarks_.push_back({*sight, T_camera_world.R * plane.normal.cast<double>(), height_variance / (height * height)});
  }
}

int Keyframe::track(const Estimate& estimate, const SensorPose& now, vision::Pyramid& image, bool search_widely) {
  const UncertainPose T_keyframe_camera = relative(estimate.revisit(pose_), now);
  const Mat6 covariance = estimate.covariance(T_keyframe_camera.variable);
  tracks_.assign(landmarks_.size(), {});
  for (std::size_t i = 0; i < landmarks_.size(); ++i) {
    const Landmark& landmark = landmarks_[i];
    const auto sight = vision::sight_of(*camera_, T_keyframe_camera.pose, landmark.sight.ray);
    if (!sight || !camera_->sees(sight->pixel, 0.5 * kSide + 2)) continue;
    const Mat2 warp = vision::plane_warp(*sight, landmark.sight, landmark.normal);
    if (!is_mild(warp, tuning_->max_stretch)) continue;

    const Eigen::Matrix<double, 2, 6> J = sight->pose_jacobian();
    const double variance = J.lazyProduct(covariance).cwiseProduct(J).sum();
    int level = search_widely ? tuning_->levels - 1 : 0;
    while (level + 1 < tuning_->levels && variance > 1 << (2 * level)) ++level;
    Track& track = tracks_[i] = {
        true, sight->pixel, variance,
        align(image_, image, {landmark.sight.pixel, warp, sight->pixel, level}, tuning_->min_correlation)};
    if (!track.found) continue;

    const Vec2 epipolar = sight->to_pixel * landmark.sight.ray;
    track.found->information =
        widened(track.found->information, landmark.depth_variance * epipolar * epipolar.transpose() +
                                              tuning_->pixel_sigma * tuning_->pixel_sigma * Mat2::Identity());
  }
  return static_cast<int>(std::ranges::count_if(tracks_, &Track::in_view));
}

void Keyframe::reproject(const Estimate& estimate, const SensorPose& now, std::vector<double>& errors) {
  UncertainPose T_keyframe_camera = relative(estimate.revisit(pose_), now);
  relative_pose_ = std::move(T_keyframe_camera.variable);
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    Track& track = tracks_[i];
    if (!track.found) continue;
    track.jacobian.setZero();
    if (const auto sight = vision::sight_of(*camera_, T_keyframe_camera.pose, landmarks_[i].sight.ray)) {
      track.residual = sight->pixel - track.found->pixel;
      track.jacobian = sight->pose_jacobian();
      errors.push_back(track.residual.dot(track.found->information * track.residual));
    }
  }
}

std::optional<Form> Keyframe::form(const Trust& trust) const {
  Mat6 information = Mat6::Zero();
  Vec6 vector = Vec6::Zero();
  for (const Track& track : tracks_) {
    if (!track.found) continue;
    const Mat2& W = track.found->information;
    const double slack = trust.settled ? 0 : 0.5 * track.prior_variance * W.trace();
    const double damping = 1 + track.residual.dot(W * track.residual) / (kRobustScale * (trust.typical_error + slack));
    const Eigen::Matrix<double, 6, 2> weighted =
        track.jacobian.transpose() * (W / (damping * damping * trust.variance_factor));
    information += weighted.lazyProduct(track.jacobian);
    vector -= weighted * track.residual;
  }
  if (information.trace() <= 0) return std::nullopt;

  // All its landmarks share the error of the keyframe's own pose, which is marginalised here.
  Vec6 shared;
  shared << Vec3::Constant(std::pow(tuning_->reference_rotation_sigma, -2)),
      Vec3::Constant(std::pow(tuning_->reference_position_sigma, -2));
  const Mat6 kept = solve_positive(information + Mat6(shared.asDiagonal()), Mat6(shared.asDiagonal())).transpose();
  const Mat6 reduced = kept.lazyProduct(information);
  return Form{relative_pose_, 0.5 * (reduced + reduced.transpose()), kept * vector, 1, {}};
}

void Keyframe::review(const Estimate& posterior, const Pose& T_world_camera, double variance_factor, Tally& tally) {
  const Pose T_camera_keyframe = T_world_camera.inverse() * posterior.revisit(pose_).pose;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    const Track& track = tracks_[i];
    if (!track.in_view) continue;
    Landmark& landmark = landmarks_[i];
    const auto pixel = camera_->project(T_camera_keyframe * landmark.sight.ray);
    const bool hit = pixel && track.found &&
                     (*pixel - track.found->pixel).dot(track.found->information * (*pixel - track.found->pixel)) <
                         kOutlier * variance_factor;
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
