#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <set>
#include <sstream>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/parallel.hpp"
#include "plait/sink.hpp"
#include "plait/testkit/fixture.hpp"
#include "plait/testkit/random.hpp"
#include "plait/testkit/scratch.hpp"
#include "plugins/sinks/mapping/depth_map.hpp"

namespace plait {
namespace {

namespace fs = std::filesystem;

// The scene: a red wall, a blue board before it, and a green board that walks past between the two. The rig slides
// along them, facing the wall, and its exposure steps up and down.
constexpr double kWall = 5.02;
constexpr double kWalker = 4.02;
constexpr double kArm = 4.93;
constexpr double kBoard = 2.52;
const Vec3 kRed(120, 50, 40);
const Vec3 kGreen(20, 140, 20);
const Vec3 kBlue(30, 60, 130);

Pose sliding(double seconds) { return {Mat3::Identity(), {0, seconds - 2.5, 0}}; }

struct Hit {
  double range = 0;
  Vec3 colour;
};

/// If it is `brushing`, the walker keeps close to the wall, with an arm too close for a beam to pass behind it.
Hit trace(const Vec3& origin, const Vec3& ray, double seconds, bool brushing = false) {
  const auto range_to = [&](double x) { return (x - origin.x()) / ray.x(); };
  const auto hits = [&](double x, double y, double half_width) {
    const Vec3 point = origin + range_to(x) * ray;
    return std::abs(point.y() - y) < half_width && std::abs(point.z()) < 0.8;
  };
  if (hits(kBoard, 0, 0.4)) return {range_to(kBoard), kBlue};
  const double walker = brushing ? kWall - 0.35 : kWalker;
  if (hits(walker, seconds - 1.5, 0.25)) return {range_to(walker), kGreen};
  if (brushing && hits(kArm, seconds - 1.85, 0.1)) return {range_to(kArm), kGreen};
  return {range_to(kWall), kRed};
}

Scan scan_scene(const Pose& T_world_lidar, Stamp stamp, testkit::Random& random, bool brushing) {
  Scan scan{stamp, {}};
  for (int i = 0; i < 6000; ++i) {
    const Vec3 ray = testkit::from_angles(0, random.uniform(-0.5, 0.5), random.uniform(-0.9, 0.9)).col(0);
    const Hit hit = trace(T_world_lidar.p, ray, testkit::seconds_at(stamp), brushing);
    const Vec3 point = T_world_lidar.R.transpose() * ray * (hit.range + 0.01 * random.normal());
    scan.points.push_back({point.cast<float>(), static_cast<float>(hit.colour.x()), 0});
  }
  return scan;
}

Image photograph(const Camera& camera, const Pose& T_world_camera, Stamp stamp) {
  const double seconds = testkit::seconds_at(stamp);
  const double exposure = seconds < 2.5 ? 0.75 : 1.33;
  Image image{stamp, camera.width(), camera.height(), {}, {}};
  for (int i = 0; i < image.width * image.height; ++i) {
    const Vec3 ray =
        T_world_camera.R * camera.unproject(Eigen::Vector2i(i % image.width, i / image.width).cast<double>());
    const Vec3 colour = exposure * trace(T_world_camera.p, ray, seconds).colour;
    image.grey.push_back(static_cast<std::uint8_t>(colour.mean()));
    for (const double channel : colour) image.rgb.push_back(static_cast<std::uint8_t>(channel));
  }
  return image;
}

/// Its cameras are small fisheyes.
Rig rig_with(int lidars, int cameras) {
  const Rig usual = testkit::small_rig();
  Rig rig;
  rig.add(usual.imu());
  for (int i = 0; i < lidars + cameras; ++i) {
    Sensor& sensor = rig.add(*usual.find(i < lidars ? "lidar" : "camera"));
    sensor.name += std::to_string(i);
    sensor.T_imu_sensor.p.y() += 0.1 * i;
    if (sensor.camera) sensor.camera = Camera({Camera::Model::kEquidistant, 128, 96, {80, 81, 65, 47}, {-0.03, 0.01}});
  }
  return rig;
}

struct MapPoint {
  Eigen::Vector3f position;
  float intensity = 0;
  std::array<std::uint8_t, 4> colour{};
};

class MapSinks : public testing::Test {
 protected:
  void run(const std::string& plugin, const Rig& rig, const testkit::Settings& settings = {},
           const Correction& correction = {}, int frames = 50) const {
    testkit::Fixture fixture(rig, sliding);
    fixture.set_output_folder(folder);
    auto& sink =
        dynamic_cast<Sink&>(fixture.add(std::unique_ptr<Node>(load_plugin(plugin).create()), plugin, settings));
    testkit::Random random;
    for (int frame = 0; frame < frames; ++frame) {
      fixture.next_frame();
      fixture.place();
      const Stamp stamp = fixture.frame().end;
      for (const Sensor& sensor : rig.sensors) {
        const Pose pose = fixture.true_pose(sensor.name, stamp);
        if (sensor.type == kLidar) fixture.feed(sensor.name, scan_scene(pose, stamp, random, brushing));
        if (sensor.camera && frame % 3 == 0) fixture.feed(sensor.name, photograph(*sensor.camera, pose, stamp));
      }
      FrameResult result;
      result.stamp = stamp;
      result.segment = frame >= restart_frame ? 1 : 0;
      if (frame == restart_frame) sink.restart();
      sink.write(fixture.estimate(), result);
    }
    sink.close(correction);
  }

