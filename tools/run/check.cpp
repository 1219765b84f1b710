#include "tools/run/check.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <system_error>
#include <utility>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/odometry.hpp"
#include "plait/rig_file.hpp"

namespace plait::run {
namespace {

constexpr std::string_view kPlainRig = R"(sensors:
  imu: {type: imu}
  lidar: {type: lidar, T_imu_sensor: [1,0,0,0, 0,1,0,0, 0,0,1,0]}
  camera: {type: camera, T_imu_sensor: [1,0,0,0, 0,1,0,0, 0,0,1,0], resolution: [640, 480], intrinsics: [500, 500, 320, 240]}
)";

/// One sensor of each type that the nodes claim, named after its type.
Rig rig_for(const Outline& outline) {
  Rig rig = read_rig(Yaml::parse(kPlainRig, "the supposed rig"));
  for (const Outline::Entry& node : outline.nodes) {
    Sensor sensor;
    sensor.name = sensor.type = DeclaredNode(load_plugin(node.plugin), node.name).declaration.sensor_claim().type;
    if (!sensor.type.empty() && rig.find(sensor.name) == nullptr) rig.add(sensor);
  }
  return rig;
}

/// Takes the files that nodes write when they start, and removes them.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "plait-check-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void start_nodes(Graph graph) {
  const TemporaryFolder folder;
  const Odometry odometry(std::move(graph), folder.path(), nullptr);
}

Outline check_without_rig(const Pipeline& pipeline) {
  Outline outline = pipeline.outline();
  std::optional<Graph> graph;
  try {
    graph = pipeline.build(rig_for(outline));
  } catch (const InputError&) {
    outline.notes.emplace_back(
        "The pipeline names particular sensors, so its nodes were not started; give --rig to check that they start.");
    return outline;
  }
  try {
    start_nodes(std::move(*graph));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}\nThis check assumed one sensor of each type; give --rig to check with your own.",
                                 error.what()));
  }
  return outline;
}

}  // namespace

Outline check(const Request& request) {
  const Pipeline pipeline = load_pipeline(request);
  if (request.rig.empty()) return check_without_rig(pipeline);
  const Rig rig = load_rig(request.rig);
  start_nodes(pipeline.build(rig));
  return pipeline.outline(&rig);
}

}  // namespace plait::run
