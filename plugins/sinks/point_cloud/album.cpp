#include "album.hpp"

#include <algorithm>
#include <utility>

namespace plait::point_cloud {
namespace {

constexpr std::size_t kMostPhotos = 48;  ///< For one tile.
constexpr int kEnoughViews = 3;          ///< For one point.

/// A point's colours so far.
struct Blend {
  Eigen::Array3f sum = Eigen::Array3f::Zero();
  float weight = 0;
  int views = 0;
};

/// Black and saturated pixels say little about a surface.
float trust(const Eigen::Array3f& colour) { return colour.maxCoeff() < 8 || colour.minCoeff() > 250 ? 0.01F : 1; }

}  // namespace

Album::Album(const std::filesystem::path& folder, std::vector<const Sensor*> cameras)
    : spool_(folder), cameras_(std::move(cameras)) {
  for (const Sensor* sensor : cameras_) exposures_.emplace_back(sensor->camera.value());
}

void Album::add(const mapping::Photo& photo) {
  const Image& image = *photo.image;
  const bool is_rgb = !image.rgb.empty();
  entries_.push_back({photo.camera, exposures_[photo.camera].add(photo), photo.odometry,
                      std::ranges::max(photo.depth.limits()), is_rgb, spool_.append(is_rgb ? image.rgb : image.grey),
                      spool_.append(photo.depth.limits())});
}

void Album::place(const Correction& correction) {
  for (Entry& entry : entries_) entry.pose.pose = correction.apply(entry.pose.stamp, entry.pose.pose);
  for (Exposures& exposures : exposures_) exposures.solve();
}

/// The photos that may show some of the tile, nearest first.
std::vector<const Album::Entry*> Album::facing(const Tile& tile) const {
  constexpr std::size_t kProbes = 64;
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    const Entry& entry = entries_[number];
    if (tile.bounds.exteriorDistance(entry.pose.pose.p) > entry.reach) continue;
    const Pose T_camera_tile = entry.pose.pose.inverse() * Pose{Mat3::Identity(), tile.corner};
    double ranges = 0;
    int faced = 0;
    for (std::size_t i = 0; i < tile.points.size(); i += 1 + tile.points.size() / kProbes) {
      const Vec3 point = T_camera_tile * tile.points[i].position.cast<double>();
      if (!model(entry).faces(point)) continue;
      ranges += point.norm();
      ++faced;
    }
    if (faced > 0) ranked.emplace_back(ranges / faced, number);
  }
  std::ranges::sort(ranked);
  // Of too many, keep the nearest and ever fewer of the farther ones, which see what is hidden from those.
  std::vector<const Entry*> chosen;
  const std::size_t spare = ranked.size() - std::min(ranked.size(), kMostPhotos);
  for (std::size_t i = 0; i < ranked.size() - spare; ++i) {
    chosen.push_back(&entries_[ranked[i + spare * i * i / (kMostPhotos * kMostPhotos)].second]);
  }
  return chosen;
}

Image Album::read_image(const Entry& entry) const {
  Image image{entry.pose.stamp, model(entry).width(), model(entry).height(), {}, {}};
  (entry.is_rgb ? image.rgb : image.grey) = spool_.read(entry.pixels);
  return image;
}

void Album::paint(Tile& tile) const {
  if (tile.points.empty()) return;
  std::vector<Blend> blends(tile.points.size());
  for (const Entry* entry : facing(tile)) {
    const Camera& camera = model(*entry);
    const mapping::DepthMap depth(camera, spool_.read(entry->depth));
    const Pose T_camera_tile = entry->pose.pose.inverse() * Pose{Mat3::Identity(), tile.corner};
    std::optional<Image> image;
    for (std::size_t i = 0; i < blends.size(); ++i) {
      Blend& blend = blends[i];
      if (blend.views >= kEnoughViews) continue;
      const Vec3 point = T_camera_tile * tile.points[i].position.cast<double>();
      const std::optional<Vec2> pixel = camera.faces(point) ? depth.find(point) : std::nullopt;
      if (!pixel) continue;
      if (!image) image = read_image(*entry);
      const Eigen::Array3f colour = mapping::colour_at(*image, *pixel);
      const float weight = trust(colour) / static_cast<float>(point.squaredNorm() + 1);
      blend.sum += weight * exposures_[entry->camera].gain(entry->number, *pixel) * colour;
      blend.weight += weight;
      ++blend.views;
    }
  }
  for (std::size_t i = 0; i < blends.size(); ++i) {
    if (blends[i].views > 0) tile.points[i].colour = blends[i].sum / blends[i].weight;
  }
}

}  // namespace plait::point_cloud