  std::string contents(const fs::path& name) const { return testkit::read_file(folder / name); }

  /// Checks the header's count against the file's size.
  std::vector<MapPoint> points(const std::string& name, std::size_t record_size) const {
    const std::string bytes = contents(name);
    const auto after = [&](const std::string& text) { return bytes.find(text) + text.size(); };
    const bool is_ply = name.ends_with("ply");
    const std::size_t begin = after(is_ply ? "\nend_header\n" : "\nDATA binary\n");
    std::vector<MapPoint> found(std::stoul(bytes.substr(after(is_ply ? "\nelement vertex " : "\nPOINTS "), 20)));
    EXPECT_EQ(bytes.size(), begin + found.size() * record_size);
    for (std::size_t i = 0; i < found.size(); ++i) {
      std::memcpy(static_cast<void*>(&found[i]), &bytes.at(begin + i * record_size), record_size);
    }
    return found;
  }

  /// The words of each line that is no comment.
  std::vector<std::vector<std::string>> table(const std::string& name, int model = 0) const {
    std::vector<std::vector<std::string>> rows;
    std::istringstream text(contents("colmap/sparse/" + std::to_string(model) + "/" + name));
    for (std::string line; std::getline(text, line);) {
      std::istringstream words(line);
      if (!line.starts_with('#'))
        rows.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
    }
    return rows;
  }

