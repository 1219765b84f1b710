#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "plait/backend.hpp"
#include "plait/error.hpp"
#include "plait/plugin.hpp"
#include "stretches.hpp"
#include "plugins/backends/adjustment/tune.hpp"

namespace plait::refine {

/// Adjusts the whole run once it has ended: every frame's pose, the surfaces and the calibration together.
class Refine final : public Backend {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensors(kLidar, lidars_);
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
    declaration.parameter("rotation_drift", settings_.rotation_drift, "The same for its rotation.")
        .in("rad/√m")
        .between(1e-6, 1);
  }

  void start(Setup& setup) override {
    if (lidars_.empty()) throw InputError("refining needs a LiDAR, and the rig has none; run without it");
    const std::filesystem::path& folder = setup.output_folder();
    journal_ = std::make_unique<Journal>(folder.empty() ? std::filesystem::temp_directory_path() : folder, lidars_, points_);
    rig_ = &setup.rig();
  }

  Job collect(const Estimate& posterior) override {
    journal_->add(posterior);
    for (const Sensor* antenna : rig_->of_type("gnss")) surveyed_ |= !posterior.frame().of(*antenna).records.empty();
    return {};
  }

  void restart() override { journal_->restart(); }

  void finish(const State& last) override {
    const auto scale = rig_->has_imu() ? last.layout().calibration(rig_->imu().index, inertial::kScale) : std::nullopt;
    if (scale) {
      calibration_.imu_scale = last.block(*scale);
      calibration_.imu_scale_sigma = TUNE("SCALE", 1) * last.layout().spec(*scale).prior_sigma.maxCoeff();
    }
    for (const Sensor* sensor : lidars_) {
      adjustment::Lidar& lidar = calibration_.lidars.emplace_back();
      lidar.T_body_lidar = last.mounting(*sensor);
      lidar.time_offset = last.time_offset(*sensor);
      lidar.has_beams = true;
      // Without an IMU, the first LiDAR is what the others are calibrated against.
      if (!rig_->has_imu() && sensor == lidars_.front()) continue;
      lidar.sigma << Vec3::Constant(TUNE("MR", 0.004)), Vec3::Constant(TUNE("MP", 0.01)), TUNE("MT", 0.002);
    }
  }

  void conclude(Correction& correction, Rig& rig) override {
    if (surveyed_ || correction.placed) settings_.hold = 0.1;
    std::vector<Correction::Anchor> anchors;
    for (const auto& frames : groups_of(*journal_, correction)) {
      const Adjusted adjusted = adjust_group(*journal_, frames, correction, calibration_, settings_);
      for (std::size_t i = 0; i < frames.size(); ++i) {
        anchors.push_back({frames[i]->odometry.stamp, adjusted.poses[i] * frames[i]->odometry.pose.inverse()});
      }
      for (std::size_t i = 0; i < lidars_.size(); ++i) {
        rig.sensors[lidars_[i]->index].T_imu_sensor = adjusted.lidars[i].T_body_lidar;
        rig.sensors[lidars_[i]->index].time_offset = adjusted.lidars[i].time_offset;
      }
    }
    std::ranges::sort(anchors, {}, &Correction::Anchor::stamp);
    correction.anchors = std::move(anchors);
    correction.revisions.clear();
  }

 private:
  int points_ = 1500;
  Settings settings_;

  const Rig* rig_ = nullptr;
  std::vector<const Sensor*> lidars_;
  std::unique_ptr<Journal> journal_;
  bool surveyed_ = false;
  adjustment::Problem calibration_;
};

}  // namespace plait::refine

PLAIT_PLUGIN(plait::refine::Refine, "refine", "Adjusts the whole run afterwards, with its surfaces and calibration.")
