#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plait/source.hpp"
#include "plait/testkit/scenario.hpp"

namespace plait::testkit {

/// A rig that moves through a scene. Each message is made when it is asked for, and depends only on the scenario, its
/// sensor and its time. Copies are cheap and share everything. Times in seconds are true times after kEpoch.
class Simulation {
 public:
  /// Throws InputError for an unknown scene, no sensors, or two of one name.
  explicit Simulation(Scenario scenario);

  const Scenario& scenario() const;
  double duration() const;
  /// What the estimator is told: the IMU, the LiDARs, the cameras, `wheels` and `gnss`, in that order.
  const Rig& rig() const;
  /// The same with the true time offsets, mountings and lenses. The other flaws are in scenario().
  const Rig& true_rig() const;

  /// T_world_imu.
  const Motion& motion() const;
  /// With the IMU's biases, if there is one.
  Navigation truth(Stamp stamp) const;
  /// T_world_imu at 100 Hz.
  std::vector<StampedPose> trajectory() const;
  double exposure(std::string_view camera, double seconds) const;

  /// One sweep between two times, and one image, both regardless of outages.
  Scan scan(std::string_view lidar, double from, double to) const;
  Image image(std::string_view camera, double seconds, bool colour = false) const;
  /// Gives the current frame of a `Fixture(rig(), motion())` a sweep from each LiDAR, and an image from each camera at
  /// its end.
  template <class Host>
  void feed(Host& fixture, bool colour = false) const {
    const double begin = seconds_at(fixture.frame().begin);
    const double end = seconds_at(fixture.frame().end);
    for (const Sensor* lidar : rig().of_type(kLidar)) fixture.feed(lidar->name, scan(lidar->name, begin, end));
    for (const Sensor* camera : rig().of_type(kCamera)) fixture.feed(camera->name, image(camera->name, end, colour));
  }

 private:
  friend class Playback;
  struct Parts;

  std::shared_ptr<const Parts> parts_;
};

/// A simulation's messages in the order of their arrival.
class Playback {
 public:
  /// Without a list of sensors, it plays all.
  explicit Playback(Simulation simulation, const Selection& selection = {});

  std::optional<Message> next();
  double progress() const { return progress_; }
  /// The streams of a whole playback, without making their messages.
  static std::vector<Topic> topics(const Simulation& simulation);

 private:
  struct Cursor {
    int sensor = 0;
    std::int64_t count = 0;
  };

  struct Due {
    Message message;
    std::int64_t count = 0;
    double progress = 0;
  };

  /// Makes the next few messages, on all threads.
  void make_more();

  Simulation simulation_;
  Span span_;
  bool colour_;
  std::vector<Cursor> cursors_;
  std::vector<Due> made_;
  std::size_t given_ = 0;
  double progress_ = 0;
};

}  // namespace plait::testkit
