#include "plait/testkit/simulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>
#include <utility>

#include "instruments.hpp"
#include "plait/error.hpp"
#include "plait/parallel.hpp"
#include "scenes.hpp"

namespace plait::testkit {
namespace {

/// One sensor's messages. Message n is begun at `phase` + n / `rate`, and arrives when it is complete.
struct Stream {
  std::string message_type;
  double rate = 0;
  double phase = 0;
  double span = 0;
  std::vector<Span> outages;
  std::function<decltype(Message::data)(double seconds, bool colour)> read;

  double begins(std::int64_t count) const { return phase + static_cast<double>(count) / rate; }
  double arrives(std::int64_t count) const { return begins(count) + span; }
  bool is_silent(std::int64_t count) const { return during(outages, begins(count) + span / 2); }
};

template <class Data>
std::shared_ptr<const Data> share(Data data) {
  return std::make_shared<const Data>(std::move(data));
}

template <class Instrument>
const Instrument& named(const std::map<std::string, Instrument, std::less<>>& instruments, std::string_view name) {
  const auto found = instruments.find(name);
  if (found == instruments.end()) throw std::logic_error(fmt::format("no such sensor is called `{}`", name));
  return found->second;
}

}  // namespace

struct Simulation::Parts {
  explicit Parts(Scenario given);

  /// Adds a sensor to both rigs.
  Platform mount(std::string_view type, const std::string& default_name, const SensorOptions& options);
  void add_imu();
  void add_lidar(const LidarOptions& options);
  void add_camera(const CameraOptions& options);
  template <class Options>
  void add_recorder(std::string_view type, const std::string& name, const Options& options,
                    Record (*read)(const Platform&, const Options&, double));

