#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "plait/rig.hpp"
#include "plait/testkit/motion.hpp"

namespace plait::testkit {

inline constexpr double kDegree = 0.017453292519943295;

/// Seconds of true time after the start.
struct Span {
  double from = 0;
  double to = 0;
};

/// What all simulated sensors have. The body's x points forwards and its z up, and the IMU sits at its origin.
struct SensorOptions {
  std::string name{};  ///< Empty for `lidar`, `lidar2`, `camera` and so on.
  double rate = 10;    ///< Hz.
  Pose T_body_sensor{};
  /// The rig reports neither of these two. Stamps are late by the offset, and the true T_imu_sensor is the rig's ⊞ the
  /// error.
  double time_offset = 0;
  Vec6 mounting_error = Vec6::Zero();
  std::vector<Span> outages{};
  double clock_drift = 0;   ///< Stamps grow later by this much in each second. The rig does not say so.
  double stamp_jitter = 0;  ///< σ, s. It is cut off before two stamps could change places.
};

struct ImuOptions {
  double rate = 200;
  Mat3 R_body_imu = Mat3::Identity();
  bool in_g = false;                       ///< The rig does not say so.
  ImuNoise noise{3e-4, 2e-3, 2e-5, 4e-4};  ///< As the rig reports it.
  double noise_scale = 1;                  ///< The true noise and bias walk, as a multiple of that.
  Vec3 gyro_bias{0.002, -0.003, 0.001};    ///< At the start.
  Vec3 accel_bias{0.03, -0.02, 0.04};
  double max_angular_rate = std::numeric_limits<double>::infinity();  ///< Each axis clips here, rad/s.
  double max_specific_force = std::numeric_limits<double>::infinity();
  std::vector<Span> outages{};
  /// A reading is (I + error) × truth + bias: scale is on the diagonal, and the rest crosses the axes.
  Mat3 gyro_scale_error = Mat3::Zero();
  Mat3 accel_scale_error = Mat3::Zero();
  /// RMS on each axis, rad/s and m/s², of a shaking that is too fine to show in the true poses.
  double gyro_vibration = 0;
  double accel_vibration = 0;
  double stamp_jitter = 0;  ///< σ, s.
};

struct LidarOptions : SensorOptions {
  enum class Pattern {
    kSpinning,  ///< Fixed beams that turn about z.
    kDome,      ///< All around, and never the same direction twice.
    kRosette,   ///< Petals in a narrow cone about x, which never repeat either.
  };

  LidarOptions() { T_body_sensor = {from_angles(0.02, 0.15, 0.05), {0.03, -0.02, 0.08}}; }

  Pattern pattern = Pattern::kSpinning;
  int points = 9600;              ///< Rays in one scan.
  int beams = 32;                 ///< Spinning.
  double lowest = -30 * kDegree;  ///< Elevations, spinning and dome.
  double highest = 30 * kDegree;
  double field = 70 * kDegree;  ///< The rosette's full width.
  double max_range = 80;
  double range_noise = 0.01;  ///< σ, m.
};

struct CameraOptions : SensorOptions {
  CameraOptions() { T_body_sensor = {from_angles(-1.58, 0.01, -1.56), {0.07, 0.03, 0.02}}; }

  int width = 320;
  int height = 240;
  bool fisheye = false;         ///< Equidistant instead of a pinhole with radtan distortion.
  double field = 75 * kDegree;  ///< Across the width.
  double phase = 0.04;          ///< When the first image is taken, s.
  /// A pixel is 255 (exposure × V × irradiance)^(1 / gamma), where V = 1 + a₂ r² + a₄ r⁴ and r is 1 at half the
  /// diagonal.
  double gamma = 2.2;
  Vec2 vignetting = Vec2::Zero();
  double exposure_swing = 0;         ///< The exposure's logarithm wanders by up to this much.
  double pixel_noise = 1;            ///< σ, grey levels.
  double focal_error = 0;            ///< The true focal lengths are the rig's times 1 + this.
  Vec2 centre_error = Vec2::Zero();  ///< The true principal point is the rig's plus this, in pixels.
  /// A rolling shutter takes this long from the top of the image to its bottom, s. The stamp is of the middle.
  double readout = 0;
};

/// Gives nav_msgs/Odometry with only a twist, along the sensor's axes.
struct WheelOptions : SensorOptions {
  WheelOptions() {
    rate = 50;
    T_body_sensor.p = {0, 0.1, -0.5};
  }

  double scale = 1;           ///< Reported speed over true speed.
  double speed_noise = 0.02;  ///< σ, m/s.
  double turn_noise = 0.01;   ///< σ, rad/s.
  std::vector<Span> slips{};  ///< The wheels spin and report half as much again.
};

/// Gives sensor_msgs/NavSatFix.
struct GnssOptions : SensorOptions {
  GnssOptions() {
    rate = 5;
    T_body_sensor.p = {-0.3, 0.1, 0.6};
  }

  Vec3 origin{47.4, 8.5, 450};    ///< The world's: latitude and longitude in degrees, and height above WGS 84.
  double heading = 0.7;           ///< From east to the world's x, anticlockwise.
  double noise = 0.3;             ///< σ along east and north, m. It is twice that upwards.
  std::vector<Span> multipath{};  ///< Fixes jump by 10 m, and claim their usual accuracy.
};

/// Everything that decides a simulation. Start from scenario_of(), which suits the rest to the scene.
struct Scenario {
  std::string scene = "room";
  int seed = 1;  ///< Of the furniture, the texture's placing, the sway and all noise.

  double length = 18;              ///< Of the route, m. The scene is built to fit, and the rig stops at its end.
  double speed = 1;                ///< m/s.
  std::optional<double> duration;  ///< By default, until the rig stops.
  bool start_in_motion = false;    ///< Otherwise it rests for a second.
  double surge = 0.2;              ///< The share by which the speed varies.
  double sway = 1;                 ///< 0 on wheels, 1 in the hand, 3 in wild flight.
  double gusts = 0;                ///< How far the rig is blown sideways every few seconds, m.
  double climbs = 0;               ///< How far it rises and sinks again, m.
  bool return_reversed = false;    ///< The town's route ends down its first street in the opposite direction.
  /// T_world_body, in place of the route and all of the above but the duration. Several threads may call it at once.
  Motion motion{};

  std::vector<Span> darkness{};
  ImuOptions imu{};
  std::vector<LidarOptions> lidars = std::vector<LidarOptions>(1);
  std::vector<CameraOptions> cameras = std::vector<CameraOptions>(1);
  std::optional<WheelOptions> wheels{};
  std::optional<GnssOptions> gnss{};
  bool has_imu = true;  ///< Without one, the body's frame stands for the IMU's.

  /// Stands still for so long.
  Scenario& at_rest(double seconds);
  /// Moves without sway or surge from the first moment: at constant velocity, where the route is straight.
  Scenario& steady();
  /// Draws a real rig's flaws from the seed, into the options of the IMU, the LiDARs and the cameras. So set the seed
  /// and the sensors first, and change single flaws afterwards.
  Scenario& with_flaws();
};

/// `room`, `corridor`, `stairwell`, `pipe`, `open_ground`, `flight`, `town`, `wood`, `lift` and `warehouse`.
std::vector<std::string> scene_names();
/// Throws InputError for an unknown scene.
Scenario scenario_of(const std::string& scene);

}  // namespace plait::testkit
