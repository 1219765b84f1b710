#include "album.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace plait::point_cloud {
namespace {

constexpr std::size_t kMostPhotos = 48;  ///< For one tile.
constexpr int kEnoughViews = 3;          ///< For one point.

/// Black and saturated pixels say little about a surface.
float trust(const Eigen::Array3f& colour) { return colour.maxCoeff() < 8 || colour.minCoeff() > 250 ? 0.01F : 1; }

}  // namespace

/// The colours so far of a tile's points.
struct Album::Canvas {
  /// The points that want more colours. One that has had enough gets a NaN, until sweep() takes it out.
  Eigen::ArrayX3f positions;
  std::vector<std::uint32_t> numbers;
  std::size_t done = 0;

  std::vector<Eigen::Array4f> sums;  ///< For each of the tile's points: weighted colours, and the weight.
  std::vector<std::uint8_t> views;

  explicit Canvas(const Tile& tile)
      : positions(tile.positions()),
        numbers(tile.points.size()),
        sums(numbers.size(), Eigen::Array4f::Zero()),
        views(numbers.size()) {
    std::iota(numbers.begin(), numbers.end(), 0);
  }

  void add(Eigen::Index row, const Eigen::Array3f& colour, float weight) {
    sums[numbers[row]] += weight * Eigen::Array4f(colour[0], colour[1], colour[2], 1);
    if (++views[numbers[row]] < kEnoughViews) return;
    positions(row, 0) = NAN;
    ++done;
  }

  void sweep() {
    if (3 * done < numbers.size()) return;
    Eigen::Index kept = 0;
    for (Eigen::Index row = 0; row < std::ssize(numbers); ++row) {
      positions.row(kept) = positions.row(row);
      numbers[kept] = numbers[row];
      kept += std::isnan(positions(row, 0)) ? 0 : 1;
    }
    numbers.resize(kept);
    done = 0;
  }
};

Album::Album(const std::filesystem::path& folder, const std::vector<const Sensor*>& cameras) : spool_(folder) {
  for (const Sensor* sensor : cameras) exposures_.emplace_back(sensor->camera.value());
}

void Album::add(const mapping::Photo& photo) {
  const Image& image = *photo.image;
  const bool is_rgb = !image.rgb.empty();
  entries_.push_back({&photo.depth.lens(), photo.camera, exposures_[photo.camera].add(photo), photo.odometry,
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
  const Eigen::AlignedBox3d bounds = tile.bounds();
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    const Entry& entry = entries_[number];
    if (bounds.exteriorDistance(entry.pose.pose.p) > entry.reach || !moments(entry.pose.stamp)) continue;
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

void Album::paint(const Entry& entry, const Tile& tile, Canvas& canvas) const {
  const mapping::DepthMap depth(*entry.lens, spool_.read(entry.depth));
  const Pose T_camera_tile = entry.pose.pose.inverse() * Pose{Mat3::Identity(), tile.corner};
  const Exposures::Gain gain = exposures_[entry.camera].gain(entry.number);
  std::optional<Image> image;
  const auto add = [&](Eigen::Index row, const mapping::DepthMap::Sample& sample) {
    if (!image) image = read_image(entry);
    const Eigen::Array3f colour = mapping::colour_at(*image, sample.pixel);
    canvas.add(row, gain(sample.pixel) * colour, trust(colour) / (sample.range * sample.range + 1));
  };
  depth.project({T_camera_tile, canvas.positions.topRows(std::ssize(canvas.numbers))}, add);
}

void Album::paint(Tile& tile, const Moments& moments) const {
  if (tile.points.empty()) return;
  Canvas canvas(tile);
  for (const Entry* entry : facing(tile, moments)) {
    paint(*entry, tile, canvas);
    canvas.sweep();
    if (canvas.numbers.empty()) break;
  }
  for (std::size_t i = 0; i < tile.points.size(); ++i) {
    if (canvas.views[i] > 0) tile.points[i].colour = canvas.sums[i].head<3>() / canvas.sums[i][3];
  }
}

}  // namespace plait::point_cloud