  testkit::Scratch scratch;
  fs::path folder = scratch.path();
  bool brushing = false;
  int restart_frame = 1000;
};

/// The points of the plane at `x`, in the middle of the scene.
std::vector<MapPoint> on(std::vector<MapPoint> points, double x, double half_width = 2, double half_height = 1.2) {
  std::erase_if(points, [&](const MapPoint& point) {
    const Eigen::Vector3f& p = point.position;
    return std::abs(p.x() - x) > 0.2 || std::abs(p.y()) > half_width || std::abs(p.z()) > half_height;
  });
  return points;
}

/// Of the points that a camera saw. Behind the walker's path, none may have.
double share_near(const std::vector<MapPoint>& points, const Vec3& colour) {
  const auto count_near = [&](const Vec3& wanted) {
    return static_cast<double>(std::ranges::count_if(points, [&](const MapPoint& point) {
      return (Vec3(point.colour[0], point.colour[1], point.colour[2]) - wanted).norm() < 0.1 * wanted.norm();
    }));
  };
  const double coloured = static_cast<double>(points.size()) - count_near(Vec3::Constant(128));
  EXPECT_GT(coloured, 0.7 * static_cast<double>(points.size()));
  return count_near(colour) / coloured;
}

TEST_F(MapSinks, ColoursPastOccludersWithTheExposureEvenedOut) {
  run("point_cloud", rig_with(1, 2));
  const std::vector<MapPoint> map = points("map.ply", 19);
  EXPECT_GT(share_near(on(map, kWall), kRed), 0.95);
  EXPECT_GT(share_near(on(map, kBoard, 0.3, 0.7), kBlue), 0.95);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1) << "no scratch file is left";
}

TEST_F(MapSinks, DropsWhatMovedAndKeepsWhatStood) {
  run("point_cloud", rig_with(2, 0), {.parameters = {{"drop_moving", false}}});
  const std::vector<MapPoint> all = points("map.ply", 16);
  run("point_cloud", rig_with(2, 0));
  const std::vector<MapPoint> map = points("map.ply", 16);
  EXPECT_GT(on(all, kWalker).size(), 1000U);
  EXPECT_LT(on(map, kWalker).size(), on(all, kWalker).size() / 100);
  EXPECT_GT(on(map, kBoard).size(), on(all, kBoard).size() * 98 / 100);
  EXPECT_EQ(on(map, kWall).size(), on(all, kWall).size());

  double squares = 0;
  for (const MapPoint& point : on(map, kWall)) {
    squares += std::pow(point.position.x() - kWall, 2);
    ASSERT_FLOAT_EQ(point.intensity, kRed.x());
  }
  EXPECT_LT(std::sqrt(squares / on(map, kWall).size()), 0.015);
}

TEST_F(MapSinks, DropsAnArmThatBrushesTheWallButNotTheWall) {
  brushing = true;
  const auto arm_and_wall = [&](bool drop_moving) {
    run("point_cloud", rig_with(2, 0), {.parameters = {{"drop_moving", drop_moving}}});
    const std::vector<MapPoint> near = on(points("map.ply", 16), kWall);
    const auto arm = std::ranges::count(near, static_cast<float>(kGreen.x()), &MapPoint::intensity);
    const auto is_true_to_wall = [](const MapPoint& point) { return std::abs(point.position.x() - kWall) < 0.015; };
    return std::pair(arm, std::ranges::count_if(near, is_true_to_wall));
  };
  const auto [all_arm, all_wall] = arm_and_wall(false);
  const auto [arm, wall] = arm_and_wall(true);
  EXPECT_GT(all_arm, 1000);
  EXPECT_LT(arm, all_arm / 20);
  EXPECT_EQ(wall, all_wall);
}

TEST_F(MapSinks, PlacesAPcdByTheFinalCorrectionAtTheChosenResolution) {
  const Pose T_map_odom{testkit::from_angles(0, 0, 2), {100.3, -7.7, 3}};
  run("point_cloud", rig_with(1, 1), {.parameters = {{"format", std::string("pcd")}, {"resolution", 0.2}}},
      {{{testkit::kEpoch, T_map_odom}}, {}});
  std::vector<MapPoint> map = points("map.pcd", 20);
  for (MapPoint& point : map) {
    point.position = (T_map_odom.inverse() * point.position.cast<double>()).cast<float>();
    std::swap(point.colour[0], point.colour[2]);
  }
  // 4 m by 2.4 m of wall, which cuts the voxels at a slant.
  EXPECT_NEAR(on(map, kWall).size(), 340, 60);
  EXPECT_GT(share_near(on(map, kWall), kRed), 0.95);
}

TEST_F(MapSinks, WritesTheSameBytesWithAnyNumberOfThreads) {
  std::vector<std::string> files;
  for (const int threads : {1, 2}) {
    const ThreadLimit limit(threads);
    run("point_cloud", rig_with(1, 1), {}, {}, 15);
    files.push_back(contents("map.ply"));
  }
  EXPECT_GT(files[0].size(), 100'000U);
  EXPECT_TRUE(files[0] == files[1]);
}

TEST_F(MapSinks, CopesWithNoFramesAndNamesWhatIsMissing) {
  run("point_cloud", rig_with(1, 1), {}, {}, 0);
  EXPECT_TRUE(points("map.ply", 19).empty());
  EXPECT_THROW(run("colmap", rig_with(1, 0)), InputError);
  folder /= "missing";
  EXPECT_THROW(run("point_cloud", rig_with(1, 1)), InputError);
}

TEST(Lens, AgreesWithItsCamera) {
  const Pose T_camera_points{testkit::from_angles(0.3, -1, 2), {1, 2, -0.5}};
  testkit::Random random;
  const Eigen::ArrayX3f points = 10 * random.matrix(20'001, 3).cast<float>();
  const auto placed = [&](Eigen::Index i) -> Vec3 {
    return T_camera_points * points.row(i).cast<double>().matrix().transpose();
  };
  for (const Camera& camera : {Camera({Camera::Model::kRadtan, 1280, 1024, {700, 710, 630, 520}, {-0.08, 0.02, 1e-3}}),
                               Camera({Camera::Model::kEquidistant, 720, 540, {220, 221, 368, 254}, {-0.03, 0.01}})}) {
    std::vector<bool> found(points.rows());
    const auto check = [&](Eigen::Index i, const mapping::DepthMap::Sample& sample) {
      const Vec3 point = placed(i);
      EXPECT_LT((camera.project(point).value() - sample.pixel.cast<double>()).norm(), 0.2);
      EXPECT_NEAR(sample.range, point.norm(), 1e-4);
      found[i] = true;
    };
    const mapping::Lens lens(camera);
    mapping::DepthMap(lens).project({T_camera_points, points}, check);
    for (Eigen::Index i = 0; i < points.rows(); ++i) {
      const Vec2 pixel = camera.project(placed(i)).value_or(Vec2(-1, -1));
      if (camera.sees(pixel, 1) || !camera.sees(pixel, -1)) {
        ASSERT_EQ(found[i], camera.sees(pixel)) << pixel;
      }
    }
  }
}

Vec3 three(const std::vector<std::string>& words, std::size_t first) {
  return {std::stod(words.at(first)), std::stod(words.at(first + 1)), std::stod(words.at(first + 2))};
}

TEST_F(MapSinks, ColmapKeepsItsModelWhenTheLastImageCannotBeSaved) {
  for (const int threads : {1, 3}) {
    const ThreadLimit limit(threads);
    fs::remove_all(folder / "colmap");
    run("colmap", rig_with(1, 1));
    const auto whole = table("images.txt");
    const fs::path last = folder / "colmap/images" / whole[whole.size() - 2].back();
    fs::remove(last);
    fs::create_directory(last);
    EXPECT_ANY_THROW(run("colmap", rig_with(1, 1)));
    ASSERT_EQ(table("images.txt").size(), whole.size() - 2);
    const auto landmarks = table("points3D.txt");
    EXPECT_GT(landmarks.size(), 50U);
    for (const auto& landmark : landmarks) EXPECT_LT(std::stoul(landmark[landmark.size() - 2]), whole.size() / 2);
  }
}

TEST_F(MapSinks, ColmapHasAModelForEachPieceOfARun) {
  restart_frame = 20;
  run("colmap", rig_with(1, 1));
  const Stamp restart = testkit::stamp_at(2.05);
  for (const int model : {0, 1}) {
    const auto images = table("images.txt", model);
    std::set<std::string> numbers;
    for (std::size_t row = 0; row < images.size(); row += 2) {
      numbers.insert(images[row].front());
      EXPECT_EQ(std::stoll(images[row].back().substr(std::strlen("cam1_"))) > restart, model == 0)
          << "the longer is first";
    }
    const auto landmarks = table("points3D.txt", model);
    EXPECT_GT(landmarks.size(), 20U);
    for (const auto& landmark : landmarks) EXPECT_TRUE(numbers.contains(landmark.at(8)));
  }
}

TEST_F(MapSinks, ColmapsTracksAgreeWithItsImagesAndCameras) {
  const Pose T_map_odom{testkit::from_angles(0, 0, 2), {10, -7, 3}};
  run("colmap", rig_with(1, 2), {}, {{{testkit::kEpoch, T_map_odom}}, {}});
  const auto cameras = table("cameras.txt");
  const auto images = table("images.txt");
  const auto landmarks = table("points3D.txt");
  ASSERT_EQ(cameras.size(), 2U);
  ASSERT_GT(landmarks.size(), 100U);

  std::size_t links = 0;
  for (const auto& landmark : landmarks) {
    ASSERT_GE(landmark.size(), 12U) << "a track has two images or more";
    const double x = (T_map_odom.inverse() * three(landmark, 1)).x();
    EXPECT_LT(std::min({std::abs(x - kWall), std::abs(x - kBoard), std::abs(x - kWalker)}), 0.05);
    for (std::size_t i = 8; i < landmark.size(); i += 2, ++links) {
      const std::size_t row = 2 * (std::stoul(landmark[i]) - 1);
      const auto& image = images.at(row);
      const auto& camera = cameras.at(std::stoul(image[8]) - 1);
      const Vec3 feature = three(images.at(row + 1), 3 * std::stoul(landmark[i + 1]));
      const Eigen::Quaterniond q(std::stod(image[1]), std::stod(image[2]), std::stod(image[3]), std::stod(image[4]));
      const Vec2 pixel =
          std::stod(camera[4]) * (q * three(landmark, 1) + three(image, 5)).hnormalized() + three(camera, 5).tail<2>();
      ASSERT_EQ(feature.z(), std::stod(landmark[0]));
      ASSERT_LT((pixel - feature.head<2>()).norm(), 0.02);
    }
  }
  for (std::size_t row = 0; row < images.size(); row += 2) {
    EXPECT_TRUE(contents("colmap/images/" + images[row][9]).starts_with("\xFF\xD8"));
    links -= images[row + 1].size() / 3 - std::ranges::count(images[row + 1], "-1");
  }
  EXPECT_EQ(links, 0U) << "each feature that names a point is in that point's track";
}

}  // namespace
}  // namespace plait
