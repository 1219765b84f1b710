// Whole atlases, and their blocks alone, since a fuzzer cannot get a changed block past its checksum.
#include <cmath>

#include "plugins/backends/atlas_format/file.hpp"
#include "plugins/backends/placing/map.hpp"
#include "tests/fuzz/harness.hpp"

namespace plait::fuzz {
namespace {

void use(const atlas::Key& key, const atlas::Tile& tile) {
  placing::Map map({key}, [&](const atlas::Key& /*key*/) { return tile; });
  for (const atlas::Surfel& surfel : tile.surfels) {
    require(std::abs(surfel.normal.norm() - 1) < 1e-5, "normals are of unit length");
    const auto found = map.in_voxel(atlas::corner_of(key) + surfel.centre.cast<double>());
    require(found && found->normal == surfel.normal, "each surfel is found in its voxel");
  }
}

void use(const Pose& pose) { require(pose.p.allFinite() && pose.R.isUnitary(1e-9), "poses are rigid"); }

void use(const atlas::View& view) {
  use(view.T_map_view);
  require(view.points.unpack().size() == view.points.size(), "the count is of points that are there");
}

}  // namespace

void read_atlas(std::string_view input) {
  const InputFile file(input);
  atlas::Reader reader(file.path);
  for (const atlas::Key& key : reader.tiles()) use(key, reader.tile(key));
  for (const atlas::Visit& visit : reader.visits()) {
    for (const StampedPose& moment : visit.trajectory) use(moment.pose);
    for (const atlas::View& view : visit.views) use(view);
  }
}

/// The first letter of a block's kind, and then its bytes.
void read_atlas_block(std::string_view input) {
  const std::string_view bytes = input.substr(input.empty() ? 0 : 1);
  if (input.starts_with('T')) return use({-1, 0, 1}, atlas::decode_tile(bytes));
  if (input.starts_with('V')) return use(atlas::decode_view(bytes));
  for (const StampedPose& moment : atlas::decode_trajectory(bytes)) use(moment.pose);
}

}  // namespace plait::fuzz
