#include "plugins/sinks/mapping/photographer.hpp"

#include <utility>

namespace plait::mapping {
namespace {

constexpr std::size_t kReturnsPerScan = 4000;
constexpr double kLongestMemory = 2;     ///< s.
constexpr double kShortestMemory = 0.5;  ///< s. With fewer returns, a depth map is mostly gaps.

}  // namespace

void Photographer::declare(Declaration& declaration) {
  declaration.sensors(kLidar, lidars_);
  declaration.sensors(kCamera, cameras_);
  declaration.parameter("image_distance", rule_.distance, "An image is kept once its camera has moved this far.")
      .in("m")
      .between(0.01, 1000);
  declaration.parameter("image_angle", rule_.angle, "An image is also kept once its camera has turned this much.")
      .in("deg")
      .between(0.1, 180);
}

Glance Photographer::glance(const Estimate& posterior) const {
  Glance glance{posterior.frame().end, {}, {}};
  for (const Sensor* lidar : lidars_) glance.scans.emplace_back(posterior, *lidar);
  for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
    const Sensor& sensor = *cameras_[camera];
    for (const std::shared_ptr<const Image>& image : posterior.frame().of(sensor).images) {
      const Stamp stamp = image->stamp - from_seconds(posterior.time_offset(sensor));
      glance.shots.push_back({camera, {stamp, posterior.place(sensor, image->stamp)}, image});
    }
  }
  return glance;
}

std::vector<Photo> Photographer::add(const Glance& glance) {
  if (cameras_.empty() || lidars_.empty()) return {};
  DeskewedScan scan;
  for (const Deskewer& deskewer : glance.scans) {
    deskewer.apply({.max_points = kReturnsPerScan}, scan);
    Returns& returns =
        recent_.emplace_front(Returns{glance.stamp, scan.origin, Eigen::ArrayX3f(scan.points.size(), 3)});
    for (Eigen::Index i = 0; i < returns.positions.rows(); ++i) returns.positions.row(i) = scan.points[i].position;
  }
  const auto memory = [&] { return to_seconds(glance.stamp - recent_.back().stamp); };
  while (memory() > kLongestMemory) recent_.pop_back();
  if (memory() < kShortestMemory) return {};

  last_taken_.resize(cameras_.size());
  while (lenses_.size() < cameras_.size()) lenses_.emplace_back(cameras_[lenses_.size()]->camera.value());
  std::vector<Photo> photos;
  for (const Glance::Shot& shot : glance.shots) {
    std::optional<Pose>& last = last_taken_[shot.camera];
    if (last && !rule_.is_due(*last, shot.odometry.pose)) continue;
    last = shot.odometry.pose;
    photos.push_back(take(shot));
  }
  return photos;
}

Photo Photographer::take(const Glance::Shot& shot) const {
  const Pose T_camera_odom = shot.odometry.pose.inverse();
  const DepthMap open(lenses_[shot.camera]);
  std::vector<DepthMap::Sample> samples;
  std::vector<Photo::Sighting> sightings;
  samples.reserve(recent_.size() * kReturnsPerScan);
  sightings.reserve(samples.capacity());
  for (const Returns& returns : recent_) {
    const Pose T_camera_scan = T_camera_odom * Pose{Mat3::Identity(), returns.origin};
    open.project({T_camera_scan, returns.positions}, [&](Eigen::Index i, const DepthMap::Sample& sample) {
      samples.push_back(sample);
      sightings.push_back(
          {returns.origin + returns.positions.row(i).matrix().transpose().cast<double>(), sample.pixel});
    });
  }
  DepthMap depth(open.lens(), samples);
  std::size_t shown = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    sightings[shown] = sightings[i];
    shown += depth.shows(samples[i]) ? 1 : 0;
  }
  sightings.resize(shown);
  return {shot.camera, shot.odometry, shot.image, std::move(depth), std::move(sightings)};
}

}  // namespace plait::mapping
