#include "tracker.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace plait::colmap {
namespace {

constexpr std::size_t kLongestTrack = 50;
constexpr float kLargestChange = 40;  ///< In grey levels. More, and something else is at that pixel.

}  // namespace

std::vector<Feature> Tracker::observe(const mapping::Photo& photo, const Camera& pinhole, std::uint32_t image) {
  latest_image_ = image;
  const Pose T_camera_odom = photo.odometry.pose.inverse();
  const std::size_t columns = pinhole.width() / spacing_ + 1;
  std::vector<bool> taken(columns * (pinhole.height() / spacing_ + 1), false);
  // The pinhole's pixel for a position, which then takes up that square, if it was free.
  const auto claim = [&](const Vec3& position) -> std::optional<Vec2> {
    std::optional<Vec2> pixel = pinhole.project(T_camera_odom * position);
    if (!pixel || !pinhole.sees(*pixel)) return std::nullopt;
    const Eigen::Vector2i square = pixel->cast<int>() / spacing_;
    if (taken[square.y() * columns + square.x()]) return std::nullopt;
    taken[square.y() * columns + square.x()] = true;
    return pixel;
  };
  std::vector<Feature> features;
  const auto link = [&](Landmark& landmark, const Vec2& pixel) {
    landmark.track.push_back({image, static_cast<std::uint32_t>(features.size()), pixel.cast<float>()});
    features.push_back({pixel.cast<float>(), landmark.id});
  };

  for (Landmark& landmark : landmarks_) {
    const auto recorded = photo.depth.find(T_camera_odom * landmark.position);
    if (!recorded) continue;
    const Eigen::Array3f change = mapping::colour_at(*photo.image, *recorded) - landmark.colour;
    if (std::abs(change.mean()) > kLargestChange) continue;
    if (const auto pixel = claim(landmark.position)) {
      link(landmark, *pixel);
      landmark.colour += change / static_cast<float>(landmark.track.size());
    }
  }
  for (const auto& [position, recorded] : photo.sightings) {
    if (const auto pixel = claim(position)) {
      landmarks_.push_back({next_id_++, position, mapping::colour_at(*photo.image, recorded), {}});
      link(landmarks_.back(), *pixel);
    }
  }
  return features;
}

std::vector<Landmark> Tracker::retire(bool all) {
  const auto done = std::stable_partition(landmarks_.begin(), landmarks_.end(), [&](const Landmark& landmark) {
    return !all && landmark.track.size() < kLongestTrack && landmark.track.back().image + patience_ > latest_image_;
  });
  std::vector<Landmark> retired(std::make_move_iterator(done), std::make_move_iterator(landmarks_.end()));
  landmarks_.erase(done, landmarks_.end());
  return retired;
}

}  // namespace plait::colmap
