#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plait/camera.hpp"
#include "plait/pieces.hpp"
#include "plugins/sinks/mapping/spool.hpp"

namespace plait::colmap {

/// A LiDAR return that is followed from image to image.
struct Landmark {
  /// One image's sight of it.
  struct Link {
    std::uint32_t image = 0;
    std::uint32_t feature = 0;  ///< Its place among that image's features.
    Eigen::Vector2f pixel;
  };

  std::uint64_t id = 0;
  Vec3 position;  ///< In the odometry frame.
  Eigen::Array3f colour;
  std::vector<Link> track;
};

struct Feature {
  Eigen::Vector2f pixel;
  std::uint64_t landmark = 0;
};

/// A sparse model in COLMAP's text format. Features and landmarks wait on disk for the final poses.
class Model {
 public:
  /// `folder` exists. The cameras are pinholes.
  Model(std::filesystem::path folder, std::vector<Camera> cameras);

  /// The number that the next image will have.
  std::uint32_t next_image() const { return static_cast<std::uint32_t>(images_.size()); }
  void add_image(std::size_t camera, std::string name, const StampedPose& odometry,
                 const std::vector<Feature>& features);
  /// Takes landmarks whose tracks have ended, and keeps those that two or more images saw.
  void add_landmarks(std::span<const Landmark> landmarks);

  /// Writes the images and landmarks of one of the pieces, to the folder sparse/`piece`. Only the first may be empty.
  void write(std::size_t piece, const Correction& correction, const Pieces& pieces) const;

 private:
  struct View {
    std::size_t camera = 0;
    std::string name;
    StampedPose odometry;
    mapping::Spool::Extent<Feature> features;
  };
  /// A landmark without its track.
  struct Point {
    std::uint64_t id = 0;
    Vec3 position;
    std::array<int, 3> colour{};
    std::uint32_t links = 0;
  };
  struct Batch {
    mapping::Spool::Extent<Point> points;
    mapping::Spool::Extent<Landmark::Link> links;
  };

  /// For each image: T_camera_map, if it is in the piece.
  using Poses = std::span<const std::optional<Pose>>;

  void write_cameras(const std::filesystem::path& path) const;
  void write_images(const std::filesystem::path& path, Poses T_camera_map) const;
  void write_points(const std::filesystem::path& path, Poses T_camera_map) const;
  std::string describe(const Point& point, std::span<const Landmark::Link> track, Poses T_camera_map) const;

  std::filesystem::path folder_;
  std::vector<Camera> cameras_;
  mapping::Spool spool_;
  std::vector<View> images_;
  std::vector<Batch> batches_;
  std::vector<bool> kept_;  ///< By a landmark's id.
};

}  // namespace plait::colmap
