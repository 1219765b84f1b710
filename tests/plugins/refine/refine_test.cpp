#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iostream>

#include "plait/backend.hpp"
#include "plait/statistics.hpp"
#include "plait/support/cells/cell_table.hpp"
#include "plait/testkit/scratch.hpp"
#include "plait/testkit/trial.hpp"

namespace plait::testkit {
namespace {

Scenario without_camera(const std::string& scene) {
  Scenario scenario = scenario_of(scene);
  scenario.cameras.clear();
  return scenario;
}

/// A LiDAR whose beams all read 0.1° too low, and whose encoder is 0.1° off centre.
void misaim(Message& message) {
  auto* const scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
  if (scan == nullptr) return;
  Scan copy = **scan;
  for (LidarPoint& point : copy.points) {
    const Eigen::Vector3f round = Eigen::Vector3f::UnitZ().cross(point.position);
    point.position += 0.0017F * point.position.cross(round.normalized()) + 0.0017F * round.normalized().y() * round;
  }
  *scan = std::make_shared<const Scan>(std::move(copy));
}

/// The run without the refinement, and with it.
std::array<Trial, 2> both(const Simulation& simulation, const std::string& setting = "refine.points=800",
                          void (*spoil)(Message&) = nullptr) {
  std::vector<Message> messages = record(simulation);
  if (spoil != nullptr) std::ranges::for_each(messages, spoil);
  std::array trials{run_trial(Pipeline::load("default"), simulation, messages),
                    run_trial(Pipeline::load("default").with("refine").set(setting), simulation, messages)};
  std::cout << describe(trials[0]) << "\n" << describe(trials[1]) << "\n";
  EXPECT_EQ(trials[0].odometry_error, trials[1].odometry_error);
  return trials;
}

TEST(Refine, HalvesAFlawedRigsErrorInOnePieceOrInStretches) {
  Scenario scenario = without_camera("town");
  scenario.duration = 15;
  const Simulation simulation(scenario.with_flaws());
  for (const char* setting : {"refine.stretch=2000", "refine.stretch=70"}) {
    const auto [plain, refined] = both(simulation, setting, misaim);
    EXPECT_LT(refined.error, plain.error / 2) << setting;
    EXPECT_NEAR(refined.outcome.rig.find("lidar")->time_offset, scenario.lidars[0].time_offset, 1e-3);
  }
}

TEST(Refine, KeepsWhatTheCameraKnewOfACorridor) {
  const auto [plain, refined] = both(Simulation(scenario_of("corridor")));
  EXPECT_LT(refined.error, plain.error + 0.002);
}

TEST(Refine, FollowsTheBuildingInALift) { EXPECT_LT(both(Simulation(without_camera("lift")))[1].error, 0.05); }

TEST(Refine, FollowsAClockThatSlews) {
  Scenario scenario = without_camera("room");
  scenario.sway = 2;
  scenario.duration = 12;
  scenario.lidars[0].clock_drift = 8e-3;
  const auto [plain, refined] = both(Simulation(scenario));
  EXPECT_LT(refined.error, plain.error + 0.001);
}

TEST(Refine, NeedsNoImu) {
  Scenario scenario = without_camera("room");
  scenario.has_imu = false;
  scenario.duration = 10;
  const auto [plain, refined] = both(Simulation(scenario));
  EXPECT_LT(refined.error, plain.error);
}

TEST(Refine, KeepsSegmentsApartThatNoLoopTies) {
  Scenario scenario = without_camera("room");
  scenario.duration = 14;
  scenario.imu.outages = scenario.lidars[0].outages = {{6, 9}};
  const Simulation simulation(scenario);
  const Trial trial = run_trial(Pipeline::load("lio").with("refine"), simulation);
  ASSERT_EQ(trial.frames.back().segment, 1);
  const auto refined = [&](const FrameResult& frame) {
    return trial.outcome.correction.apply(frame.stamp, frame.navigation.pose);
  };
  for (const int segment : {0, 1}) {
    std::vector<FrameResult> frames = trial.frames;
    std::erase_if(frames, [&](const FrameResult& frame) { return frame.segment != segment; });
    EXPECT_LT((refined(frames.front()).p - frames.front().navigation.pose.p).norm(), 1e-6);
    EXPECT_NEAR((refined(frames.back()).p - refined(frames.front()).p).norm(),
                (simulation.truth(frames.back().stamp).pose.p - simulation.truth(frames.front().stamp).pose.p).norm(),
                0.005);
  }
}

/// Places the run in a map that is 1% larger than the LiDAR finds it.
class Placer final : public Backend {
 public:
  static Vec3 place(const Vec3& position) { return 1.01 * position + Vec3(100, -50, 3); }

  Job collect(const Estimate& posterior) override {
    const Vec3& position = posterior.navigation().pose.p;
    correction_.anchors.push_back({posterior.frame().end, {Mat3::Identity(), place(position) - position}});
    return {};
  }
  void finish(const State& /*last*/) override { correction_.placed = true; }
  std::optional<Correction> correction() override { return correction_; }

