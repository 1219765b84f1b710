#include "stored_map.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <memory>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plugins/backends/atlas_format/file.hpp"
#include "plugins/backends/placing/cloud_reader.hpp"
#include "plugins/backends/placing/surveyor.hpp"

namespace plait::within {
namespace {

using placing::CloudReader;

placing::Map open_cloud(const std::filesystem::path& file, const std::string& reader) {
  const DeclaredNode made(load_plugin(reader), "reader");
  const auto offer = std::ranges::find(made.declaration.offers(), CloudReader::kService, &Declaration::Offer::service);
  if (offer == made.declaration.offers().end()) {
    throw InputError(fmt::format("plugin {} reads no clouds: it offers no {}", reader, CloudReader::kService));
  }
  const auto refuse = [&] {
    throw InputError(file.string() +
                     " shows no surfaces; it must be in metres, with a point every half metre or closer");
  };
  // In millimetres, each point would take a tile of its own, and all of them more memory than there is.
  constexpr std::size_t kManyTiles = 50'000;
  placing::Surveyor surveyor;
  std::size_t points = 0;
  static_cast<const CloudReader*>(offer->provider)->read(file, [&](const Vec3& point) {
    if (!point.allFinite() || point.norm() >= atlas::kFarthest) return;
    surveyor.add_point(point);
    surveyor.add_surroundings(point);
    if (surveyor.tiles() > kManyTiles + ++points / 100) refuse();
  });
  placing::Map map(surveyor.finish());
  if (std::ranges::all_of(map.keys(), [&](const atlas::Key& key) { return map.load(key).surfels.empty(); })) refuse();
  return map;
}

}  // namespace

placing::Map open_map(const std::filesystem::path& file, const std::string& reader) {
  const auto has = [&](const char* extension) { return ::strcasecmp(file.extension().c_str(), extension) == 0; };
  if (has(".pcd") || has(".ply")) return open_cloud(file, reader);
  for (const char* extension : {".las", ".laz", ".e57", ".xyz"}) {
    if (has(extension))
      throw InputError(file.string() + " is a kind of cloud that Plait does not read; export it as PLY or PCD");
  }
  const auto stored = std::make_shared<atlas::Reader>(file);
  return {stored->tiles(), [stored](const atlas::Key& key) { return stored->tile(key); }};
}

}  // namespace plait::within
