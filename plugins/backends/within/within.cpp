#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <utility>

#include "plait/backend.hpp"
#include "plait/error.hpp"
#include "plait/output.hpp"
#include "plait/plugin.hpp"
#include "plait/support/chain/keyframe_chain.hpp"
#include "plait/support/chain/sole_corrector.hpp"
#include "plugins/backends/placing/localiser.hpp"
#include "plugins/backends/placing/sampling.hpp"
#include "stored_map.hpp"

namespace plait::within {

using placing::Leg;
using placing::Localiser;

/// The corrector of a run in a stored map. The frame loop cuts the odometry into legs, and the worker places them.
class Within final : public Backend {
 public:
  void declare(Declaration& declaration) override {
    declaration.parameter("map", file_, "An atlas, or a PCD or PLY file in metres with z up.").path();
    declaration.parameter("initial_pose", initial_pose_,
                          "Roughly where the IMU starts in the map: [x, y, z, yaw in degrees], or "
                          "[x, y, z, qx, qy, qz, qw]. It is needed only among places that look alike.");
    declaration.parameter("initial_radius", initial_radius_, "How far off that, or a later suggestion, may be.")
        .in("m")
        .between(0.5, 1000);
    declaration.parameter("period", period_, "The longest time between two fits to the map.").in("s").between(0.05, 2);
    declaration.parameter("reader", reader_, "The plugin that is loaded to read a PCD or PLY file.");
    gatherer_.declare(declaration);
    chain_.declare(declaration);
  }

  void start(Setup& setup) override {
    sole_.claim(setup, identity().node);
    gatherer_.require_lidar(identity().node);
    if (file_.empty()) throw InputError(fmt::format("name a map with --within, or --set {}.map=FILE", identity().node));
    suggestion_ = read_initial_pose();
    map_.emplace(open_map(file_, reader_));
    localiser_.emplace(*map_, [this](Stamp stamp, const placing::Placement& placement) { log(stamp, placement); });
    if (setup.output_folder().empty()) return;
    log_.emplace(setup.output_folder() / (identity().node + ".csv"));
    log_->write("time,verdict,support,conflict,lead,detail\n");
  }

  void suggest(const Pose& T_map_imu) override { suggestion_ = T_map_imu; }

  Job collect(const Estimate& posterior) override {
    gatherer_.add(posterior);
    std::optional<keyframe_chain::Keyframe> keyframe = chain_.add(posterior);
    if (!keyframe && (suggestion_ || to_seconds(posterior.frame().end - leg_begin_) > 0.95 * period_)) {
      keyframe = chain_.close_leg();
    }
    if (!keyframe) return {};
    leg_begin_ = posterior.frame().end;
    return [this, leg = leg_to(*keyframe), pose = keyframe->odometry.pose,
            suggestion = std::exchange(suggestion_, std::nullopt)]() mutable {
      if (suggestion) localiser_->suggest(*suggestion, pose, initial_radius_);
      const Stamp stamp = leg.stamp;
      localiser_->add(std::move(leg));
      changed_ = {.anchors = {{stamp, localiser_->T_map_odom()}}, .loops = {}, .placed = localiser_->placed()};
    };
  }

  std::optional<Correction> correction() override { return std::exchange(changed_, std::nullopt); }

  void restart() override {
    if (const auto keyframe = chain_.end_segment()) localiser_->add(leg_to(*keyframe));
    placed_last_ = localiser_->placed();
    localiser_->restart();
  }

  void finish(const State& /*last*/) override {
    restart();
    Correction& whole = changed_.emplace();
    whole.placed = placed_last_;
    for (const Localiser::Stretch& stretch : localiser_->stretches()) {
      whole.anchors.insert(whole.anchors.end(), stretch.anchors.begin(), stretch.anchors.end());
      if (stretch.placed_at) whole.surveyed.push_back(*stretch.placed_at);
      std::vector<std::string>& told = stretch.placed_at ? whole.notes : whole.doubts;
      if (told.size() < kMostTold) told.push_back(describe(stretch));
    }
    if (log_) log_->close();
  }

 private:
  static constexpr std::size_t kMostTold = 5;

  std::optional<Pose> read_initial_pose() const {
    const std::vector<double>& v = initial_pose_;
    if (v.empty()) return std::nullopt;
    if (v.size() == 4) return Pose{exp_so3({0, 0, v[3] * std::numbers::pi / 180}), {v[0], v[1], v[2]}};
    if (v.size() == 7) {
      const Eigen::Quaterniond turn(v[6], v[3], v[4], v[5]);
      if (std::abs(turn.norm() - 1) < 0.05) return Pose{turn.normalized().toRotationMatrix(), {v[0], v[1], v[2]}};
    }
    throw InputError(
        fmt::format("the initial pose [{}] must be x, y, z and either a yaw in degrees or a unit "
                    "quaternion qx, qy, qz, qw",
                    fmt::join(v, ", ")));
  }

  Leg leg_to(const keyframe_chain::Keyframe& keyframe) {
    const auto& [stamp, pose] = keyframe.odometry;
    return {stamp, pose.p, keyframe.drift, gatherer_.take(pose.p)};
  }

  void log(Stamp stamp, const placing::Placement& placement) {
    if (!log_) return;
    log_->write(fmt::format("{},{},{:.3f},{:.3f},{:.3f},{}\n", format_stamp(stamp), to_string(placement.verdict),
                            placement.support, placement.conflict, placement.lead, placement.detail));
  }

  std::string describe(const Localiser::Stretch& stretch) const {
    const auto seconds = [&](Stamp stamp) { return to_seconds(stamp - localiser_->stretches().front().begin); };
    if (stretch.placed_at) {
      const double adrift = to_seconds(stretch.adrift);
      return fmt::format(
          "The rig was placed in {} after {:.1f} s.{}", file_, seconds(*stretch.placed_at),
          adrift < 1 ? "" : fmt::format(" For {:.0f} s from then on, the map could not confirm its place.", adrift));
    }
    const std::string when =
        localiser_->stretches().size() == 1
            ? "never placed"
            : fmt::format("not placed from {:.1f} to {:.1f} s", seconds(stretch.begin), seconds(stretch.end));
    return fmt::format("The rig was {} in {}, so those poses are not in its frame: {}.", when, file_,
                       stretch.looked_alike
                           ? "what it saw fits more than one place; an initial pose may tell them apart"
                           : "no place there fits what it saw");
  }

  std::string file_;
  std::vector<double> initial_pose_;
  double initial_radius_ = 2;
  double period_ = 0.5;
  std::string reader_ = "pcl_cloud";

  keyframe_chain::SoleCorrector sole_;
  keyframe_chain::KeyframeChain chain_;
  placing::Gatherer gatherer_{1000, 40};
  Stamp leg_begin_ = 0;
  std::optional<Pose> suggestion_;

  // The worker's.
  std::optional<placing::Map> map_;
  std::optional<Localiser> localiser_;
  std::optional<Correction> changed_;
  bool placed_last_ = false;
  std::optional<OutputFile> log_;
};

}  // namespace plait::within

PLAIT_PLUGIN(plait::within::Within, "within", "Places the run in an atlas or a point cloud, and keeps it there.")
