#include "studio.hpp"

#include <algorithm>
#include <cmath>

#include "plait/installation.hpp"
#include "plait/testkit/random.hpp"

namespace plait::vision_test {
namespace {

Room& the_room() {
  static Room room;
  return room;
}

}  // namespace

Room::Room() {
  const Vec3 half_size(3.5, 3, 1.8);
  for (int wall = 0; wall < 6; ++wall) {
    const Vec3 outwards = Vec3::Unit(wall / 2) * (wall % 2 == 0 ? 1 : -1);
    walls_[wall].centre = outwards.cwiseProduct(half_size);
    walls_[wall].normal = outwards.cast<float>();
  }
}

Vec3 Room::hit(const Vec3& origin, const Vec3& direction) const {
  double range = 1e9;
  for (int axis = 0; axis < 3; ++axis) {
    const Plane& wall = walls_[2 * axis + (direction[axis] > 0 ? 0 : 1)];
    range = std::min(range, std::abs((wall.centre[axis] - origin[axis]) / direction[axis]));
  }
  return origin + range * direction;
}

double Room::radiance(const Vec3& point) {
  const auto wave = [&](double x, double y, double z) { return std::sin(x * point[0] + y * point[1] + z * point[2]); };
  return 0.3 + 0.09 * wave(5, 13, 4) + 0.09 * wave(-4, -5, 12) + 0.07 * wave(3, 2.5, -3);
}

void Room::find(std::span<const Vec3> points, std::span<const Plane*> planes) {
  std::ranges::transform(points, planes.begin(), [&](const Vec3& point) {
    return &*std::ranges::min_element(walls_, {}, [&](const Plane& wall) { return std::abs(wall.distance(point)); });
  });
}

Pose wandering(double seconds) {
  const auto swing = [&](double size, double rate) { return size * std::sin(rate * seconds); };
  return {testkit::from_angles(swing(0.15, 1.3), swing(0.2, 1.7), swing(0.5, 1.1)),
          {swing(0.6, 0.9), swing(0.8, 1.2), swing(0.2, 1.9)}};
}

Rig rig_with(Camera::Model model) {
  Rig rig = testkit::small_rig();
  if (model == Camera::Model::kEquidistant) {
    rig.sensors.back().camera = Camera({model, 320, 240, {220, 221, 158.5, 121.3}, {-0.03, -0.01, 0.008, -0.003, 0}});
  }
  return rig;
}

Image photograph(const Camera& camera, const Pose& T_world_camera, const Optics& optics) {
  Image image{0, camera.width(), camera.height(), {}, {}};
  const double half_diagonal2 = Vec2(image.width, image.height).squaredNorm() / 4;
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const Vec2 pixel(x, y);
      const double r2 = (pixel - camera.principal_point()).squaredNorm() / half_diagonal2;
      const double light = Room::radiance(the_room().hit(T_world_camera.p, T_world_camera.R * camera.unproject(pixel)));
      const double energy = optics.exposure * std::exp(optics.vignette.dot(Vec2(r2, r2 * r2))) * light;
      image.grey.push_back(std::lround(255 * std::pow(std::min(energy, 1.0), 1 / optics.gamma)));
    }
  }
  return image;
}

Scan scan_of_room(const testkit::Fixture& fixture, Stamp stamp) {
  const Pose T_world_lidar = fixture.true_pose("lidar", stamp);
  const Pose T_lidar_world = T_world_lidar.inverse();
  const Mat3 R_world_imu = fixture.truth(stamp).pose.R;
  testkit::Random random(stamp);
  Scan scan{stamp, {}};
  for (int i = 0; i < 3000; ++i) {
    const Vec3 point = the_room().hit(T_world_lidar.p, R_world_imu * (random.vec3() + Vec3(2, 0, 0)));
    scan.points.push_back({(T_lidar_world * point).cast<float>(), 0, 0});
  }
  return scan;
}

void feed(testkit::Fixture& fixture, const Optics& optics) {
  const Stamp stamp = fixture.frame().end - from_seconds(0.02);
  Image image = photograph(*fixture.sensor("camera").camera, fixture.true_pose("camera", stamp), optics);
  image.stamp = stamp;
  fixture.feed("camera", std::move(image));
  fixture.feed("lidar", scan_of_room(fixture, stamp));
}

Node& add_plugin(testkit::Fixture& fixture, const std::string& plugin, const std::string& name,
                 const testkit::Settings& settings) {
  return fixture.add(std::unique_ptr<Node>(load_plugin(plugin).create()), name, settings);
}

Measurement& add_camera(testkit::Fixture& fixture, const std::string& brightness, testkit::Settings settings,
                        const std::string& plugin) {
  fixture.offer<PlaneMap>("map", the_room());
  settings.inputs["map"] = {"map"};
  if (!brightness.empty()) {
    add_plugin(fixture, brightness, "brightness");
    settings.inputs["brightness"] = {"brightness"};
  }
  settings.parameters.try_emplace("cell_size", 20);
  settings.parameters.try_emplace("min_gradient", 1.0);
  return static_cast<Measurement&>(add_plugin(fixture, plugin, "camera", settings));
}

FrameResult look_around(testkit::Fixture& fixture, Measurement& camera, int frames, const Optics& optics) {
  FrameResult result;
  for (int frame = 0; frame < frames; ++frame) {
    fixture.next_frame();
    fixture.place();
    feed(fixture, optics);
    fixture.prepare();
    camera.associate(fixture.estimate());
    result = fixture.commit();
  }
  return result;
}

void pin_references(testkit::Fixture& fixture) {
  Belief& belief = Memory(fixture.estimate()).belief();
  const Eigen::Index first = belief.mean().layout().size();
  const Eigen::Index count = belief.mean().size() - first;
  belief.propagate(Variable::of_entries(first, count), {MatX(count, 0)}, MatX::Zero(count, count));
}

Vec6 pose_error(testkit::Fixture& fixture) {
  return boxminus(fixture.estimate().navigation().pose, fixture.truth(fixture.frame().end).pose);
}

std::vector<Form> next_forms(testkit::Fixture& fixture, Measurement& camera) {
  fixture.next_frame();
  fixture.place();
  feed(fixture);
  fixture.prepare();
  camera.associate(fixture.estimate());
  std::vector<Form> forms;
  camera.linearize(fixture.estimate(), forms);
  return forms;
}

}  // namespace plait::vision_test
