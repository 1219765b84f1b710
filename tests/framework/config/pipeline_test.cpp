// Pipelines, and the loading of their plugins.
#include "plait/pipeline.hpp"

#include "plait/installation.hpp"
#include "plait/testkit/fixture.hpp"
#include "plait/yaml.hpp"
#include "tests/doubles/doubles.hpp"

namespace plait::doubles {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Pipelines = HostTest;

const std::string kBase = R"(nodes:
  motion: {plugin: imu_motion}
  lidar: {plugin: probe, gain: 2, inputs: {store: shared}}
  shared: {plugin: store, width: 0.30000000000000004}
  own: {plugin: store, for_each: camera}
  camera: {plugin: camera_probe, for_each: camera, inputs: {store: own}}
  fusion: {plugin: information_sum, inputs: {measurements: [lidar, camera]}}
)";

Rig rig_with_cameras(int count) {
  Rig rig = testkit::small_rig();
  Sensor camera = *rig.find("camera");
  std::erase_if(rig.sensors, [](const Sensor& sensor) { return sensor.type == kCamera; });
  for (int i = 0; i < count; ++i) {
    camera.name = "cam" + std::to_string(i);
    rig.add(camera);
  }
  return rig;
}

Outline outline_of(const std::vector<std::string>& settings, int cameras = 1) {
  Pipeline pipeline = Pipeline::parse(kBase);
  for (const std::string& setting : settings) pipeline.set(setting);
  const Rig rig = rig_with_cameras(cameras);
  return pipeline.outline(&rig);
}

/// Each node as `name@sensor<input<input`.
std::vector<std::string> sketch(const Outline& outline) {
  std::vector<std::string> lines;
  for (const Outline::Entry& node : outline.nodes) {
    std::string& line = lines.emplace_back(node.name + (node.sensor.empty() ? "" : "@" + node.sensor));
    for (const Outline::Edge& edge : node.edges) line += "<" + edge.from;
  }
  return lines;
}

TEST_F(Pipelines, FitThemselvesToNoneOneOrSeveralCameras) {
  EXPECT_THAT(sketch(outline_of({}, 0)),
              ElementsAre("starter", "motion", "shared", "lidar@lidar<shared", "fusion<lidar"));
  EXPECT_THAT(sketch(outline_of({}, 1)), ElementsAre("starter", "motion", "shared", "lidar@lidar<shared", "own",
                                                     "camera@cam0<own", "fusion<lidar<camera"));
  EXPECT_THAT(
      sketch(outline_of({}, 2)),
      ElementsAre("starter", "motion", "shared", "lidar@lidar<shared", "own/cam0", "own/cam1",
                  "camera/cam0@cam0<own/cam0", "camera/cam1@cam1<own/cam1", "fusion<lidar<camera/cam0<camera/cam1"));
  EXPECT_THAT(sketch(outline_of({"any.plugin=any_probe", "any.for_each=camera"}, 2)), Contains("any/cam1@cam1"));
}

TEST_F(Pipelines, SetAllCopiesOrOne) {
  const std::string yaml = outline_of({"camera.gain=7", "camera/cam1.gain=8"}, 3).yaml;
  const Yaml nodes = Yaml::parse(yaml, "resolved").at("nodes");
  EXPECT_EQ(nodes.at("camera/cam0").at("gain").number(), 7);
  EXPECT_EQ(nodes.at("camera/cam1").at("gain").number(), 8);
  EXPECT_EQ(nodes.at("camera/cam2").at("gain").number(), 7);
  EXPECT_EQ(sketch(outline_of({"camera/cam0.enabled=false"}, 2)).back(), "fusion<lidar<camera/cam1");
  EXPECT_EQ(sketch(outline_of({"camera.sensor=cam1"}, 2)).back(), "fusion<lidar<camera/cam1");
}

TEST_F(Pipelines, DropADisabledNodeFromListsAndOptionalInputs) {
  EXPECT_EQ(sketch(outline_of({"camera.enabled=false"})).back(), "fusion<lidar");
  EXPECT_THAT(sketch(outline_of({"shared.inputs.next=own"}, 0)), Contains("shared"));
}

