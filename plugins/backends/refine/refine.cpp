#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "plait/backend.hpp"
#include "plait/error.hpp"
#include "plait/plugin.hpp"
#include "plugins/sinks/mapping/services.hpp"
#include "stretches.hpp"

namespace plait::refine {
namespace {

// How far the odometry's calibration of a LiDAR may be off: rad, m and s.
constexpr double kRotationSigma = 0.004;
constexpr double kPositionSigma = 0.01;
constexpr double kOffsetSigma = 0.002;

/// A result counts unless its surfaces are this much thicker than they were. In foliage the measure is rough.
constexpr double kThicker = 1.5;

bool is_sound(const Group& group) {
  return group.thickness.after > 0 && group.thickness.after < kThicker * group.thickness.before;
}

}  // namespace

/// Adjusts the whole run once it has ended: every frame's pose, the surfaces and the calibration together.
class Refine final : public Backend, public mapping::Refinement {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensors(kLidar, lidars_);
    declaration.offer<Refinement>(*this);
    declaration.parameter("points", points_, "The returns that are kept of each LiDAR's frame.").between(50, 100'000);
    declaration.parameter("rounds", settings_.options.rounds, "How often the surfaces are found and the run adjusted.")
        .between(1, 100);
    declaration.parameter("largest_cell", settings_.options.largest_cell, "The largest flat piece of a surface.")
        .in("m")
        .between(0.1, 100);
    declaration.parameter("smallest_cell", settings_.options.smallest_cell, "The smallest.").in("m").between(0.02, 100);
    declaration
        .parameter("stretch", settings_.stretch, "A run with more frames is adjusted in parts, and then as a whole.")
        .between(20, 1'000'000);
    declaration
        .parameter("position_drift", settings_.position_drift,
                   "How fast the odometry's position drifts where the LiDARs are blind, as a random walk.")
        .in("m/√m")
        .between(1e-5, 10);
    declaration
        .parameter("rotation_drift", settings_.rotation_drift,
                   "The same for its rotation. On a run of over 250 m it is taken to be that much smaller.")
        .in("rad/√m")
        .between(1e-6, 1);
  }

  void start(Setup& setup) override {
    if (lidars_.empty()) throw InputError("refining needs a LiDAR, and the rig has none; run without it");
    const std::filesystem::path& folder = setup.output_folder();
    journal_ =
        std::make_unique<Journal>(folder.empty() ? std::filesystem::temp_directory_path() : folder, lidars_, points_);
    rig_ = &setup.rig();
  }

  Job collect(const Estimate& posterior) override {
    journal_->add(posterior);
    return {};
  }

  void restart() override { journal_->restart(); }

  void finish(const State& last) override {
    last_ = last;
    journal_->follow_clocks(last);
    if (const auto scale = scale_block()) {
      calibration_.imu_scale = last.block(*scale);
      calibration_.imu_scale_sigma = last.layout().spec(*scale).prior_sigma.maxCoeff();
    }
    for (const Sensor* sensor : lidars_) {
      adjustment::Lidar& lidar = calibration_.lidars.emplace_back();
      lidar.T_body_lidar = last.mounting(*sensor);
      lidar.time_offset = last.time_offset(*sensor);
      lidar.has_beams = true;
      // Without an IMU, the first LiDAR is what the others are calibrated against.
      if (rig_->has_imu() || sensor != lidars_.front()) {
        lidar.sigma << Vec3::Constant(kRotationSigma), Vec3::Constant(kPositionSigma), kOffsetSigma;
      }
    }
  }

  void conclude(Correction& correction, Rig& rig) override {
    if (!last_) return;
    settings_.tied = !correction.surveyed.empty() || correction.placed.value_or(false);
    const std::vector<Journal::Entry>& entries = journal_->entries();
    // The adjustment's own bias in heading grows with the way, and the odometry's error only with its root.
    constexpr double kShortWay = 250;
    double way = 0;
    for (std::size_t i = 1; i < entries.size(); ++i)
      way += (entries[i].odometry.pose.p - entries[i - 1].odometry.pose.p).norm();
    settings_.rotation_drift *= kShortWay / std::max(way, kShortWay);
    const auto unchanged = std::make_shared<const adjustment::Problem>(calibration_);
    for (const Journal::Entry& entry : entries) {
      frames_.push_back({correction.apply(entry.odometry.stamp, entry.odometry.pose), unchanged});
    }
    cameras_ = correction;

    Group largest;
    std::size_t refined = 0;
    for (const auto& members : groups_of(*journal_, correction)) {
      Group group = adjust_group(*journal_, members, correction, calibration_, settings_);
      if (!is_sound(group)) continue;
      for (std::size_t i = 0; i < members.size(); ++i) frames_[members[i] - entries.data()] = group.frames[i];
      refined += members.size();
      if (group.frames.size() > largest.frames.size()) largest = std::move(group);
    }
    if (refined < entries.size()) {
      correction.notes.push_back(fmt::format("{} of {} frames are not refined: no flat surfaces agree with them.",
                                             entries.size() - refined, entries.size()));
    }
    if (refined == 0) return;
    double farthest = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const adjustment::Node& odometry = entries[i].odometry;
      farthest = std::max(farthest, (frames_[i].pose.p - correction.apply(odometry.stamp, odometry.pose).p).norm());
    }
    correction.notes.push_back(
        fmt::format("Refining moved the poses by up to {:.3f} m. A typical surface is {:.0f} mm thick.", farthest,
                    1e3 * largest.thickness.after));
    correct(correction);
    calibrate(*largest.frames.back().calibration, rig);
  }

