#include "plugins/backends/placing/map.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace plait::placing {
namespace {

constexpr std::size_t kMostPages = 200;

std::size_t column_of(const Eigen::Vector3i& voxel) { return voxel.x() + atlas::kTileVoxels * voxel.y(); }

}  // namespace

Map::Page::Page(const Tile& from) : tile(from) {
  const auto own_voxel = [](const Surfel& surfel) { return voxel_of(surfel.centre.cast<double>()); };
  for (const Surfel& surfel : from.surfels) occupied[column_of(own_voxel(surfel))] |= 1U << own_voxel(surfel).z();
  for (std::size_t i = 1; i < kColumns; ++i) first[i] = first[i - 1] + std::popcount(occupied[i - 1]);
  for (const Surfel& surfel : from.surfels) tile.surfels[find(own_voxel(surfel)).value_or(0)] = surfel;
}

std::optional<std::size_t> Map::Page::find(const Eigen::Vector3i& voxel) const {
  const std::uint32_t heights = occupied[column_of(voxel)];
  const std::uint32_t own = 1U << voxel.z();
  if ((heights & own) == 0) return std::nullopt;
  return first[column_of(voxel)] + std::popcount(heights & (own - 1));
}

Map::Map(std::vector<Key> keys, Loader load) : keys_(std::move(keys)), load_(std::move(load)), pages_(keys_.size()) {
  std::ranges::sort(keys_);
}

Map::Map(Tiles tiles) : pages_(tiles.size()) {
  for (const auto& [key, bytes] : tiles) keys_.push_back(key);
  load_ = [tiles = std::move(tiles)](const Key& key) { return atlas::decode_tile(tiles.at(key)); };
}

const Map::Page* Map::page(const Key& key) {
  if (key[0] != open_key_[0] || key[1] != open_key_[1] || key[2] != open_key_[2]) {
    open_ = turn_to(key);
    open_key_ = key;
  }
  return open_;
}

const Map::Page* Map::turn_to(const Key& key) {
  const auto found = std::ranges::lower_bound(keys_, key);
  if (found == keys_.end() || *found != key) return nullptr;
  std::unique_ptr<Page>& wanted = pages_[found - keys_.begin()];
  if (!wanted) {
    auto loaded = std::make_unique<Page>(load_(key));
    if (++held_ > kMostPages) {
      std::ranges::min_element(pages_, {}, [&](const auto& held) { return held ? held->last_use : uses_; })->reset();
      --held_;
    }
    wanted = std::move(loaded);
  }
  wanted->last_use = uses_++;
  return wanted.get();
}

std::optional<Surfel> Map::surfel(const Eigen::Vector3i& voxel, const Vec3& point) {
  const Key key = tile_of(voxel);
  const Page* holder = page(key);
  const std::optional<std::size_t> place = holder == nullptr ? std::nullopt : holder->find(within_tile(voxel));
  if (!place) return std::nullopt;
  Surfel found = holder->tile.surfels[*place];
  found.centre += (atlas::corner_of(key) - point).cast<float>();
  return found;
}

std::optional<Surfel> Map::in_voxel(const Vec3& point) { return surfel(voxel_of(point), point); }

std::optional<Surfel> Map::nearest(const Vec3& point, int width) {
  const Eigen::Vector3i low = voxel_of(point.array() - atlas::kVoxelEdge * (width - 1) / 2);
  std::optional<Surfel> best;
  float least = 0;
  for (int z = 0; z < width; ++z) {
    for (int y = 0; y < width; ++y) {
      for (int x = 0; x < width; ++x) {
        const std::optional<Surfel> found = surfel(low + Eigen::Vector3i(x, y, z), point);
        if (!found) continue;
        const float across = found->normal.dot(found->centre);
        const float cost = found->centre.squaredNorm() + 3 * (across * across + found->thickness * found->thickness);
        if (best && cost >= least) continue;
        best = found;
        least = cost;
      }
    }
  }
  return best;
}

bool Map::crossed(const Vec3& point) {
  const Eigen::Vector3i voxel = voxel_of(point);
  const Page* holder = page(tile_of(voxel));
  return holder != nullptr && holder->tile.crossed[Tile::place_of(within_tile(voxel))];
}

Finding Map::judge(const Vec3& point) {
  constexpr float kAllowance = 0.08F;  // m, for the point's own noise.
  constexpr float kReach = 0.5F;
  constexpr float kClear = 0.2F;  // m. A beam that crossed a voxel says nothing of what lies close to its surface.
  if (const std::optional<Surfel> near = nearest(point, 2)) {
    const float across = std::abs(near->normal.dot(near->centre));
    if (across < kAllowance + near->thickness && near->centre.norm() < kReach) {
      return is_level(*near) ? Finding::kOnLevel : Finding::kOnStructure;
    }
    if (across < kClear + near->thickness) return Finding::kUnknown;
  }
  return crossed(point) ? Finding::kContradicted : Finding::kUnknown;
}

}  // namespace plait::placing