TEST_F(Pipelines, SayWhatTheyChoseAndWhatGoesUnused) {
  EXPECT_THAT(outline_of({"camera.for_each=", "camera.inputs.store=shared"}, 2).notes,
              ElementsAre(HasSubstr("uses `cam0`, the first camera"), HasSubstr("uses the sensor `cam1`")));
  EXPECT_THAT(outline_of({"fusion.inputs.measurements=[lidar]"}).notes,
              ElementsAre(HasSubstr("`camera` is not fused")));
}

TEST_F(Pipelines, BuildAGraphWithTheClaimedSensorsAndNoSource) {
  Pipeline pipeline = Pipeline::parse(kBase);
  pipeline.set("camera.enabled=no").set("source.plugin=room").set("frames.warm_up=2.5");
  const Graph graph = pipeline.build(rig_with_cameras(2));
  EXPECT_THAT(graph.sensors, ElementsAre(0, 1));
  EXPECT_EQ(graph.frames.warm_up, 2.5);
  EXPECT_EQ(graph.nodes.back()->identity().node, "fusion");
  EXPECT_EQ(graph.nodes.back()->identity().plugin, "information_sum");
  EXPECT_EQ(pipeline.open_source("anything")->identity().plugin, "room");
  EXPECT_THAT(pipeline.set("diary.plugin=diary").build(rig_with_cameras(2)).sensors, ElementsAre(0, 1, 2, 3));
}

TEST_F(Pipelines, ResolveToAFileThatResolvesToItself) {
  const Rig rig = rig_with_cameras(2);
  const std::string yaml = outline_of({"shared.ledger=a b#.txt", "shared.weights=[0.1, 1e-300]"}, 2).yaml;
  EXPECT_THAT(yaml,
              AllOf(HasSubstr("width: 0.30000000000000004"), HasSubstr("shelves: 3"), Not(HasSubstr("for_each"))));
  EXPECT_EQ(Pipeline::parse(yaml).outline(&rig).yaml, yaml);
}

TEST_F(Pipelines, MergeKeyByKeyUnderExtendsAndOverlays) {
  write("base/base.yaml", kBase + "  kept: {plugin: store, ledger: ledger.txt}\n");
  const std::string file = write("mine.yaml", "extends: base/base.yaml\nnodes: {shared: {shelves: 5}}");
  const std::string overlay = write("extra.yaml", R"(nodes:
  extra: {plugin: any_probe, sensor: imu}
  fusion: {inputs: {measurements+: extra, ungated: [camera]}})");
  const Rig rig = rig_with_cameras(1);
  const Outline outline = Pipeline::load(file).with(overlay).outline(&rig);
  EXPECT_EQ(sketch(outline), sketch(Pipeline::parse(outline.yaml).outline(&rig)));
  EXPECT_THAT(sketch(outline), Contains("fusion<lidar<camera<extra<camera"));
  const Yaml nodes = Yaml::parse(outline.yaml, "resolved").at("nodes");
  EXPECT_EQ(nodes.at("shared").at("shelves").integer(), 5);
  EXPECT_EQ(nodes.at("shared").at("width").number(), 0.30000000000000004);
  EXPECT_EQ(nodes.at("kept").at("ledger").text(), scratch / "base/ledger.txt");
}

TEST_F(Pipelines, KeepInputsAndDropParametersWhenThePluginChanges) {
  const Outline changed = outline_of({"lidar.plugin=camera_probe"});
  EXPECT_THAT(sketch(changed), Contains("lidar@cam0<shared"));
  EXPECT_THAT(changed.yaml, Not(HasSubstr("gain: 2")));
  EXPECT_THAT(outline_of({"lidar.plugin=probe"}).yaml, HasSubstr("gain: 2"));
}

TEST_F(Pipelines, MayHaveSeveralMotionModelsAndNoStarter) {
  EXPECT_THAT(sketch(outline_of({"spare.plugin=smooth_motion", "starter.enabled=false"}, 0)),
              ElementsAre("motion", "shared", "lidar@lidar<shared", "fusion<lidar", "spare"));
}

/// What a stored node called `fusion` resolves to.
Yaml migrated(const std::string& keys) {
  const std::string stored = "nodes: {motion: {plugin: imu_motion}, fusion: {" + keys + "}}";
  return Yaml::parse(Pipeline::parse(stored).outline().yaml, "resolved").at("nodes").at("fusion");
}