  Scenario scenario;
  Scene scene;
  double duration;
  Motion body_motion;
  Motion imu_motion;
  Rig rig;
  Rig true_rig;
  std::vector<Stream> streams;  ///< By Sensor::index.
  std::optional<SimulatedImu> imu;
  std::map<std::string, std::pair<Platform, LidarOptions>, std::less<>> lidars;
  std::map<std::string, Renderer, std::less<>> cameras;
};

Simulation::Parts::Parts(Scenario given)
    : scenario(std::move(given)),
      scene(build_scene(scenario)),
      duration(scenario.duration.value_or(scene.journey.duration)),
      body_motion(scenario.motion ? scenario.motion : scene.journey.motion),
      imu_motion(body_motion) {
  if (scenario.has_imu) add_imu();
  for (const LidarOptions& lidar : scenario.lidars) add_lidar(lidar);
  for (const CameraOptions& camera : scenario.cameras) add_camera(camera);
  if (scenario.wheels) add_recorder("wheel_odometry", "wheels", *scenario.wheels, read_wheels);
  if (scenario.gnss) add_recorder("gnss", "gnss", *scenario.gnss, read_gnss);
  if (streams.empty()) throw InputError("the scene has no sensors; give it an IMU, a LiDAR or a camera");
}

Platform Simulation::Parts::mount(std::string_view type, const std::string& default_name,
                                  const SensorOptions& options) {
  const std::size_t earlier = rig.of_type(type).size();
  Sensor sensor;
  sensor.name = options.name;
  if (sensor.name.empty()) sensor.name = earlier == 0 ? default_name : default_name + std::to_string(earlier + 1);
  if (rig.find(sensor.name) != nullptr) throw InputError("two sensors are called `" + sensor.name + "`; rename one");
  sensor.type = type;
  sensor.topic = "/" + sensor.name;
  const Pose T_body_imu = scenario.has_imu ? Pose{scenario.imu.R_body_imu, Vec3::Zero()} : Pose{};
  if (type != kImu) sensor.T_imu_sensor = T_body_imu.inverse() * options.T_body_sensor;
  true_rig.add(sensor).time_offset = options.time_offset;
  rig.add(sensor).T_imu_sensor = boxplus(sensor.T_imu_sensor, -options.mounting_error);

  const Motion motion = [body = body_motion, T_body_sensor = options.T_body_sensor](double seconds) {
    return body(seconds) * T_body_sensor;
  };
  // Seeded by the name, so that adding one sensor leaves the noise of the others as it was.
  Random random(scenario.seed);
  for (const char letter : sensor.name) random = random.fork(static_cast<unsigned char>(letter));
  return {&scene.world, motion, options, random};
}

void Simulation::Parts::add_imu() {
  const ImuOptions& options = scenario.imu;
  const Platform platform = mount(kImu, "imu",
                                  {.rate = options.rate,
                                   .T_body_sensor = {options.R_body_imu, Vec3::Zero()},
                                   .stamp_jitter = options.stamp_jitter});
  rig.sensors.back().noise = true_rig.sensors.back().noise = options.noise;
  imu_motion = platform.motion;
  imu.emplace(platform, options, duration);
  streams.push_back({"sensor_msgs/Imu", options.rate, 0, 0, options.outages,
                     [this](double t, bool /*colour*/) { return imu->read(t); }});
}

void Simulation::Parts::add_lidar(const LidarOptions& options) {
  const Platform platform = mount(kLidar, "lidar", options);
  lidars.try_emplace(rig.sensors.back().name, platform, options);
  const double period = 1 / options.rate;
  streams.push_back(
      {"sensor_msgs/PointCloud2", options.rate, 0, period, options.outages, [=](double t, bool /*colour*/) {
         return share(sweep(platform, options, {t, t + period}));
       }});
}

void Simulation::Parts::add_camera(const CameraOptions& options) {
  const Platform platform = mount(kCamera, "camera", options);
  rig.sensors.back().camera = rig.sensors.back().recorded_camera = stated_camera_model(options);
  true_rig.sensors.back().camera = true_rig.sensors.back().recorded_camera = camera_model(options);
  const Renderer* renderer =
      &cameras.try_emplace(rig.sensors.back().name, platform, options, scenario.darkness).first->second;
  streams.push_back({"sensor_msgs/Image", options.rate, options.phase, 0, options.outages,
                     [renderer](double t, bool colour) { return share(renderer->render(t, colour)); }});
}

template <class Options>
void Simulation::Parts::add_recorder(std::string_view type, const std::string& name, const Options& options,
                                     Record (*read)(const Platform&, const Options&, double)) {
  const Platform platform = mount(type, name, options);
  streams.push_back({read(platform, options, 0).type, options.rate, 0.007, 0, options.outages,
                     [=](double t, bool /*colour*/) { return share(read(platform, options, t)); }});
}

Simulation::Simulation(Scenario scenario) : parts_(std::make_shared<const Parts>(std::move(scenario))) {}

const Scenario& Simulation::scenario() const { return parts_->scenario; }

double Simulation::duration() const { return parts_->duration; }

const Rig& Simulation::rig() const { return parts_->rig; }

const Rig& Simulation::true_rig() const { return parts_->true_rig; }

const Motion& Simulation::motion() const { return parts_->imu_motion; }

Navigation Simulation::truth(Stamp stamp) const {
  Navigation navigation = navigation_at(motion(), seconds_at(stamp));
  if (!parts_->imu) return navigation;
  const Vec6 biases = parts_->imu->biases(seconds_at(stamp));
  navigation.gyro_bias = biases.head<3>();
  navigation.accel_bias = biases.tail<3>();
  return navigation;
}

std::vector<StampedPose> Simulation::trajectory() const {
  constexpr Stamp kStep = 10'000'000;
  std::vector<StampedPose> poses;
  for (Stamp stamp = kEpoch; stamp <= stamp_at(duration()); stamp += kStep) {
    poses.push_back({stamp, motion()(seconds_at(stamp))});
  }
  return poses;
}

double Simulation::exposure(std::string_view camera, double seconds) const {
  return named(parts_->cameras, camera).exposure(seconds);
}

Scan Simulation::scan(std::string_view lidar, double from, double to) const {
  const auto& [platform, options] = named(parts_->lidars, lidar);
  return sweep(platform, options, {from, to});
}

Image Simulation::image(std::string_view camera, double seconds, bool colour) const {
  return named(parts_->cameras, camera).render(seconds, colour);
}

Playback::Playback(Simulation simulation, const Selection& selection)
    : simulation_(std::move(simulation)),
      span_{to_seconds(selection.start), simulation_.duration()},
      colour_(selection.colour) {
  if (selection.duration) span_.to = std::min(span_.to, to_seconds(selection.start + *selection.duration));
  for (const Sensor& sensor : simulation_.rig().sensors) {
    if (!selection.sensors.empty() && std::ranges::count(selection.sensors, sensor.index) == 0) continue;
    const Stream& stream = simulation_.parts_->streams[sensor.index];
    const double skipped = std::ceil((span_.from - stream.phase) * stream.rate - 1e-9);
    cursors_.push_back({sensor.index, static_cast<std::int64_t>(std::max(skipped, 0.0))});
  }
}

void Playback::make_more() {
  made_.clear();
  given_ = 0;
  const std::vector<Stream>& streams = simulation_.parts_->streams;
  const auto arrival = [&](const Cursor& cursor) { return streams[cursor.sensor].arrives(cursor.count); };
  // Only scans and images take long, and much memory.
  for (int room = std::min(4 * thread_limit(), 32); room > 0 && made_.size() < 1000 && !cursors_.empty();) {
    Cursor& cursor = *std::ranges::min_element(cursors_, {}, arrival);
    if (arrival(cursor) > span_.to + 1e-9) break;
    const double progress = std::min((arrival(cursor) - span_.from) / (span_.to - span_.from + 1e-9), 1.0);
    const std::int64_t count = cursor.count++;
    if (streams[cursor.sensor].is_silent(count)) continue;
    Due& due = made_.emplace_back();
    due.message.sensor = cursor.sensor;
    due.count = count;
    due.progress = progress;
    const std::string& type = simulation_.rig().sensors[cursor.sensor].type;
    if (type == kLidar || type == kCamera) --room;
  }
  parallel_chunks(made_.size(), 1, [&](std::size_t i, std::size_t /*end*/) {
    const Stream& stream = streams[made_[i].message.sensor];
    made_[i].message.data = stream.read(stream.begins(made_[i].count), colour_);
  });
}

std::optional<Message> Playback::next() {
  if (given_ == made_.size()) make_more();
  progress_ = made_.empty() ? 1 : made_[given_].progress;
  if (made_.empty()) return std::nullopt;
  return std::move(made_[given_++].message);
}

std::vector<Topic> Playback::topics(const Simulation& simulation) {
  std::vector<Topic> topics;
  for (const Sensor& sensor : simulation.rig().sensors) {
    const Stream& stream = simulation.parts_->streams[sensor.index];
    const bool decoded = sensor.type == kImu || sensor.type == kLidar || sensor.type == kCamera;
    Topic topic{sensor.topic, stream.message_type, decoded ? sensor.type : ""};
    for (std::int64_t count = 0; stream.arrives(count) <= simulation.duration() + 1e-9; ++count) {
      if (stream.is_silent(count)) continue;
      const Stamp arrival = stamp_at(stream.arrives(count));
      if (topic.messages++ == 0) topic.first = topic.last = arrival;
      topic.longest_gap = std::max(topic.longest_gap, arrival - topic.last);
      topic.last = arrival;
    }
    topics.push_back(std::move(topic));
  }
  return topics;
}

}  // namespace plait::testkit
