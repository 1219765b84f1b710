#include "plugins/backends/placing/surveyor.hpp"

#include <algorithm>
#include <cmath>

namespace plait::placing {
namespace {

constexpr auto kEdge = static_cast<float>(atlas::kVoxelEdge);
constexpr float kEnoughSamples = 8;
constexpr double kLeastBreadth = 0.06 * 0.06;  ///< m². Narrower points are a line, which has no one normal.

TileTaker encoding_into(Tiles& tiles) {
  return [&tiles](const Key& key, const Tile& tile) { tiles[key] = encode(tile); };
}

}  // namespace

Surveyor::Draft& Surveyor::draft_of(const Eigen::Vector3i& voxel) {
  const Key key = tile_of(voxel);
  if (open_ == nullptr || open_->first[0] != key[0] || open_->first[1] != key[1] || open_->first[2] != key[2]) {
    open_ = &*drafts_.try_emplace(key).first;
  }
  return open_->second;
}

void Surveyor::add_point(const Vec3& point) {
  const Eigen::Vector3i voxel = voxel_of(point);
  Draft& draft = draft_of(voxel);
  const std::size_t number = draft.index.insert(within_tile(voxel));
  if (number == draft.voxels.size()) {
    draft.voxels.push_back(within_tile(voxel));
    draft.moments.emplace_back();
  }
  draft.moments[number].add((point - atlas::kVoxelEdge * voxel.cast<double>()).cast<float>(), 1);
}

void Surveyor::add_beam(const Vec3& origin, const Vec3& end) {
  constexpr double kStride = 0.45;
  const double length = (end - origin).norm();
  const auto strides = static_cast<int>(length / kStride);
  for (int i = 1; i <= strides; ++i) {
    const Eigen::Vector3i voxel = voxel_of(end + (origin - end) * (i * kStride / length));
    draft_of(voxel).tile.crossed[Tile::place_of(within_tile(voxel))] = true;
  }
}

void Surveyor::add_view(const Pose& T_map_view, const Cloud& points) {
  constexpr std::size_t kMostBeams = 1500;
  const std::size_t every = (points.size() + kMostBeams - 1) / kMostBeams;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Vec3 point = T_map_view * points[i].cast<double>();
    add_point(point);
    if (i % every == 0) add_beam(T_map_view.p, point);
  }
}

void Surveyor::add_surroundings(const Vec3& point) {
  constexpr int kBlock = 4;  // Voxels.
  for (const double height : {-1.0, 1.0}) {
    const Eigen::Vector3i low = kBlock * cell_of((point + height * Vec3::UnitZ()) / (kBlock * atlas::kVoxelEdge));
    Tile& tile = draft_of(low).tile;
    if (tile.crossed[Tile::place_of(within_tile(low))]) continue;
    for (int i = 0; i < kBlock * kBlock * kBlock; ++i) {
      const Eigen::Vector3i step(i % kBlock, i / kBlock % kBlock, i / kBlock / kBlock);
      tile.crossed[Tile::place_of(within_tile(low + step))] = true;
    }
  }
}

/// A voxel with too few points of its own takes its normal from its neighbours' too.
std::optional<Surfel> Surveyor::Draft::surfel(std::size_t number) const {
  constexpr float kLineThickness = 0.06F;
  voxels::Moments all = moments[number];
  if (all.samples() < kEnoughSamples || voxels::Shape(all).breadth() < kLeastBreadth) {
    all = {};
    for (int i = 0; i < 27; ++i) {
      const Eigen::Vector3i step(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1);
      if (const auto other = index.find(voxels[number] + step)) all.add(moments[*other], kEdge * step.cast<float>());
    }
  }
  if (all.samples() < 4) return std::nullopt;
  const voxels::Shape shape(all);
  Surfel result{moments[number].mean(), shape.plane(Vec3::Zero(), 1).normal,
                static_cast<float>(std::sqrt(shape.thickness()))};
  if (shape.breadth() < kLeastBreadth) {
    // A post, or else one scan line, which most often lies on the ground.
    result.thickness = kLineThickness;
    if (2 * all.covariance()(2, 2) < all.covariance().trace()) result.normal = Eigen::Vector3f::UnitZ();
  }
  if (!is_rough(result)) result.centre += result.normal * result.normal.dot(all.mean() - result.centre);
  result.centre = result.centre.cwiseMax(1e-3F).cwiseMin(kEdge - 1e-3F) + kEdge * voxels[number].cast<float>();
  return result;
}

void Surveyor::finish(const TileTaker& take, const std::function<bool(const Key&)>& done) {
  open_ = nullptr;
  for (auto next = drafts_.begin(); next != drafts_.end();) {
    const auto entry = next++;
    auto& [key, draft] = *entry;
    if (done && !done(key)) continue;
    for (std::size_t i = 0; i < draft.voxels.size(); ++i) {
      if (const std::optional<Surfel> surfel = draft.surfel(i)) draft.tile.surfels.push_back(*surfel);
    }
    take(key, draft.tile);
    drafts_.erase(entry);
  }
}

Tiles Surveyor::finish() {
  Tiles tiles;
  finish(encoding_into(tiles));
  return tiles;
}

void survey(std::span<const atlas::Visit> visits, const TileTaker& take) {
  constexpr std::size_t kViewsBetweenSweeps = 64;
  struct Reach {
    const atlas::View* view;
    double radius = 0;  ///< Out to the centre of any tile that it touches.
  };
  std::vector<Reach> views;
  for (const atlas::Visit& visit : visits) {
    for (const atlas::View& view : visit.views) {
      float farthest = 0;
      for (const Eigen::Vector3f& point : view.points.unpack()) farthest = std::max(farthest, point.squaredNorm());
      views.push_back({&view, std::sqrt(farthest) + atlas::kTileEdge});
    }
  }
  Surveyor surveyor;
  for (std::size_t i = 0; i < views.size(); ++i) {
    surveyor.add_view(views[i].view->T_map_view, views[i].view->points.unpack());
    if (i % kViewsBetweenSweeps != 0) continue;
    surveyor.finish(take, [&](const Key& key) {
      const Vec3 centre = atlas::corner_of(key).array() + atlas::kTileEdge / 2;
      return std::ranges::none_of(std::span(views).subspan(i + 1), [&](const Reach& later) {
        return (later.view->T_map_view.p - centre).norm() < later.radius;
      });
    });
  }
  surveyor.finish(take);
}

Tiles survey(std::span<const atlas::Visit> visits) {
  Tiles tiles;
  survey(visits, encoding_into(tiles));
  return tiles;
}

std::vector<Surfel> surfels_of(const Cloud& points) {
  const Vec3 middle = Vec3::Constant(atlas::kTileEdge / 2);  // Keeps the tiles' borders away from what is near.
  Surveyor surveyor;
  for (const Eigen::Vector3f& point : points) surveyor.add_point(point.cast<double>() + middle);
  std::vector<Surfel> surfels;
  surveyor.finish([&](const Key& key, const Tile& tile) {
    for (Surfel surfel : tile.surfels) {
      surfel.centre += (atlas::corner_of(key) - middle).cast<float>();
      surfels.push_back(surfel);
    }
  });
  return surfels;
}

}  // namespace plait::placing
