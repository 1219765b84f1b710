// --atlas, --within and `plait merge`, as a user runs them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "plait/installation.hpp"
#include "plait/testkit/scratch.hpp"
#include "plait/yaml.hpp"
#include "plugins/backends/atlas_format/file.hpp"

namespace plait {
namespace {

using testing::HasSubstr;
using Row = std::vector<std::string>;

const std::string kStoredRoom = "tests/plugins/atlas/version1.atlas";

class Within : public testing::Test {
 protected:
  /// Runs the scene with these keys into the scratch folder `out`.
  int run(const std::string& scene, const std::string& out, std::vector<std::string> arguments) {
    const std::string file = scratch.write(out + ".sim.yaml", "{" + scene + "}");
    arguments.insert(arguments.begin(), {"run", file, "--out", scratch / out, "--force", "--no-rig-check"});
    return plait(arguments);
  }

  int plait(const std::vector<std::string>& arguments) {
    const testkit::CommandResult result = testkit::run_plait(arguments);
    said = result.output;
    return result.status;
  }

  std::vector<Row> table(const std::string& file, char separator) const {
    std::vector<Row> rows;
    std::istringstream lines(testkit::read_file(scratch / file));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream cells(line);
      rows.emplace_back();
      for (std::string cell; std::getline(cells, cell, separator);) rows.back().push_back(cell);
    }
    return rows;
  }

  static Pose pose_in(const Row& row, std::size_t first) {
    const auto at = [&](std::size_t i) { return std::stod(row.at(first + i)); };
    return {Eigen::Quaterniond(at(6), at(3), at(4), at(5)).toRotationMatrix(), {at(0), at(1), at(2)}};
  }

  /// The largest distance between a trajectory and another, moved by `shift`, at the stamps that they share.
  double gap(const std::string& file, const std::string& other, const Vec3& shift = Vec3::Zero()) const {
    std::map<long, Vec3> positions;
    const auto tick = [](const Row& row) { return std::lround(10 * std::stod(row[0])); };
    for (const Row& row : table(other, ' ')) positions[tick(row)] = pose_in(row, 1).p + shift;
    std::vector<double> gaps;
    for (const Row& row : table(file, ' ')) {
      if (positions.contains(tick(row))) gaps.push_back((pose_in(row, 1).p - positions[tick(row)]).norm());
    }
    return gaps.size() < 20 ? 1e9 : std::ranges::max(gaps);
  }

  static std::string room(const std::string& lidar = "", const std::string& more = "") {
    return fmt::format("scene: room, cameras: [], lidars: [{{points: 3200, {}}}], {}", lidar, more);
  }

