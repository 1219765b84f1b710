#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdio>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/options.hpp"
#include "tools/live/dds/entry.hpp"
#include "tools/run/interrupt.hpp"

namespace plait::cli {
namespace {

/// The module is never unloaded.
decltype(&plait_serve_on_dds) load_dds() {
  const std::filesystem::path file = data_folder().parent_path().parent_path() / "lib/libplait_dds.so";
  if (!std::filesystem::exists(file)) {
    throw InputError(
        "this Plait was built without Cyclone DDS 0.10, which `plait live` needs. Install it (the package "
        "cyclonedds-dev, which is too old on Ubuntu 22.04) and run cmake and the build again, or use the ROS 2 "
        "package plait_ros");
  }
  void* const library = dlopen(file.c_str(), RTLD_NOW);
  void* const entry = library == nullptr ? nullptr : dlsym(library, "plait_serve_on_dds");
  if (entry == nullptr)
    throw InputError(fmt::format("`plait live` needs Cyclone DDS, and cannot load it: {}", dlerror()));
  return reinterpret_cast<decltype(&plait_serve_on_dds)>(entry);
}

int run_live(const std::vector<std::string>& arguments) {
  live::Options asked;
  Options options("live", "Joins a ROS 2 graph, and publishes the robot's pose, scan, path and map until Ctrl-C.");
  options.option("rig", "NAME|FILE", &asked.rig, "the sensors, unless topics, TF and CameraInfo describe them")
      .option("pipeline", "NAME|FILE", &asked.pipeline, "how to estimate (default: default)")
      .option("with", "NAME|FILE", &asked.overlays, "add an overlay (a part of a pipeline); may be repeated")
      .option("set", "NODE.KEY=VALUE", &asked.settings, "change one key of the pipeline; may be repeated")
      .option("within", "ATLAS|CLOUD", &asked.within, "find the robot in this stored map")
      .option("out", "DIR", &asked.out, "on stopping, save the trajectory, atlas and map in this new or empty folder")
      .option("threads", "N", &asked.threads, "how many threads estimate (default: one for each core)")
      .option("namespace", "NAME", &asked.ros_namespace, "look for sensors under this ROS namespace, and publish there")
      .option("map-frame", "NAME", &asked.map_frame,
              "the TF frame in which closed loops correct the pose (default: map)")
      .option("odom-frame", "NAME", &asked.odom_frame, "the TF frame in which the pose drifts smoothly (default: odom)")
      .option("base-frame", "NAME", &asked.base_frame, "the TF frame whose pose is published (default: base_link)")
      .flag("no-rig-check", &asked.skip_rig_check, "do not check the rig against the data")
      .flag("force", &asked.force, "replace the results of an earlier run in DIR");
  if (!options.parse(arguments)) return kDone;

  const auto tell = [](live::Host::Level level, const std::string& line) {
    std::fprintf(stderr, "%s%s\n", level == live::Host::kWarning ? "Warning: " : "", line.c_str());
  };
  const run::Interrupt interrupt;
  live::Result result;
  load_dds()(asked, {run::Interrupt::requested, tell}, result);
  fmt::print("{}", result.summary);
  return result.trusted ? kDone : kTrackingLost;
}

const Command kLiveCommand("live", "Run on a ROS 2 robot", run_live);

}  // namespace
}  // namespace plait::cli
