#pragma once

#include <cmath>
#include <limits>

#include "plait/installation.hpp"
#include "plait/testkit/checks.hpp"
#include "plait/testkit/random.hpp"

namespace plait::testkit {

inline Node& add_plugin(Fixture& fixture, const std::string& plugin, const std::string& name,
                        const Settings& settings = {}) {
  return fixture.add(std::unique_ptr<Node>(load_plugin(plugin).create()), name, settings);
}

/// The inside of a painted box, as the sensors of a Fixture see it.
struct Room {
  Vec3 low{-4.1, -3.2, -2.3};
  Vec3 high{6.2, 4.1, 2.7};
  double range_noise = 0;

  static double paint(const Vec3& at) {
    return std::sin(at.x() + 0.7 * at.y()) + std::sin(at.y() - 0.6 * at.z()) + std::sin(at.z() + 0.8 * at.x());
  }

  double range(const Vec3& from, const Vec3& direction) const {
    double nearest = std::numeric_limits<double>::infinity();
    for (int k = 0; k < 3; ++k)
      nearest = std::min(nearest, ((direction[k] > 0 ? high : low)[k] - from[k]) / direction[k]);
    return nearest;
  }

  void scan(Fixture& fixture, int count = 8000) const {
    const Frame& frame = fixture.frame();
    Random random(static_cast<std::uint64_t>(frame.end));
    Scan scan{frame.begin + 1, {}};
    for (int i = 0; i < count; ++i) {
      const Stamp offset = (frame.end - scan.stamp) * i / count;
      const Pose pose = fixture.true_pose("lidar", scan.stamp + offset);
      const Vec3 beam = random.vec3().normalized();
      const double distance = range(pose.p, pose.R * beam) + range_noise * random.normal();
      // Returns near an edge are left out: they lie on no one plane.
      const Vec3 hit = pose * (distance * beam);
      const bool near_edge = ((hit - low).cwiseMin(high - hit).array() < 1).count() > 1;
      if (distance < 15 && !near_edge)
        scan.points.push_back({(distance * beam).cast<float>(), static_cast<float>(100 + 25 * paint(2 * hit)),
                               static_cast<std::int32_t>(offset)});
    }
    fixture.feed("lidar", std::move(scan));
  }

  void photograph(Fixture& fixture, double gain = 1) const {
    const Camera& camera = fixture.sensor("camera").camera.value();
    Image image{fixture.frame().end, camera.width(), camera.height(), {}, {}};
    const Pose pose = fixture.true_pose("camera", image.stamp);
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x) {
        const Vec3 ray = pose.R * camera.unproject({x, y});
        const double tone = paint(17 * (pose.p + range(pose.p, ray) * ray));
        image.grey.push_back(static_cast<std::uint8_t>(std::lround(gain * (120 + 35 * tone))));
      }
    }
    fixture.feed("camera", std::move(image));
  }
};

}  // namespace plait::testkit