  DeskewedScan place(const Sensor& lidar, Stamp frame, std::span<const mapping::RawReturn> returns) const override {
    const std::vector<Journal::Entry>& entries = journal_->entries();
    const auto entry = std::ranges::lower_bound(entries, frame, {}, [](const auto& one) { return one.odometry.stamp; });
    const auto index = static_cast<std::size_t>(entry - entries.begin());
    if (index >= frames_.size()) return {};
    adjustment::Problem problem = *frames_[index].calibration;
    for (std::size_t i = follows(index) ? index - 1 : index; i <= index; ++i) {
      problem.nodes.push_back({.pose = frames_[i].pose, .stamp = entries[i].odometry.stamp});
    }
    journal_->read(*entry, follows(index), problem);
    const auto is_its = [&](const adjustment::Sweep& one) { return lidars_[one.lidar]->index == lidar.index; };
    const auto sweep = std::ranges::find_if(problem.sweeps, is_its);
    if (sweep == problem.sweeps.end()) return {};

    DeskewedScan scan{.origin = lidar_path(problem, *sweep).back().p, .points = {}, .intensities = {}};
    sweep->returns.clear();
    for (const auto& [position, time, intensity] : returns) {
      sweep->returns.push_back({position, time});
      scan.intensities.push_back(intensity);
    }
    for (const Vec3& position : returns_in_map(problem, std::move(*sweep))) {
      scan.points.push_back({(position - scan.origin).cast<float>()});
    }
    return scan;
  }

  const Correction& for_cameras() const override { return cameras_; }

 private:
  std::optional<BlockId> scale_block() const {
    return rig_->has_imu() ? last_.value().layout().calibration(rig_->imu().index, inertial::kScale) : std::nullopt;
  }

  bool follows(std::size_t frame) const {
    return frame > 0 && journal_->entries()[frame - 1].segment == journal_->entries()[frame].segment;
  }

  /// Every frame gets an anchor. For the cameras, its beginning gets one too, since the odometry jumps there.
  void correct(Correction& correction) {
    correction.anchors.clear();
    correction.revisions.clear();
    cameras_ = correction;
    const std::vector<Journal::Entry>& entries = journal_->entries();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const Journal::Entry& entry = entries[i];
      correction.anchors.push_back({entry.odometry.stamp, frames_[i].pose * entry.odometry.pose.inverse()});

      const adjustment::Lidar& lidar = frames_[i].calibration->lidars.front();
      const std::size_t before = follows(i) ? i - 1 : i;
      const Stamp begin = entries[before].odometry.stamp;
      const double earlier =
          follows(i) ? (lidar.time_offset - entry.time_offset) / to_seconds(entry.odometry.stamp - begin) : 0;
      const auto add = [&](Stamp stamp, double phase, const Pose& T_odom_imu) {
        const Pose T_map_imu = interpolate(frames_[before].pose, frames_[i].pose, phase - earlier);
        cameras_.anchors.push_back({stamp, T_map_imu * lidar.T_body_lidar * (T_odom_imu * entry.mounting).inverse()});
      };
      if (follows(i)) add(begin + 1, 0, entry.begin);
      add(entry.odometry.stamp, 1, entry.odometry.pose);
    }
  }

  /// The cameras were calibrated against the first LiDAR's map, so they move with it.
  void calibrate(const adjustment::Problem& found, Rig& rig) const {
    const adjustment::Lidar& was = calibration_.lidars.front();
    const adjustment::Lidar& is = found.lidars.front();
    for (Sensor& sensor : rig.sensors) {
      if (sensor.type != kCamera) continue;
      sensor.T_imu_sensor = is.T_body_lidar * was.T_body_lidar.inverse() * sensor.T_imu_sensor;
      sensor.time_offset += is.time_offset - was.time_offset;
    }
    for (std::size_t i = 0; i < lidars_.size(); ++i) {
      rig.sensors[lidars_[i]->index].T_imu_sensor = found.lidars[i].T_body_lidar;
      rig.sensors[lidars_[i]->index].time_offset = found.lidars[i].time_offset;
    }
    const auto scale = scale_block();
    if (!scale) return;
    State change = last_.value();
    change.block(*scale) = found.imu_scale - calibration_.imu_scale;
    Sensor& imu = rig.sensors[rig_->imu().index];
    for (int axis = 0; axis < 3; ++axis) {
      const std::array columns{ImuSample{0, imu.gyroscope_matrix.col(axis), imu.accelerometer_matrix.col(axis)}};
      const ImuSample scaled = inertial::scaled(columns, change, imu).front();
      imu.gyroscope_matrix.col(axis) = scaled.angular_rate;
      imu.accelerometer_matrix.col(axis) = scaled.specific_force;
    }
  }

  int points_ = 1500;
  Settings settings_;

  const Rig* rig_ = nullptr;
  std::vector<const Sensor*> lidars_;
  std::unique_ptr<Journal> journal_;
  std::optional<State> last_;
  adjustment::Problem calibration_;  ///< As the odometry left it.
  std::vector<Adjusted> frames_;
  Correction cameras_;
};

}  // namespace plait::refine

PLAIT_PLUGIN(plait::refine::Refine, "refine", "Adjusts the whole run afterwards, with its surfaces and calibration.")
