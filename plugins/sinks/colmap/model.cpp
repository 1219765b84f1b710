#include "model.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "plait/output.hpp"
#include "plait/parallel.hpp"

namespace plait::colmap {
namespace {

/// COLMAP puts the first pixel's centre at (0.5, 0.5). It also counts cameras, images and points from one.
constexpr double kHalfPixel = 0.5;

}  // namespace

Model::Model(std::filesystem::path folder, std::vector<Camera> cameras)
    : folder_(std::move(folder)), cameras_(std::move(cameras)), spool_(folder_) {}

void Model::add_image(std::size_t camera, std::string name, const StampedPose& odometry,
                      const std::vector<Feature>& features) {
  images_.push_back({camera, std::move(name), odometry, spool_.append(features)});
}

void Model::add_landmarks(std::span<const Landmark> landmarks) {
  std::vector<Point> points;
  std::vector<Landmark::Link> links;
  for (const Landmark& landmark : landmarks) {
    std::span track(landmark.track);
    if (track.back().image == images_.size()) track = track.first(track.size() - 1);  // That image failed to be saved.
    if (track.size() < 2) continue;
    if (landmark.id >= kept_.size()) kept_.resize(landmark.id + 1, false);
    kept_[landmark.id] = true;
    const Eigen::Array3i colour = (landmark.colour + 0.5F).cast<int>();
    points.push_back(
        {landmark.id, landmark.position, {colour[0], colour[1], colour[2]}, static_cast<std::uint32_t>(track.size())});
    links.insert(links.end(), track.begin(), track.end());
  }
  batches_.push_back({spool_.append(points), spool_.append(links)});
}

void Model::write(std::size_t piece, const Correction& correction, const Pieces& pieces) const {
  std::vector<std::optional<Pose>> T_camera_map(images_.size());
  for (std::size_t i = 0; i < images_.size(); ++i) {
    const auto& [stamp, pose] = images_[i].odometry;
    if (pieces.at(stamp) == piece) T_camera_map[i] = correction.apply(stamp, pose).inverse();
  }
  if (piece > 0 && std::ranges::none_of(T_camera_map, [](const auto& pose) { return pose.has_value(); })) return;
  const std::filesystem::path folder = folder_ / "sparse" / std::to_string(piece);
  std::filesystem::create_directories(folder);
  write_cameras(folder / "cameras.txt");
  parallel_chunks(2, 1, [&](std::size_t task, std::size_t /*end*/) {
    task == 0 ? write_images(folder / "images.txt", T_camera_map) : write_points(folder / "points3D.txt", T_camera_map);
  });
}

void Model::write_cameras(const std::filesystem::path& path) const {
  std::string text = "# CAMERA_ID MODEL WIDTH HEIGHT fx fy cx cy\n";
  for (std::size_t i = 0; i < cameras_.size(); ++i) {
    const auto [fx, fy, cx, cy] = cameras_[i].calibration().intrinsics;
    text += fmt::format("{} PINHOLE {} {} {} {} {} {}\n", i + 1, cameras_[i].width(), cameras_[i].height(), fx, fy,
                        cx + kHalfPixel, cy + kHalfPixel);
  }
  write_file(path, text);
}

void Model::write_images(const std::filesystem::path& path, Poses T_camera_map) const {
  OutputFile file(path);
  file.write(
      "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME\n# and on the next line, for each feature: X Y POINT3D_ID\n");
  for (std::size_t i = 0; i < images_.size(); ++i) {
    if (!T_camera_map[i]) continue;
    const Eigen::Quaterniond q(T_camera_map[i]->R);
    const Vec3& t = T_camera_map[i]->p;
    std::string text = fmt::format("{} {} {} {} {} {} {} {} {} {}\n", i + 1, q.w(), q.x(), q.y(), q.z(), t.x(), t.y(),
                                   t.z(), images_[i].camera + 1, images_[i].name);
    const char* gap = "";
    for (const auto& [pixel, landmark] : spool_.read(images_[i].features)) {
      const bool kept = landmark < kept_.size() && kept_[landmark];
      // There are millions of these, and whole numbers print several times as fast.
      const Eigen::Vector2i at = (100 * (pixel.cast<double>().array() + kHalfPixel)).rint().cast<int>();
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}{}.{:02} {}.{:02} {}"), std::exchange(gap, " "),
                     at.x() / 100, at.x() % 100, at.y() / 100, at.y() % 100,
                     kept ? static_cast<std::int64_t>(landmark) + 1 : -1);
    }
    file.write(text + '\n');
  }
  file.close();
}

void Model::write_points(const std::filesystem::path& path, Poses T_camera_map) const {
  OutputFile file(path);
  file.write("# POINT3D_ID X Y Z R G B ERROR, and for each image that saw it: IMAGE_ID POINT2D_IDX\n");
  for (const Batch& batch : batches_) {
    const std::vector<Landmark::Link> links = spool_.read(batch.links);
    std::size_t first = 0;
    for (const Point& point : spool_.read(batch.points)) {
      const auto track = std::span(links).subspan(first, point.links);
      const auto in_piece = [&](const Landmark::Link& link) { return T_camera_map[link.image].has_value(); };
      if (std::ranges::all_of(track, in_piece)) file.write(describe(point, track, T_camera_map));
      first += point.links;
    }
  }
  file.close();
}

std::string Model::describe(const Point& point, std::span<const Landmark::Link> track, Poses T_camera_map) const {
  // The point moves with the image in the middle of its track.
  const std::uint32_t middle = track[track.size() / 2].image;
  const Vec3 position = (images_[middle].odometry.pose * T_camera_map[middle].value()).inverse() * point.position;
  double error = 0;
  std::string links;
  for (const Landmark::Link& link : track) {
    const Camera& camera = cameras_[images_[link.image].camera];
    const Vec3 seen = T_camera_map[link.image].value() * position;
    error += (camera.focal_length() * seen.hnormalized() + camera.principal_point() - link.pixel.cast<double>()).norm();
    fmt::format_to(std::back_inserter(links), FMT_COMPILE(" {} {}"), link.image + 1, link.feature);
  }
  return fmt::format("{} {:.4f} {:.4f} {:.4f} {} {:.3f}{}\n", point.id + 1, position.x(), position.y(), position.z(),
                     fmt::join(point.colour, " "), error / static_cast<double>(track.size()), links);
}

}  // namespace plait::colmap