 private:
  Correction correction_;
};

/// Runs a graph into a folder, and returns its frames and `correction`.
std::vector<FrameResult> run_into(const std::filesystem::path& folder, Graph graph, const Simulation& simulation,
                                  Correction& correction) {
  std::vector<FrameResult> frames;
  Odometry odometry(std::move(graph), folder,
                    [&](const FrameResult& frame, const Estimate& /*posterior*/) { frames.push_back(frame); });
  Playback playback(simulation);
  while (std::optional<Message> message = playback.next()) odometry.push(std::move(*message));
  correction = odometry.finish().correction;
  return frames;
}

TEST(Refine, StaysInAStoredMapsFrame) {
  const Simulation simulation(without_camera("room"));
  Graph graph = Pipeline::load("lio").with("refine").build(simulation.rig());
  graph.nodes.push_back(std::make_unique<Placer>());
  Correction correction;
  for (const FrameResult& frame : run_into({}, std::move(graph), simulation, correction)) {
    const Pose& odometry = frame.navigation.pose;
    ASSERT_LT((correction.apply(frame.stamp, odometry).p - Placer::place(odometry.p)).norm(), 0.015);
  }
  EXPECT_EQ(correction.notes.size(), 1U);
}

template <class Value>
Value read_at(const std::string& bytes, std::size_t offset) {
  Value value;
  std::memcpy(&value, &bytes.at(offset), sizeof(value));
  return value;
}

/// The points of a LAS file, checked against its header.
std::vector<Vec3> las_points(const std::string& bytes) {
  const std::size_t begin = read_at<std::uint32_t>(bytes, 96);
  const std::size_t size = read_at<std::uint16_t>(bytes, 105);
  std::vector<Vec3> points(read_at<std::uint64_t>(bytes, 247));
  EXPECT_EQ(bytes.size(), begin + size * points.size());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i][axis] =
          read_at<double>(bytes, 155 + 8 * axis) +
          read_at<double>(bytes, 131 + 8 * axis) * read_at<std::int32_t>(bytes, begin + i * size + 4 * axis);
    }
    const auto [least, most] = std::ranges::minmax(points, {}, [&](const Vec3& point) { return point[axis]; });
    EXPECT_EQ(read_at<double>(bytes, 179 + 16 * axis), most[axis]);
    EXPECT_EQ(read_at<double>(bytes, 187 + 16 * axis), least[axis]);
  }
  return points;
}

/// The median, over cubes of half a metre, of the points' RMS distance from their plane.
double thickness_of(const std::vector<Vec3>& points) {
  CellIndex index;
  std::vector<Eigen::Matrix4d> cubes;
  for (const Vec3& point : points) {
    const std::size_t cube = index.insert(cell_of(2 * point));
    cubes.resize(index.size(), Eigen::Matrix4d::Zero());
    const Eigen::Vector4d row = point.homogeneous();
    cubes[cube] += row * row.transpose();
  }
  std::vector<double> thicknesses;
  for (const Eigen::Matrix4d& cube : cubes) {
    const Eigen::Matrix4d mean = cube / cube(3, 3);
    const Eigen::Matrix4d spread = mean - mean.col(3) * mean.row(3);
    if (cube(3, 3) > 30) thicknesses.push_back(std::sqrt(std::abs(spectrum_of(spread.topLeftCorner(3, 3)).values[0])));
  }
  return median(thicknesses);
}

TEST(Refine, MakesTheMapThinner) {
  Scenario scenario = without_camera("room");
  scenario.duration = 8;
  scenario.sway = 2;
  scenario.lidars[0].range_noise = 0.002;
  scenario.lidars[0].mounting_error.head<3>() << kDegree, -kDegree, kDegree;
  scenario.lidars[0].time_offset = 0.004;
  const Simulation simulation(scenario);
  const auto thickness = [&](Pipeline pipeline) {
    // This odometry does not calibrate, so the map is thin only if its returns are placed anew.
    pipeline.set("lidar_mounting.enabled=false").set("lidar_offset.enabled=false").set("imu_scale.enabled=false");
    const Scratch folder;
    Correction correction;
    run_into(folder.path(), pipeline.build(simulation.rig()), simulation, correction);
    return thickness_of(las_points(read_file(folder / "map.las")));
  };
  const double refined = thickness(Pipeline::load("lio").with("las").with("refine"));
  EXPECT_LT(refined, 0.002);
  EXPECT_LT(refined, thickness(Pipeline::load("lio").with("las")) / 2);
}

TEST(Las, LiesInUtmIfThereIsGnss) {
  Scenario scenario = without_camera("room");
  scenario.gnss.emplace().noise = 0.02;
  // On the central meridian of zone 56, 11.05 m south of the equator. There the grid is the ground's, to 0.04%.
  scenario.gnss->origin = {-1e-4, 153, 100};
  scenario.gnss->heading = -1.5;
  const Simulation simulation(scenario);
  const auto run = [&](const Pipeline& pipeline, Correction& correction, std::vector<FrameResult>& frames) {
    const Scratch folder;
    frames = run_into(folder.path(), pipeline.build(simulation.rig()), simulation, correction);
    return read_file(folder / "map.las");
  };
  Correction correction;
  std::vector<FrameResult> frames;
  const std::string on_earth = run(Pipeline::load("lio").with("las"), correction, frames);
  const std::string local = run(Pipeline::load("lio").with("map").set("cloud.format=las"), correction, frames);
  EXPECT_NE(on_earth.find(R"(AUTHORITY["EPSG","32756"]])"), std::string::npos);
  EXPECT_EQ(read_at<std::uint32_t>(local, 100), 0U) << "it names no coordinate system";
  EXPECT_EQ(frames.back().notes.size(), 1U);

  const Pose T_world_map = simulation.truth(frames.front().stamp).pose * frames.front().navigation.pose.inverse();
  const Pose T_utm_world{from_angles(0, 0, scenario.gnss->heading), {5e5, 1e7 - 11.05, 100}};
  const auto mean_of = [](const std::vector<Vec3>& points) {
    Vec3 mean = Vec3::Zero();
    for (const Vec3& point : points) mean += point / static_cast<double>(points.size());
    return mean;
  };
  EXPECT_LT((T_utm_world * (T_world_map * mean_of(las_points(local))) - mean_of(las_points(on_earth))).norm(), 0.1);
}

}  // namespace
}  // namespace plait::testkit
