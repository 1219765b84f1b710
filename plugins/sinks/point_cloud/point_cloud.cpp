#include <algorithm>
#include <memory>

#include "album.hpp"
#include "cloud_file.hpp"
#include "plait/parallel.hpp"
#include "plait/plugin.hpp"
#include "plait/sink.hpp"

namespace plait::point_cloud {

/// Spools returns and photos during the run. When the poses are final, it merges, cleans and colours them tile by tile.
class PointCloud final : public Sink {
 public:
  void declare(Declaration& declaration) override {
    declaration.parameter("name", name_, "The file's name in the run folder, without its extension.");
    declaration.parameter("format", format_, "The file's format, and its extension.").one_of({"ply", "pcd"});
    declaration.parameter("resolution", resolution_, "The returns in each voxel of this size become one point.")
        .in("m")
        .between(0.005, 8);
    declaration.parameter("min_range", returns_.min_range, "Nearer returns are left out.").in("m").between(0, 1000);
    declaration.parameter("max_range", returns_.max_range, "Farther returns are left out.").in("m").between(0.1, 1000);
    declaration
        .parameter("points_per_frame", points_per_frame_, "A LiDAR's frame is sampled down to this many returns.")
        .between(100, 1e7);
    declaration.parameter("drop_moving", drop_moving_, "Leave out what beams passed through at another time.");
    declaration.parameter("colour", colour_, "Colour the points from the rig's cameras, if it has any.");
    photographer_.declare(declaration);
  }

  void start(Setup& setup) override {
    returns_.max_points = static_cast<std::size_t>(points_per_frame_);
    sweeps_ = std::make_unique<Sweeps>(setup.output_folder(), photographer_.lidars().size());
    if (colour_ && !photographer_.cameras().empty()) {
      setup.request_colour();
      album_ = std::make_unique<Album>(setup.output_folder(), photographer_.cameras());
    }
    path_ = setup.output_folder() / (name_ + "." + format_);
    CloudFile(path_, album_ != nullptr).close();
  }

  void write(const Estimate& posterior, const FrameResult& result) override {
    if (result.status == Status::kLost) return;
    for (std::size_t lidar = 0; lidar < photographer_.lidars().size(); ++lidar) {
      deskew(posterior, *photographer_.lidars()[lidar], returns_, scan_);
      sweeps_->add(lidar, result.stamp, scan_);
    }
    if (!album_) return;
    for (const mapping::Photo& photo : photographer_.add(posterior)) album_->add(photo);
  }

  void restart() override {
    sweeps_->flush();
    photographer_.restart();
  }

  void close(const Correction& correction) override {
    sweeps_->flush();
    sweeps_->place(correction);
    if (album_) album_->place(correction);
    write_tiles(Tiling(*sweeps_, resolution_));
    sweeps_.reset();
    album_.reset();
  }

 private:
  void write_tiles(const Tiling& tiling) const {
    CloudFile file(path_, album_ != nullptr);
    const std::size_t batch = 4 * static_cast<std::size_t>(thread_limit());
    for (std::size_t first = 0; first < tiling.size(); first += batch) {
      std::vector<Tile> tiles(std::min(batch, tiling.size() - first));
      parallel_chunks(tiles.size(), 1, [&](std::size_t i, std::size_t /*end*/) {
        tiles[i] = tiling.make(first + i, drop_moving_);
        if (album_) album_->paint(tiles[i]);
      });
      for (const Tile& tile : tiles) file.write(tile);
    }
    file.close();
  }

  std::string name_ = "map";
  std::string format_ = "ply";
  double resolution_ = 0.05;
  DeskewOptions returns_{.min_range = 0.5, .max_range = 100};
  int points_per_frame_ = 40'000;
  bool drop_moving_ = true;
  bool colour_ = true;

  mapping::Photographer photographer_{1, 15};
  std::filesystem::path path_;
  DeskewedScan scan_;
  std::unique_ptr<Sweeps> sweeps_;
  std::unique_ptr<Album> album_;  ///< Null without colour.
};

}  // namespace plait::point_cloud

PLAIT_PLUGIN(plait::point_cloud::PointCloud, "point_cloud",
             "Writes the map as a PLY or PCD file, with intensity and colour and without what moved.")
