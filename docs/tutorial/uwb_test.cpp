// Checks the plugin's Jacobians. Then writes uwb.bag, runs `plait run` on it, and compares the result with the truth.
#include <cmath>
#include <iostream>
#include <sstream>

#include "plait/installation.hpp"
#include "plait/output.hpp"
#include "plait/testkit/checks.hpp"
#include "plait/testkit/random.hpp"
#include "plait/testkit/scratch.hpp"
#include "tiny_bag.hpp"

using namespace plait;
using namespace plait::testkit;

namespace {

const std::vector<double> kAnchors{-4, -4, -1, 6, -4, 3, 6, 5, -1, -4, 5, 3, 1, 0, 4};
const Vec3 kTag(0.1, 0, 0.3);

/// Rests at the origin, and then wanders between the anchors.
Pose wander(double t) {
  const double share = 1 / (1 + std::exp(4 * (4 - t)));
  return {from_angles(0.1 * share * std::sin(2 * t), 0, share * std::sin(0.7 * t)),
          share * Vec3(2 * std::sin(0.8 * t), 2 * std::cos(0.5 * t), 0.3 * std::sin(t))};
}

double distance(std::size_t anchor, double t) { return (wander(t) * kTag - Vec3(&kAnchors[3 * anchor])).norm(); }

Problems check_jacobians() {
  Rig rig = small_rig();
  Sensor tag;
  tag.name = tag.type = "uwb";
  tag.T_imu_sensor.p = kTag;
  rig.add(tag);
  Fixture fixture(rig, wander);
  Node& node = fixture.add(std::unique_ptr<Node>(load_plugin("uwb").create()), "ranges",
                           {.parameters = {{"anchors", kAnchors}}});
  fixture.next_frame();
  fixture.feed("uwb",
               Record{stamp_at(0.05), "", {{"ranges[0].anchor", 1.0}, {"ranges[0].distance", distance(1, 0.05)}}});
  return check_forms(fixture.estimate(), static_cast<Measurement&>(node));
}

/// Twenty seconds, whose ranges are 0.2 m too long and noisy, with a reflection in one of every 23.
std::string make_bag() {
  const auto part = [](const std::string& type, const std::string& fields) {
    return std::string(80, '=') + "\nMSG: " + type + "\n" + fields;
  };
  const std::string header = part("std_msgs/Header", "uint32 seq\ntime stamp\nstring frame_id\n");
  const std::string xyz = "float64 x\nfloat64 y\nfloat64 z\n";
  TinyBag bag;
  const auto imu = bag.add_topic("/imu", "sensor_msgs/Imu",
                                 "Header header\ngeometry_msgs/Quaternion orientation\n"
                                 "float64[9] orientation_covariance\ngeometry_msgs/Vector3 angular_velocity\n"
                                 "float64[9] angular_velocity_covariance\ngeometry_msgs/Vector3 linear_acceleration\n"
                                 "float64[9] linear_acceleration_covariance\n" +
                                     header + part("geometry_msgs/Quaternion", xyz + "float64 w\n") +
                                     part("geometry_msgs/Vector3", xyz));
  const auto uwb = bag.add_topic(
      "/uwb", "uwb_msgs/Ranges",
      "Header header\nuwb_msgs/Range[] ranges\n" + header + part("uwb_msgs/Range", "uint8 anchor\nfloat32 distance\n"));

  Random random;
  const auto zeros = [](std::size_t doubles) { return std::string(8 * doubles, '\0'); };
  const auto noisy = [&](const Vec3& value, double sigma) {
    const Vec3 v = value + sigma * random.vec3();
    return TinyBag::raw(v.x()) + TinyBag::raw(v.y()) + TinyBag::raw(v.z()) + zeros(9);
  };
  for (int tick = 0, count = 0; tick < 2000; ++tick) {
    const double t = tick / 100.0;
    const ImuSample sample = imu_at(wander, t);
    bag.write(imu, stamp_at(t), zeros(4 + 9) + noisy(sample.angular_rate, 0.003) + noisy(sample.specific_force, 0.03));
    if (tick % 10 != 0) continue;
    std::string ranges = TinyBag::u32(kAnchors.size() / 3);
    for (std::uint8_t anchor = 0; anchor < static_cast<std::uint8_t>(kAnchors.size() / 3); ++anchor) {
      const double error = 0.2 + 0.05 * random.normal() + (++count % 23 == 0 ? 3 : 0);
      ranges += TinyBag::raw(anchor) + TinyBag::raw(static_cast<float>(distance(anchor, t) + error));
    }
    bag.write(uwb, stamp_at(t), ranges);
  }
  return bag.bytes();
}

double position_rmse(const std::string& trajectory) {
  std::istringstream lines(trajectory);
  double squares = 0;
  int rows = 0;
  for (std::string line; std::getline(lines, line);) {
    double time = 0;
    Vec3 p;
    if (!(std::istringstream(line) >> time >> p.x() >> p.y() >> p.z())) continue;
    squares += (p - wander(time - to_seconds(kEpoch)).p).squaredNorm();
    ++rows;
  }
  return std::sqrt(squares / rows);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const Problems problems = check_jacobians();
  for (const std::string& problem : problems) std::cout << problem << '\n';

  const std::string folder = arguments[1];
  write_file("uwb.bag", make_bag());
  const CommandResult run = run_plait({"run", "uwb.bag", "--rig", folder + "/rig.yaml", "--pipeline",
                                       folder + "/pipeline.yaml", "--out", "run", "--force"});
  std::cout << run.output;
  if (run.status != 0) return 1;
  const double error = position_rmse(read_file("run/trajectory.tum"));
  std::cout << "Position error: " << error << " m\n";
  return problems.empty() && error < 0.08 ? 0 : 1;
}
