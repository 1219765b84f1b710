#include "scenes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "plait/error.hpp"
#include "plait/testkit/random.hpp"

namespace plait::testkit {
namespace {

constexpr double kEyeHeight = 1.4;

/// One kind of thing that stands on the floor beside a route.
struct Furniture {
  double every = 1;    ///< One is tried on each side, this many metres apart.
  double nearest = 1;  ///< Its centre's distance from the route.
  double farthest = 1;
  Vec3 smallest;
  Vec3 largest;
  double max_turn = 0;   ///< Against the route's direction.
  double clearance = 1;  ///< One that would be nearer than this to any part of the route is left out.
  Solid::Shape shape = Solid::Shape::kBox;
};

bool keeps_clear(const Solid& solid, const Route& route, double clearance) {
  for (double along = 0; along < route.length();) {
    const Vec3 point = route.at(along).p;
    const double room = solid.distance({point.x(), point.y(), solid.centre.z()}) - clearance;
    if (room < 0) return false;
    along += std::max(room, 0.2);
  }
  return true;
}

void furnish(Scene& scene, const Span& stretch, const Furniture& kind, Random& random) {
  const auto places = static_cast<int>((stretch.to - stretch.from) / kind.every);
  for (int i = 0; i < 2 * places; ++i) {
    const Pose here = scene.route.at(stretch.from + (i + random.uniform(0, 1)) * kind.every / 2);
    Solid solid;
    for (Eigen::Index axis = 0; axis < 3; ++axis) {
      solid.half[axis] = random.uniform(kind.smallest[axis], kind.largest[axis]) / 2;
    }
    solid.shape = kind.shape;
    if (kind.shape != Solid::Shape::kBox) solid.half.y() = solid.half.x();
    solid.centre = here * Vec3(0, (i % 2 == 0 ? 1 : -1) * random.uniform(kind.nearest, kind.farthest), 0);
    solid.centre.z() = solid.half.z();
    solid.yaw = std::atan2(here.R(1, 0), here.R(0, 0)) + random.uniform(-kind.max_turn, kind.max_turn);
    if (keeps_clear(solid, scene.route, kind.clearance)) scene.world.solids.push_back(solid);
  }
}

World indoors(const Vec3& low, const Vec3& high) {
  World world;
  world.hall = Solid::between(low, high);
  return world;
}

World outdoors(double length) {
  const double edge = length + 1000;
  World world = indoors({-edge, -edge, 0}, {edge, edge, 200});
  world.open_air = true;
  return world;
}

Route straight(double length, double height) { return {{{0, 0, height}, {length + 1, 0, height}}, 1}; }

/// Along x, swinging to either side once in each `wavelength`.
Route weaving(double length, double height, double swing, double wavelength) {
  std::vector<Vec3> corners;
  for (int i = 0; i * wavelength / 2 < length + wavelength; ++i) {
    corners.emplace_back(i * wavelength / 2, i % 2 == 0 ? swing : -swing, height);
  }
  return {corners, wavelength / 6};
}

Scene room(const Scenario& scenario, Random& random) {
  constexpr double kLap = 20;
  std::vector<Vec3> corners{{-2, -2, kEyeHeight}};
  for (int lap = 0; lap * kLap < scenario.length + 1; ++lap) {
    corners.insert(corners.end(), {{3, -2, kEyeHeight}, {3, 2, kEyeHeight}, {-3, 2, kEyeHeight}, {-3, -2, kEyeHeight}});
  }
  Scene scene{indoors({-7, -5.5, 0}, {7, 5.5, 3.3}), {corners, 1.3}};
  furnish(scene, {0, kLap}, {1.3, 1.6, 3.6, {0.5, 0.4, 0.5}, {1.8, 1.0, 2.2}, 0.8, 1.0}, random);
  scene.world.solids.push_back(Solid::between({-1.2, -5.5, 2.9}, {-0.8, 5.5, 3.3}));
  return scene;
}

/// Cabinets stand at both ends, and in between there is nothing but walls, floor and ceiling.
Scene corridor(const Scenario& scenario, Random& random) {
  const double length = scenario.length;
  Scene scene{indoors({-3, -1.6, 0}, {length + 4, 1.6, 3}), straight(length, kEyeHeight)};
  const Furniture cabinets{1.2, 1.3, 1.5, {0.4, 0.6, 1.0}, {0.7, 0.9, 2.6}, 0.2, 0.7};
  furnish(scene, {-2, 4}, cabinets, random);
  furnish(scene, {length - 3, length + 3}, cabinets, random);
  return scene;
}

/// Two flights to a storey, on either side of a wall, with a landing at each end.
Scene stairwell(const Scenario& scenario, Random& /*random*/) {
  constexpr int kSteps = 9;
  constexpr double kTread = 0.28;
  constexpr double kRiser = 0.17;
  constexpr double kHalfRun = kSteps * kTread / 2;
  constexpr double kHalfWidth = 1.35;
  constexpr double kEnd = kHalfRun + 1.4;
  const int flights = static_cast<int>(scenario.length / 5) + 2;
  const double top = flights * kSteps * kRiser + 2.8;
  World world = indoors({-kEnd, -kHalfWidth, 0}, {kEnd, kHalfWidth, top});
  world.solids.push_back(Solid::between({-kHalfRun, -0.08, 0}, {kHalfRun, 0.08, top}));
  std::vector<Vec3> corners;
  for (int flight = 0; flight < flights; ++flight) {
    const double way = flight % 2 == 0 ? 1 : -1;
    const double foot = flight * kSteps * kRiser;
    const double head = foot + kSteps * kRiser;
    for (int step = 0; step < kSteps; ++step) {
      world.solids.push_back({{way * ((step + 0.5) * kTread - kHalfRun), -way * kHalfWidth / 2, foot + step * kRiser},
                              {kTread / 2, kHalfWidth / 2, kRiser}});
    }
    world.solids.push_back({{way * (kHalfRun + kEnd) / 2, 0, head - 0.1}, {(kEnd - kHalfRun) / 2, kHalfWidth, 0.1}});
    corners.emplace_back(-way * (kHalfRun + 0.8), -way * 0.72, foot + kEyeHeight);
    corners.emplace_back(way * (kHalfRun + 0.8), -way * 0.72, head + kEyeHeight);
  }
  return {world, {corners, 0.55}};
}

/// Between the rubble at its ends, neither travel along it nor roll about it changes what a LiDAR sees.
Scene pipe(const Scenario& scenario, Random& random) {
  constexpr double kRadius = 1.5;
  const double length = scenario.length;
  Scene scene{indoors({-3, -kRadius - 0.1, -0.1}, {length + 4, kRadius + 0.1, 2 * kRadius + 0.1}),
              straight(length, kEyeHeight)};
  scene.world.pipe_radius = kRadius;
  const Furniture rubble{1.2, 1.0, 1.3, {0.3, 0.5, 1.0}, {0.6, 0.8, 2.0}, 0.5, 0.6};
  furnish(scene, {-2, 3}, rubble, random);
  furnish(scene, {length - 2, length + 3}, rubble, random);
  return scene;
}

Scene open_ground(const Scenario& scenario, Random& random) {
  Scene scene{outdoors(scenario.length), weaving(scenario.length, kEyeHeight, 2, 30)};
  furnish(scene, {-20, scenario.length + 20}, {14, 4, 20, {0.5, 0.5, 0.3}, {1.5, 1.2, 1.0}, 1.5, 2}, random);
  return scene;
}

/// Between towers and sheds.
Scene flight(const Scenario& scenario, Random& random) {
  Scene scene{outdoors(scenario.length), weaving(scenario.length, 4, 4, 48)};
  const Span stretch{-30, scenario.length + 40};
  furnish(scene, stretch, {6, 4, 20, {0.8, 0.8, 5}, {2.5, 2.5, 14}, 1.5, 2.5}, random);
  furnish(scene, stretch, {14, 12, 30, {5, 4, 3}, {12, 8, 8}, 1.5, 4}, random);
  return scene;
}

/// Round a block, and then along the first street again, a lane apart.
Scene town(const Scenario& scenario, Random& random) {
  constexpr double kHeight = 1.7;
  const double unit = std::max(scenario.length, 120.0) / 12;
  const std::vector<Vec2> onwards{{0, 0}, {2, 0}, {2, 2}, {-1, 2}, {-1, 0}, {2, 0}};
  const std::vector<Vec2> reversed{{0, 0}, {4, 0}, {4, 2}, {2, 2}, {2, 0}, {-1, 0}};
  std::vector<Vec3> corners;
  for (const Vec2& corner : scenario.return_reversed ? reversed : onwards) {
    corners.emplace_back(unit * corner.x(), unit * corner.y() + (corners.size() >= 4 ? 1.5 : 0), kHeight);
  }
  Scene scene{outdoors(scenario.length), {corners, 6}};
  const Span stretch{-30, (scenario.return_reversed ? 10.5 : 10) * unit};
  furnish(scene, stretch, {13, 12, 20, {7, 7, 4}, {16, 12, 18}, 0.15, 6}, random);
  furnish(scene, stretch, {15, 4, 5.5, {3.6, 1.6, 1.3}, {5.5, 2.0, 2.3}, 0.05, 2}, random);
  furnish(scene, stretch, {17, 5.5, 7, {0.25, 0.25, 4}, {0.6, 0.6, 8}, 0.8, 3}, random);
  return scene;
}

/// Trees and bushes on rough ground.
Scene wood(const Scenario& scenario, Random& random) {
  using Shape = Solid::Shape;
  Scene scene{outdoors(scenario.length), weaving(scenario.length, kEyeHeight + 0.2, 1.5, 20)};
  scene.world.relief = 0.35;
  const Span stretch{-12, scenario.length + 22};
  furnish(scene, stretch, {0.9, 1.2, 18, {0.15, 0.15, 4.5}, {0.6, 0.6, 8}, 3, 1, Shape::kTrunk}, random);
  const std::vector<Solid> trunks = scene.world.solids;
  for (const Solid& trunk : trunks) {
    const Vec3 top = trunk.centre + Vec3(0, 0, trunk.half.z());
    scene.world.solids.push_back({top, Vec3::Constant(random.uniform(1.3, 2.2)), trunk.yaw, Shape::kFoliage});
  }
  const std::size_t trees = scene.world.solids.size();
  furnish(scene, stretch, {0.5, 1.5, 13, {0.9, 0.9, 0.8}, {2.4, 2.4, 2.2}, 3, 0.7, Shape::kFoliage}, random);
  for (Solid& bush : std::span(scene.world.solids).subspan(trees)) bush.half.z() = bush.half.x();
  return scene;
}

/// Half of the route leads into a cabin, and the other half out of its far door, two storeys higher.
Scene lift(const Scenario& scenario, Random& random) {
  constexpr double kRise = 6.4;
  constexpr double kCeiling = 3;
  constexpr double kDoorTime = 1.5;
  constexpr double kRideTime = 6;
  const Vec3 cabin(1.1, 0.9, 2.3);  // Half its depth, half its width, and its height.
  const double middle = scenario.length / 2;
  const double front = middle - cabin.x();
  const double back = middle + cabin.x();
  const Vec3 low(-4, -4, 0);
  const Vec3 high(scenario.length + 4, 4, kRise + kCeiling);
  Scene scene{indoors(low, high), straight(scenario.length, kEyeHeight)};

  std::vector<Solid>& solids = scene.world.solids;
  const Furniture furniture{1.3, 1.8, 3.5, {0.5, 0.4, 0.5}, {1.4, 1.0, 2.2}, 0.8, 1.1};
  furnish(scene, {back + 1, high.x()}, furniture, random);
  for (Solid& solid : solids) solid.centre.z() += kRise;
  furnish(scene, {low.x(), front - 1}, furniture, random);
  solids.push_back(Solid::between({low.x(), low.y(), kCeiling}, {front, high.y(), high.z()}));
  solids.push_back(Solid::between({back, low.y(), 0}, {high.x(), high.y(), kRise}));
  for (const auto& [x, floor] : {std::pair{front - 0.2, 0.0}, {back, kRise}}) {
    solids.push_back(Solid::between({x, low.y(), floor}, {x + 0.2, -0.7, floor + kCeiling}));
    solids.push_back(Solid::between({x, 0.7, floor}, {x + 0.2, high.y(), floor + kCeiling}));
    solids.push_back(Solid::between({x, -0.7, floor + 2.1}, {x + 0.2, 0.7, floor + kCeiling}));
  }

  Scenario half = scenario;
  half.length = middle;
  const Journey in = travel(scene.route, half);
  half.start_in_motion = false;
  const Journey out = travel(straight(middle, 0), half);
  // A rig that never walks in is not carried up.
  const double leaves = scenario.speed > 0 ? in.duration + 1 : std::numeric_limits<double>::infinity();
  const double arrives = leaves + kRideTime;
  const auto ride = [=](double t) { return Vec3(0, 0, kRise * ease((t - leaves) / kRideTime)); };
  if (scenario.speed > 0) {
    scene.journey = {[=](double t) {
                       return in.motion(t) * Pose{Mat3::Identity(), ride(t)} * out.motion(t - arrives);
                     },
                     arrives + out.duration};
  }

  std::vector<Mover>& movers = scene.world.movers;
  for (const double side : {-1.0, 1.0}) {
    const double centre = cabin.z() / 2;
    movers.push_back({{{middle, side * (cabin.y() + 0.05), centre}, {cabin.x(), 0.05, centre}}, ride});
    movers.push_back({{{middle, 0, centre + side * (centre + 0.04)}, {cabin.x(), cabin.y(), 0.05}}, ride});
    const auto slide = [=](double t) -> Vec3 {
      const double open = ease((side < 0 ? leaves - t : t - arrives) / kDoorTime);
      return ride(t) + Vec3(0, 2 * cabin.y() * open, 0);
    };
    movers.push_back({{{middle + side * (cabin.x() - 0.03), 0, centre}, {0.02, cabin.y(), centre}}, slide});
  }
  return scene;
}

/// Up one aisle and down the next, between racks that are all alike. Only by the end walls does anything else stand.
Scene warehouse(const Scenario& scenario, Random& random) {
  constexpr double kPitch = 4;  // From aisle to aisle,
  constexpr double kBay = 3;    // and from shelf to shelf.
  constexpr int kBays = 8;
  constexpr double kLength = kBays * kBay;
  constexpr double kEnd = 5;
  const int aisles = std::max(static_cast<int>(scenario.length / (kLength + 2 * kPitch)) + 2, 5);
  std::vector<Vec3> corners{{kLength / 2, kPitch, kEyeHeight}};
  for (int aisle = 1; aisle < aisles; ++aisle) {
    const double x = aisle % 2 == 1 ? kLength + kPitch / 2 : -kPitch / 2;
    corners.emplace_back(x, aisle * kPitch, kEyeHeight);
    if (aisle + 1 < aisles) corners.emplace_back(x, (aisle + 1) * kPitch, kEyeHeight);
  }
  const double width = aisles * kPitch;
  Scene scene{indoors({-kEnd, -kPitch / 2, 0}, {kLength + kEnd, width - kPitch / 2, 5}), {corners, 0.8}};
  std::vector<Solid>& solids = scene.world.solids;
  for (int rack = 0; rack <= aisles; ++rack) {
    const double y = (rack - 0.5) * kPitch;
    solids.push_back(Solid::between({0, y - 0.1, 0}, {kLength, y + 0.1, 4.5}));
    for (int bay = 0; bay < kBays; ++bay) {
      solids.push_back(Solid::between({bay * kBay + 0.5, y - 0.8, 0}, {(bay + 1) * kBay - 0.5, y + 0.8, 4}));
    }
  }
  for (int crate = 0; crate < 4 * aisles; ++crate) {
    const Vec3 half(random.uniform(0.3, 1), random.uniform(0.3, 1), random.uniform(0.8, 2.2));
    const double x = crate % 2 == 0 ? half.x() - kEnd : kLength + kEnd - half.x();
    solids.push_back({{x, random.uniform(0, width) - kPitch / 2, half.z()}, half, random.uniform(-0.3, 0.3)});
  }
  return scene;
}

/// A scene, and the journey that suits it.
struct SceneKind {
  std::string_view name;
  Scene (*build)(const Scenario&, Random&);
  double length;
  double speed;
  double sway;
  double lidar_range;
  bool start_in_motion;
};

constexpr std::array<SceneKind, 10> kScenes{{
    {"room", room, 17, 1, 1, 80, false},
    {"corridor", corridor, 34, 2, 1, 8, false},
    {"stairwell", stairwell, 13.6, 0.8, 0.7, 80, false},
    {"pipe", pipe, 25.5, 1.5, 1, 6, false},
    {"open_ground", open_ground, 34, 2, 1, 50, false},
    {"flight", flight, 144, 8, 3, 80, true},
    {"town", town, 240, 6, 0, 80, false},
    {"wood", wood, 36, 3, 2, 80, false},
    {"lift", lift, 12, 1.2, 1, 80, false},
    {"warehouse", warehouse, 90, 2, 0.5, 12, false},
}};

const SceneKind& kind_of(const std::string& scene) {
  const auto* found = std::ranges::find(kScenes, scene, &SceneKind::name);
  if (found == kScenes.end()) {
    throw InputError(fmt::format("there is no scene `{}`; there are: {}", scene, fmt::join(scene_names(), ", ")));
  }
  return *found;
}

}  // namespace

Scenario& Scenario::at_rest(double seconds) {
  duration = seconds;
  speed = sway = gusts = climbs = 0;
  return *this;
}

Scenario& Scenario::steady() {
  start_in_motion = true;
  surge = sway = 0;
  return *this;
}

std::vector<std::string> scene_names() {
  std::vector<std::string> names;
  names.reserve(kScenes.size());
  for (const SceneKind& kind : kScenes) names.emplace_back(kind.name);
  return names;
}

Scenario scenario_of(const std::string& scene) {
  const SceneKind& kind = kind_of(scene);
  Scenario scenario;
  scenario.scene = scene;
  scenario.length = kind.length;
  scenario.speed = kind.speed;
  scenario.sway = kind.sway;
  scenario.start_in_motion = kind.start_in_motion;
  scenario.lidars.front().max_range = kind.lidar_range;
  return scenario;
}

Scene build_scene(const Scenario& scenario) {
  Random random = Random(scenario.seed).fork(1);
  Scene scene = kind_of(scenario.scene).build(scenario, random);
  scene.world.paint_shift = static_cast<float>(random.uniform(0, Texture::kPeriod));
  if (!scene.journey.motion) scene.journey = travel(scene.route, scenario);
  return scene;
}

}  // namespace plait::testkit