  testkit::Scratch scratch;
  std::string said;
};

TEST_F(Within, PlacesALaterRunAndLeavesItsOdometryAndTheAtlasAlone) {
  ASSERT_EQ(run(room(), "first", {"--atlas"}), 0) << said;
  const std::string atlas = scratch / "first/atlas";
  const std::string bytes = testkit::read_file(atlas);
  const std::string later = room("pattern: dome");
  ASSERT_EQ(run(later, "plain", {"--start", "9"}), 0) << said;
  ASSERT_EQ(run(later, "alone", {"--start", "9", "--within", atlas, "--threads", "1"}), 0) << said;
  ASSERT_EQ(run(later, "later", {"--start", "9", "--within", atlas, "--threads", "2"}), 0) << said;
  EXPECT_LT(gap("later/trajectory.tum", "first/trajectory.tum"), 0.03);
  EXPECT_EQ(table("later/odometry.tum", ' '), table("plain/odometry.tum", ' '));
  EXPECT_EQ(table("later/trajectory.tum", ' '), table("alone/trajectory.tum", ' '));

  const std::vector<Row> frames = table("later/frames.csv", ',');
  EXPECT_EQ(frames[0][6], "placed");
  EXPECT_EQ(frames[1][6], "0");
  EXPECT_EQ(frames[30][6], "1");
  const Pose placed = pose_in(frames.back(), 7) * pose_in(table("later/odometry.tum", ' ').back(), 1);
  EXPECT_LT((placed.p - pose_in(table("first/trajectory.tum", ' ').back(), 1).p).norm(), 0.03);
  EXPECT_NE(table("plain/frames.csv", ',')[0][6], "placed");

  EXPECT_EQ(run(later, "first", {"--within", atlas}), 2);
  EXPECT_THAT(said, HasSubstr("which --force would replace"));
  EXPECT_EQ(testkit::read_file(atlas), bytes);
}

TEST_F(Within, WorksOnEveryShippedPipelineInAVersion1Atlas) {
  ASSERT_EQ(run(room("", "duration: 7"), "first", {}), 0) << said;
  for (const std::string& pipeline : config_names("pipelines")) {
    ASSERT_EQ(
        run("scene: room, duration: 7", "later", {"--start", "4", "--pipeline", pipeline, "--within", kStoredRoom}), 0)
        << pipeline << said;
    EXPECT_LT(gap("later/trajectory.tum", "first/trajectory.tum"), 0.06) << pipeline;
  }
}

TEST_F(Within, PlacesEachSegmentByItself) {
  ASSERT_EQ(run(room(), "first", {"--atlas"}), 0) << said;
  EXPECT_EQ(run(room("outages: [5, 12]", "imu: {outages: [5, 12]}"), "later", {"--within", scratch / "first/atlas"}),
            3);
  EXPECT_GT(gap("later/odometry.tum", "first/trajectory.tum"), 2);
  EXPECT_LT(gap("later/trajectory.tum", "first/trajectory.tum"), 0.05) << said;
  std::string placing;
  for (const Row& row : table("later/frames.csv", ',')) {
    if (!placing.ends_with(row[2] + row[6] + ' ')) placing += row[2] + row[6] + ' ';
  }
  EXPECT_EQ(placing, "segmentplaced 00 01 10 11 ");
}

TEST_F(Within, ExitsWith3InAnotherSite) {
  EXPECT_EQ(run("scene: lift, cameras: [], duration: 4", "lost", {"--within", kStoredRoom}), 3);
  EXPECT_THAT(said, HasSubstr("never placed in"));
  for (const Row& row : table("lost/frames.csv", ',')) EXPECT_NE(row[6], "1");
}

TEST_F(Within, TakesAnInitialPoseAmongAisles) {
  const std::string warehouse = "scene: warehouse, cameras: [], lidars: [{points: 3200}], duration: ";
  ASSERT_EQ(run(warehouse + "20", "first", {"--atlas"}), 0) << said;
  const std::string atlas = scratch / "first/atlas";
  EXPECT_EQ(run(warehouse + "3", "later", {"--within", atlas}), 3);
  EXPECT_THAT(said, HasSubstr("more than one place"));
  EXPECT_EQ(run(warehouse + "3", "later", {"--within", atlas, "--initial-pose", "-0.4, 0.5, 0, 15"}), 0) << said;
  EXPECT_LT(gap("later/trajectory.tum", "first/trajectory.tum"), 0.03);
}

TEST_F(Within, TakesASurveysCloudFarFromItsOrigin) {
  ASSERT_EQ(run(room("", "duration: 12"), "first", {"--atlas"}), 0) << said;
  const Vec3 shift(465'000, 5'250'000, 400);
  std::string lines;
  std::size_t count = 0;
  const std::vector<atlas::Visit> visits = atlas::Reader(scratch / "first/atlas").visits();
  for (const atlas::View& view : visits.at(0).views) {
    for (const Eigen::Vector3f& point : view.points.unpack()) {
      const Vec3 far = view.T_map_view * point.cast<double>() + shift;
      lines += fmt::format("{:.3f} {:.3f} {:.3f}\r\n", far.x(), far.y(), far.z());
      ++count;
    }
  }
  const std::string ply = fmt::format(
      "ply\r\nformat ascii 1.0\r\nelement vertex {}\r\nproperty double x\r\n"
      "property double y\r\nproperty double z\r\nend_header\r\n",
      count);
  const std::string pcd = fmt::format(
      "VERSION 0.7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {0}\n"
      "HEIGHT 1\nPOINTS {0}\nDATA ascii\nnan nan nan\n",
      count + 1);
  for (const std::string file :
       {scratch.write("hall: 1 #2.PLY", ply + lines), scratch.write("hall.pcd", pcd + lines)}) {
    ASSERT_EQ(run(room("", "duration: 9"), "later", {"--start", "6", "--within", file}), 0) << said;
    EXPECT_LT(gap("later/trajectory.tum", "first/trajectory.tum", shift), 0.03) << file;
  }
  for (const std::string file :
       {scratch.write("cut.ply", ply), scratch.write("cut.pcd", pcd), scratch.write("empty.pcd", "")}) {
    EXPECT_EQ(run(room(), "later", {"--within", file}), 2);
    EXPECT_THAT(said, HasSubstr(file));
  }
}

TEST_F(Within, RefusesBadUsage) {
  const std::vector<std::pair<Row, std::string>> faults{
      {{"--within", kStoredRoom, "--with", "loops"}, "a pipeline has one corrector"},
      {{"--set", "other.plugin=progressive_correction"}, "a pipeline has one corrector"},
      {{"--with", "within"}, "name a map with --within"},
      {{"--initial-pose", "0,0,0,0"}, "name that with --within"},
      {{"--within", kStoredRoom, "--initial-pose", "1,2,3"}, "must be x, y, z and"},
      {{"--within", kStoredRoom, "--initial-pose", "1,2,3,north"}, "north"},
      {{"--within", "survey.LAS"}, "export it as PLY or PCD"},
      {{"--within", "README.md"}, "is not an atlas"}};
  for (const auto& [arguments, message] : faults) {
    EXPECT_EQ(run(room(), "refused", arguments), 2) << message;
    EXPECT_THAT(said, HasSubstr(message));
  }
}

TEST_F(Within, MergesVisitsInAnyOrderAndNamesThoseThatDoNotOverlap) {
  const std::string town =
      "scene: town, length: 480, cameras: [], lidars: [{points: 3200, max_range: 25}], duration: 36";
  ASSERT_EQ(run(town, "a", {"--atlas", "--duration", "12"}), 0) << said;
  ASSERT_EQ(run(town, "b", {"--atlas", "--start", "8", "--duration", "23"}), 0) << said;
  ASSERT_EQ(run(town, "c", {"--atlas", "--start", "27"}), 0) << said;
  const auto atlas = [&](const std::string& name) { return (scratch / name / "atlas").string(); };

  EXPECT_EQ(plait({"merge", atlas("a"), atlas("c"), "--out", scratch / "all"}), 2);
  EXPECT_THAT(said, HasSubstr(atlas("c") + " does not overlap " + atlas("a")));
  EXPECT_FALSE(std::filesystem::exists(scratch / "all"));

  ASSERT_EQ(plait({"merge", atlas("a"), atlas("c"), atlas("b"), "--out", scratch / "all"}), 0) << said;
  for (const auto& [number, name] : {std::pair("1", "a"), {"2", "c"}, {"3", "b"}}) {
    const std::string merged = fmt::format("all/trajectory-{}.tum", number);
    EXPECT_EQ(table(merged, ' ').size(), table(fmt::format("{}/trajectory.tum", name), ' ').size());
  }
  EXPECT_LT(gap("all/trajectory-1.tum", "a/trajectory.tum"), 0.3) << "the first keeps its frame";
  EXPECT_LT(gap("all/trajectory-1.tum", "all/trajectory-3.tum"), 0.05);
  EXPECT_LT(gap("all/trajectory-2.tum", "all/trajectory-3.tum"), 0.05);
  for (const std::string& map : {atlas("all"), (scratch / "all/map.ply").string()}) {
    ASSERT_EQ(run(town, "later", {"--start", "30", "--within", map}), 0) << said;
    EXPECT_LT(gap("later/trajectory.tum", "all/trajectory-2.tum"), 0.08) << map;
  }
}

using LookAlikes = Within;

TEST_F(LookAlikes, CloseNoLoopBetweenStoreysOrAisles) {
  const std::string stairwell = "scene: stairwell, length: 45, cameras: [], imu: {outages: [[18, 19.2]]}";
  for (const std::string& scene : {stairwell, stairwell + ", lidars: [{outages: [[18, 19.2]]}]",
                                   std::string("scene: warehouse, cameras: [], lidars: [{points: 4800}]")}) {
    run(scene, "run", {});
    EXPECT_EQ(Yaml::load(scratch / "run/summary.json").at("loops").integer(), 0) << scene;
  }
  EXPECT_THAT(testkit::read_file(scratch / "run/loops.csv"), HasSubstr("look_alike"));
}

TEST_F(LookAlikes, StillLetALoopTieANewSegmentWhereThePlaceIsUnique) {
  ASSERT_EQ(run(room("", "length: 32"), "first", {}), 0) << said;
  const std::string broken =
      "scene: room, length: 32, cameras: [], lidars: [{outages: [15, 18]}], imu: {outages: [15, 18]}";
  const auto views = [&] { return atlas::Reader(scratch / "later/atlas").visits().at(0).views.size(); };
  EXPECT_EQ(run(broken, "later", {"--atlas"}), 3);
  EXPECT_LT(gap("later/trajectory.tum", "first/trajectory.tum"), 0.05) << said;
  const std::size_t tied = views();
  EXPECT_EQ(run(broken, "later", {"--atlas", "--pipeline", "lio"}), 3);
  EXPECT_LT(views(), 0.7 * tied) << "with no loop, the atlas keeps one segment";
  EXPECT_THAT(said, HasSubstr("The atlas leaves out"));
}

}  // namespace
}  // namespace plait
