#include <algorithm>
#include <memory>
#include <utility>

#include "album.hpp"
#include "backlog.hpp"
#include "cloud_file.hpp"
#include "las_file.hpp"
#include "plait/parallel.hpp"
#include "plait/pieces.hpp"
#include "plait/plugin.hpp"
#include "plait/sink.hpp"
#include "plugins/sinks/mapping/errand.hpp"

namespace plait::point_cloud {

/// Spools returns and photos during the run. When the poses are final, it merges, cleans and colours them tile by tile.
class PointCloud final : public Sink {
 public:
  void declare(Declaration& declaration) override {
    declaration.parameter("name", name_, "The file's name in the run folder, without its extension.");
    declaration.parameter("format", format_, "The file's format, and its extension.").one_of({"ply", "pcd", "las"});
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
    declaration.input("refinement", refinement_, "An adjustment of the whole run, which places every return anew.",
                      Declaration::Count::kOptional);
    declaration.input("earth", earth_, "What gives a LAS file its coordinates on the Earth.",
                      Declaration::Count::kOptional);
  }

  void start(Setup& setup) override {
    returns_.max_points = static_cast<std::size_t>(points_per_frame_);
    sweeps_ = std::make_unique<Sweeps>(setup.output_folder(), photographer_.lidars().size());
    if (colour_ && !photographer_.cameras().empty()) {
      setup.request_colour();
      album_ = std::make_unique<Album>(setup.output_folder(), photographer_.cameras());
    }
    path_ = setup.output_folder() / (name_ + "." + format_);
    if (refinement_ != nullptr) backlog_ = std::make_unique<Backlog>(setup.output_folder(), photographer_.lidars());
    misses_earth_ = format_ == "las" && earth_ == nullptr && !setup.rig().of_type("gnss").empty();
    write_file(0);
  }

  void report(Report& report) const override {
    if (misses_earth_) report.note(path_.filename().string() + " is in local coordinates; `--with las` uses the GNSS.");
  }

  void write(const Estimate& posterior, const FrameResult& result) override {
    pieces_.add(result);
    if (result.status == Status::kLost) return;
    if (backlog_) backlog_->add(posterior.frame(), returns_);
    errand_.post([this, glance = photographer_.glance(posterior)] {
      for (std::size_t lidar = 0; lidar < glance.scans.size() && !backlog_; ++lidar) {
        glance.scans[lidar].apply(returns_, scan_);
        sweeps_->add(lidar, glance.stamp, scan_);
      }
      if (!album_) return;
      for (const mapping::Photo& photo : photographer_.add(glance)) album_->add(photo);
    });
  }

  void restart() override {
    errand_.finish();
    sweeps_->flush();
    if (backlog_) backlog_->interrupt();
    photographer_.restart();
  }

  void close(const Correction& correction) override {
    errand_.finish_then([&] { save(correction); });
  }

 private:
  static constexpr double kFloatsReach = 3e4;  ///< Up to here a float holds a coordinate to a millimetre, m.

  void save(const Correction& correction) {
    if (backlog_) std::exchange(backlog_, nullptr)->place(*refinement_, *sweeps_);
    sweeps_->flush();
    if (refinement_ == nullptr) sweeps_->place(correction);
    if (album_) album_->place(refinement_ == nullptr ? correction : refinement_->for_cameras());
    pieces_.tie(correction);
    for (std::size_t piece = 0; piece < std::min(pieces_.count(), mapping::kMostPieces); ++piece) write_file(piece);
    sweeps_.reset();
    album_.reset();
  }

  /// The pieces of a run share no frame, so each has a file.
  void write_file(std::size_t piece) const {
    const auto path =
        piece == 0 ? path_ : path_.parent_path() / (name_ + "-" + std::to_string(piece + 1) + "." + format_);
    const auto moments = [&](Stamp stamp) { return pieces_.at(stamp) == piece; };
    const auto is_far = [](const Sweeps::Sweep& sweep) {
      return (sweep.T_map_odom * sweep.origin).norm() > kFloatsReach;
    };
    if (format_ == "las") {
      write_tiles(LasFile(path, album_ != nullptr, sweeps_->brightest(), earth_), moments);
    } else {
      write_tiles(CloudFile(path, album_ != nullptr, std::ranges::any_of(sweeps_->sweeps(), is_far)), moments);
    }
  }

  template <class File>
  void write_tiles(File file, const Moments& moments) const {
    const Tiling tiling(*sweeps_, moments, resolution_);
    parallel_in_order(tiling.size(), [&](std::size_t i) {
      Tile tile = tiling.make(i, drop_moving_);
      if (album_) album_->paint(tile, moments);
      return [&file, made = std::move(tile)] { file.write(made); };
    });
    file.close();
  }

  std::string name_ = "map";
  std::string format_ = "ply";
  double resolution_ = 0.05;
  DeskewOptions returns_{.min_range = 0.5, .max_range = 100};
  int points_per_frame_ = 40'000;
  bool drop_moving_ = true;
  bool colour_ = true;
  mapping::Refinement* refinement_ = nullptr;
  mapping::Georeference* earth_ = nullptr;

  mapping::Photographer photographer_{1, 15};
  std::filesystem::path path_;
  Pieces pieces_;
  DeskewedScan scan_;
  std::unique_ptr<Sweeps> sweeps_;
  bool misses_earth_ = false;
  std::unique_ptr<Backlog> backlog_;  ///< Null without a refinement.
  std::unique_ptr<Album> album_;      ///< Null without colour.
  mapping::Errand errand_;
};

}  // namespace plait::point_cloud

PLAIT_PLUGIN(plait::point_cloud::PointCloud, "point_cloud",
             "Writes the map as a PLY, PCD or LAS file, with intensity and colour and without what moved.")