TEST_F(Pipelines, DropARetiredParameterThatWasNotInUse) {
  for (const std::string plugin : {"information_sum", "sequential_esikf", "noise_floor"}) {
    const Yaml node = migrated("sigma_min: 0, max_iterations: 7, plugin: " + plugin);
    EXPECT_EQ(node.at("plugin").text(), plugin);
    EXPECT_EQ(node.at("max_iterations").integer(), 7);
    EXPECT_EQ(node.find("sigma_min"), nullptr);
  }
  const std::string tracker = "nodes: {camera: {reference_rotation_sigma: 0.1, reference_position_sigma: 0.1}}";
  EXPECT_THAT(Pipeline::load("default").with(write("old.yaml", tracker)).outline().yaml,
              Not(HasSubstr("reference_rotation_sigma")));
}

TEST_F(Pipelines, TurnAPolicyThatUsedTheRetiredGateIntoSaifWithThatPolicysSettings) {
  for (const std::string plugin : {"information_sum", "sequential_esikf", "noise_floor"}) {
    const Yaml node = migrated("sigma_min: 3, settled_steps: 4, plugin: " + plugin);
    EXPECT_EQ(node.at("plugin").text(), "saif");
    EXPECT_EQ(node.at("sigma_min").number(), 3);
    EXPECT_EQ(node.at("joint").text(), plugin == "sequential_esikf" ? "false" : "true");
    const Yaml ungated = migrated("settled_steps: 4, plugin: " + plugin);
    for (const Yaml& setting : ungated.entries()) {
      if (setting.key() == "plugin" || setting.key() == "inputs") continue;
      EXPECT_EQ(node.at(setting.key()).text(), setting.text()) << plugin << ": " << setting.key();
    }
  }
}

TEST_F(Pipelines, NameThePlaceAndTheNearestNameOfEachFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"shared.widht=1",
       "--set shared.widht=1: node `shared` (plugin store) has no parameter `widht`; did you mean `width`?"},
      {"shared.enable=false", "did you mean `enabled`?"},
      {"shared.next=own", "put it under `inputs`"},
      {"shared.width=6", "`width` is 6, but must be at most 5 m"},
      {"shared.width=wide", "`width` must be a number, but it is `wide`"},
      {"shared.shelves=2.5", "must be a whole number"},
      {"shared.weights=[0, -1]", "must be at least 0"},
      {"shared.open=maybe", "must be true or false"},
      {"shared.colour=gren", "did you mean `green`?"},
      {"shared.plugin=stor", "did you mean `store`?"},
      {"shared.plugin=../good/store", "there is no plugin"},
      {"shared.sensor=lidar", "plugin store uses no sensor"},
      {"shared.enabled=false", "pipeline:3: node `lidar` cannot do without `shared`"},
      {"shared.inputs.next=shared", "cycle: shared needs shared"},
      {"shard.enabled=false", "did you mean `shared`?"},
      {"camera/cam7.gain=1", "there is no node `camera/cam7`"},
      {"camera.for_each=camra", "did you mean `camera`?"},
      {"lidar.sensor=cam0", "needs a sensor of type lidar, but `cam0` has type camera"},
      {"lidar.sensor=lidr", "the rig has no sensor `lidr`; did you mean `lidar`?"},
      {"lidar.inputs.stor=shared", "has no input `stor`; did you mean `store`?"},
      {"lidar.inputs.store=shard", "there is no node `shard`; did you mean `shared`?"},
      {"lidar.inputs.store=motion", "takes a store/1, but node `motion`"},
      {"lidar.inputs.store=[shared, own]", "takes one node"},
      {"lidar.inputs.store=[]", "needs `inputs: {store: NODE}`"},
      {"fusion.inputs.measurements=[lidar, lidar]", "listed twice"},
      {"any.plugin=any_probe", "give it `sensor: NAME` or `for_each: TYPE`"},
      {"second.plugin=information_sum", "`fusion` and `second` are both fusion nodes"},
      {"second.plugin=rehearsal", "`starter` and `second` are both starter nodes"},
      {"motion.enabled=false", "has no motion node"},
      {"fusion.enabled=false", "has no fusion node"},
      {"frames.warmup=1", "did you mean `warm_up`?"},
      {"a,b.plugin=store", "cannot be named"},
      {"width=1.5", "write NODE.KEY=VALUE"}};
  for (const auto& fault : faults) EXPECT_THAT(refusal([&] { outline_of({fault.first}); }), HasSubstr(fault.second));

  const std::string file = write("mine.yaml", kBase + "  late:\n    plugin: store\n    shelves: 0\n");
  EXPECT_THAT(refusal([&] { Pipeline::load(file).outline(); }), HasSubstr(file + ":10: `shelves` is 0"));
  EXPECT_THAT(refusal([&] { Pipeline::load(write("loop.yaml", "extends: loop.yaml")); }), HasSubstr("circle"));
  EXPECT_THAT(refusal([] { Pipeline::parse("\nnode: {}"); }),
              HasSubstr(":2: unknown key `node`; did you mean `nodes`?"));
  EXPECT_THAT(refusal([] { Pipeline::load("sa_livo"); }), HasSubstr("did you mean `sa-livo`?"));
  EXPECT_THAT(refusal([] {
                outline_of({"camera.for_each=", "camera.inputs.store=shared"}, 0);
              }),
              HasSubstr("needs a sensor of type camera, and the rig has none"));
}

