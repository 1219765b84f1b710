#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "jump_gate.hpp"
#include "overlay.hpp"
#include "plait/backend.hpp"
#include "plait/plugin.hpp"
#include "plugins/sinks/mapping/services.hpp"
#include "survey.hpp"

namespace plait::gnss {

/// Turns satellite fixes into position constraints for a pose graph, and writes the georeferenced trajectory.
class Gnss final : public Backend, public ConstraintSource, public mapping::Georeference {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor("gnss", antenna_);
    declaration.offer<ConstraintSource>(*this);
    declaration.offer<Georeference>(*this);
    declaration.parameter("period", period_, "At most one fix in this time is used.").in("s").between(0.01, 600);
    declaration.parameter("sigma", sigma_, "The horizontal error of a fix that states none; the vertical is twice it.")
        .in("m")
        .between(1e-3, 1e3);
    declaration
        .parameter("correlation_time", correlation_time_, "A fix's error lasts this long, so such fixes count as one.")
        .in("s")
        .between(0, 3600);
    declaration.parameter("gate", rules_.sigmas, "A fix this far from its prediction is dropped.")
        .in("σ")
        .between(1, 1e6);
    declaration.parameter("drift", rules_.drift, "The odometry's error for each metre travelled, as the gate sees it.")
        .between(0, 1);
    declaration.parameter("patience", rules_.patience, "After this long with only outliers, the gate believes them.")
        .in("s")
        .between(0, 3600);
  }

  void start(Setup& setup) override { folder_ = setup.output_folder(); }

  Job collect(const Estimate& posterior) override {
    if (!folder_.empty()) trajectory_.push_back({posterior.frame().end, posterior.navigation().pose});
    std::vector<PositionConstraint> fixes;
    for (const auto& message : posterior.frame().of(*antenna_).records) {
      if (const auto fix = constraint_from(*message, posterior)) fixes.push_back(*fix);
    }
    if (fixes.empty()) return {};
    return [this, fixes = std::move(fixes)] {
      constraints_.positions.insert(constraints_.positions.end(), fixes.begin(), fixes.end());
    };
  }

  void report(Report& report) const override {
    report.add("fixes", used_);
    report.add("outliers", rejected_);
  }

  void restart() override {
    gate_.clear();
    restarted_ = true;
  }

  const Constraints& constraints() const override { return constraints_; }

  void surveyed(const Correction& /*correction*/, const Pose& T_survey_map) override { T_survey_map_ = T_survey_map; }

  void conclude(Correction& correction, Rig& /*rig*/) override {
    if (constraints_.positions.empty()) return;
    std::vector<PositionConstraint> fixes = constraints_.positions;
    for (PositionConstraint& fix : fixes) fix.moment.pose = correction.apply(fix.moment.stamp, fix.moment.pose);
    const Overlay overlay(fixes);
    on_earth_ = overlay.heading_information > kKnownHeading && (T_survey_map_ || !restarted_);
    if (!on_earth_) {
      correction.notes.emplace_back(
          "The fixes do not place the map on the Earth: they lie too close together, or the run lost track and `--with "
          "gnss` was not given.");
    }
    // If no corrector has used the fixes, the map keeps its shape.
    if (!T_survey_map_) T_survey_map_ = overlay.T_survey_path;
    if (folder_.empty()) return;
    for (StampedPose& moment : trajectory_) moment.pose = *T_survey_map_ * correction.apply(moment.stamp, moment.pose);
    survey_.write(folder_ / identity().node, trajectory_);
  }

  std::string system() const override { return on_earth_ ? survey_.utm_system() : ""; }
  Vec3 on_earth(const Vec3& position) const override { return survey_.to_utm(T_survey_map_.value() * position); }

 private:
  static constexpr double kKnownHeading = 25;  ///< The information of a σ of 0.2 rad.

  std::optional<PositionConstraint> constraint_from(const Record& message, const Estimate& estimate) {
    // A tenth of slack keeps a receiver that runs at exactly this period from losing every second fix to jitter.
    if (last_fix_ && to_seconds(message.stamp - *last_fix_) < 0.9 * period_) return std::nullopt;
    const std::optional<Survey::Fix> fix = survey_.locate(message, sigma_);
    if (!fix) return std::nullopt;
    last_fix_ = message.stamp;

    const Stamp stamp = message.stamp - from_seconds(estimate.time_offset(*antenna_));
    PositionConstraint constraint{
        {stamp, estimate.moment(stamp).pose}, estimate.mounting(*antenna_).p, fix->position, fix->covariance};
    if (!gate_.admit(constraint, rules_)) {
      ++rejected_;
      return std::nullopt;
    }
    ++used_;
    constraint.covariance *= std::max(1.0, correlation_time_ / period_);
    return constraint;
  }

  const Sensor* antenna_ = nullptr;
  double period_ = 1;
  double sigma_ = 3;
  double correlation_time_ = 5;
  JumpGate::Rules rules_;
  std::filesystem::path folder_;

  Survey survey_;
  JumpGate gate_;
  std::optional<Stamp> last_fix_;
  bool restarted_ = false;
  bool on_earth_ = false;
  int used_ = 0;
  int rejected_ = 0;
  std::vector<StampedPose> trajectory_;
  std::optional<Pose> T_survey_map_;
  Constraints constraints_;  ///< Only jobs add to it.
};

}  // namespace plait::gnss

PLAIT_PLUGIN(plait::gnss::Gnss, "gnss",
             "Satellite fixes as position constraints for a pose graph, and a georeferenced trajectory.")
