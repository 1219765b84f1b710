#include "album.hpp"

#include <algorithm>
#include <utility>

namespace plait::point_cloud {
namespace {

constexpr std::size_t kMostPhotos = 48;  ///< For one tile.
constexpr int kEnoughViews = 3;          ///< For one point.

/// Black and saturated pixels say little about a surface.
float trust(const Eigen::Array3f& colour) { return colour.maxCoeff() < 8 || colour.minCoeff() > 250 ? 0.01F : 1; }

}  // namespace

/// The colours so far of a point that wants more.
struct Album::Blend {
  Tile::Point* point = nullptr;
  Eigen::Vector3f position;
  Eigen::Array3f sum = Eigen::Array3f::Zero();
  float weight = 0;
  int views = 0;
};

Album::Album(const std::filesystem::path& folder, std::vector<const Sensor*> cameras)
    : spool_(folder), cameras_(std::move(cameras)) {
  for (const Sensor* sensor : cameras_) {
    lenses_.emplace_back(sensor->camera.value());
    exposures_.emplace_back(sensor->camera.value());
  }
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
std::vector<const Album::Entry*> Album::facing(const Tile& tile, const Moments& moments) const {
  constexpr std::size_t kProbes = 64;
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    const Entry& entry = entries_[number];
    if (tile.bounds.exteriorDistance(entry.pose.pose.p) > entry.reach || !moments(entry.pose.stamp)) continue;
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

void Album::paint(const Entry& entry, const Tile& tile, std::vector<Blend>& blends) const {
  const mapping::DepthMap depth(model(entry), spool_.read(entry.depth));
  std::optional<Image> image;
  const auto position = [&](std::size_t i) -> const Eigen::Vector3f& { return blends[i].position; };
  const auto add = [&](std::size_t i, const mapping::DepthMap::Sample& sample) {
    if (!depth.shows(sample)) return;
    if (!image) image = read_image(entry);
    const Eigen::Array3f colour = mapping::colour_at(*image, sample.pixel);
    const float weight = trust(colour) / static_cast<float>(sample.range * sample.range + 1);
    blends[i].sum += weight * exposures_[entry.camera].gain(entry.number, sample.pixel) * colour;
    blends[i].weight += weight;
    ++blends[i].views;
  };
  const Pose T_camera_tile = entry.pose.pose.inverse() * Pose{Mat3::Identity(), tile.corner};
  lenses_[entry.camera].project(T_camera_tile, blends.size(), position, add);
}

void Album::paint(Tile& tile, const Moments& moments) const {
  if (tile.points.empty()) return;
  std::vector<Blend> blends;
  blends.reserve(tile.points.size());
  for (Tile::Point& point : tile.points) blends.push_back({&point, point.position});
  const auto finish = [&](int least_views) {
    std::erase_if(blends, [&](const Blend& blend) {
      if (blend.views >= least_views) blend.point->colour = blend.sum / blend.weight;
      return blend.views >= least_views;
    });
  };
  for (const Entry* entry : facing(tile, moments)) {
    paint(*entry, tile, blends);
    finish(kEnoughViews);
  }
  finish(1);
}

}  // namespace plait::point_cloud