using Plugins = HostTest;

TEST_F(Plugins, BuiltOtherwiseAreRefusedWithTheFileAndBothSides) {
  setenv("PLAIT_PLUGIN_PATH", folder("bad").c_str(), 1);
  const std::vector<std::pair<std::string, std::string>> faults{
      {"old_interface", "interface version 0, but Plait with "},
      {"other_eigen", "Eigen 3.3.7, but Plait with 3.4"},
      {"other_library", "libc++, but Plait with libstdc++"},
      {"sanitized", "the sanitizer address, but Plait with none"},
#ifdef __x86_64__
      {"wide", "alignment of 32, but Plait with 16; give both the same -march"},
#endif
      {"missing_symbol", "undefined symbol: absent_function"},
      {"no_entry", "is no Plait plugin"},
      {"misnamed", "holds the plugin `another_name`"},
      {"greedy", "declares the parameter `enabled`"}};
  for (const auto& fault : faults) {
    EXPECT_THAT(refusal([&] { const DeclaredNode made(load_plugin(fault.first), "node"); }),
                AllOf(HasSubstr(folder("bad") / (fault.first + ".so")), HasSubstr(fault.second)));
  }
  EXPECT_THAT([] { const DeclaredNode made(load_plugin("unborn"), "node"); },
              testing::ThrowsMessage<PluginError>(HasSubstr("(plugin unborn) failed: no room")));
}

TEST_F(Plugins, ThatAreNoWholeLibraryAreRefused) {
  setenv("PLAIT_PLUGIN_PATH", scratch.path().c_str(), 1);
  write("text.so", std::string(100, 'x'));
  write("cut.so", testkit::read_file(folder("good") / "store.so").substr(0, 10'000));
  EXPECT_THAT(refusal([] { load_plugin("text"); }), HasSubstr("text.so is no Plait plugin"));
  EXPECT_THAT(refusal([] { load_plugin("cut"); }), HasSubstr("not a whole 64-bit shared library"));
}

TEST_F(Plugins, ThatTheBuildLeftOutAreNamedWithTheWayToGetThem) {
  setenv("PLAIT_PLUGIN_PATH", scratch.path().c_str(), 1);
  write("spare.left_out", "");
  EXPECT_THAT(refusal([] { load_plugin("spare"); }),
              AllOf(HasSubstr("`spare` was left out of this build"), HasSubstr("PLAIT_WITHOUT")));
  EXPECT_THAT(plugin_names(), Not(Contains("spare")));
}

TEST_F(Plugins, MayNotShareAName) {
  const std::string first = write("a/twin.so", "");
  const std::string second = write("b/twin.so", "");
  const std::string root = scratch.path();
  setenv("PLAIT_PLUGIN_PATH", (root + "/a:" + root + "/a/.:" + root + "/b").c_str(), 1);
  EXPECT_THAT(refusal([] { load_plugin("twin"); }),
              HasSubstr("two plugins are named `twin`: " + first + " and " + second));
}

TEST_F(Plugins, AreNeverTakenFromTheWorkingDirectory) {
  const std::filesystem::path home = std::filesystem::current_path();
  write("stray.so", "");
  setenv("PLAIT_PLUGIN_PATH", "::", 1);
  std::filesystem::current_path(scratch.path());
  EXPECT_THAT(plugin_names(), AllOf(Contains("imu_motion"), Not(Contains("stray"))));
  EXPECT_THAT(config_names("pipelines"), Contains("default"));
  std::filesystem::current_path(home);
}

}  // namespace
}  // namespace plait::doubles
