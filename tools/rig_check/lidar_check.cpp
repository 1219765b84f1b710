#include "tools/rig_check/lidar_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace plait::rig_check {
namespace {

using Level = Finding::Level;

constexpr int kMinTurns = 6;
constexpr double kMinTurning = 0.008;  ///< rad/s.
constexpr double kPlainlyOff = 3;      ///< Degrees.

Coupling coupling_of(const Sensor& lidar) { return {.gain = lidar.T_imu_sensor.R.transpose()}; }

/// The accelerometer is judged in the gyroscope's frame, or in the rig's if that one is left-handed.
ForceEvidence hear_accelerometer(std::span<const Turn> turns, const GyroFit& fit, const Case& known) {
  const Explanation& explanation = known.explanation;
  const Pose& given = known.lidar.T_imu_sensor;
  const bool as_given = explanation.axes == Explanation::Axes::kAsGiven;
  const bool left_handed = explanation.mounting().determinant() < 0;
  if (!as_given && (!known.two_axes || (left_handed && explanation.axes != Explanation::Axes::kSwapped))) return {};

  const Mat3 axes = left_handed ? Mat3(given.R * explanation.mounting().transpose()) : Mat3::Identity();
  const Coupling coupling{(known.two_axes ? explanation.freest : explanation.coupling).gain, explanation.freest.delay};
  const Mat3 R = axes * coupling.gain.transpose() / explanation.unit;
  ForceEvidence evidence = weigh_forces(ForceFit(turns, coupling, fit.bias(coupling), R), axes, given.p);
  // A wrong rotation leaves it open which frame the translation is in.
  if (!as_given && evidence.place) return {.axes = {}, .place = {}, .tells_hand = evidence.tells_hand};
  return evidence;
}

/// `level` is what the gyroscope alone has against the rig.
LidarVerdict accuse(const Case& known, Level level, const Witness& witness) {
  const ForceEvidence& forces = known.forces;
  const bool doubted = forces.axes || forces.place;
  const bool may_be_mirrored = known.two_axes && known.explanation.axes != Explanation::Axes::kAsGiven &&
                               level == Level::kFault && !forces.tells_hand;
  Finding finding = word_remedy(known, witness);
  finding.level = doubted ? std::max(level, forces.certain ? Level::kFault : Level::kWarning) : level;
  if (doubted && !forces.certain && level != Level::kFault) finding.text.insert(0, kLikely);
  const bool wants_run = may_be_mirrored || forces.wants_more;
  return {finding, !wants_run && (known.two_axes || doubted), wants_run};
}

/// `off` is the best fit's turn from the rig, and `blur` the turn that would change the rates by as much as their
/// noise, both in degrees.
Finding word_agreement(const Explanation& explanation, bool two_axes, double off, double blur, const Sensor& lidar) {
  if (two_axes && off > std::max(kPlainlyOff, blur)) {
    return {
        Level::kWarning, lidar.name,
        fmt::format("Its rotation seems {:.1f} degrees off, which costs accuracy. `plait calibrate` finds it.", off),
        ""};
  }
  const std::string text =
      two_axes
          ? fmt::format(
                "It turns as the gyroscope says. The best fit is {:.1f} ± {:.1f} degrees from the rig, with stamps {}.",
                off, blur, describe_delay(explanation.freest.delay))
          : "It turns as the gyroscope says, but mostly about one axis; its mounting about that axis is unchecked.";
  const double delay = explanation.coupling.delay;
  const bool hint = !two_axes && delay != 0;
  return {Level::kFine, lidar.name, text + (hint ? fmt::format(" Its stamps may be {}.", describe_delay(delay)) : ""),
          ""};
}

Finding word_disagreement(const GyroFit& fit, const Sensor& lidar) {
  return {
      Level::kWarning, lidar.name,
      fmt::format("It does not turn as the gyroscope says (it turns {:.2g} times as much), and no mounting, unit or "
                  "time offset within {} s explains that. Check that both are fixed to one body, that their clocks "
                  "agree, and that the LiDAR sees more than the robot itself.",
                  fit.scale(), kFarthestDelay),
      ""};
}

/// A turn is measured best from a guess that knows how the rate changed during it.
void measure_again(std::span<Turn> turns, const Coupling& guess) {
  for (auto& [burst, motion] : turns) {
    const ScanMotion again = measure_motion(burst, guess);
    if (again.sharpness > std::max(kMinSharpness, 0.95 * motion.sharpness)) motion = again;
  }
}

}  // namespace

Turn measure_turn(Burst burst, const Sensor& lidar) {
  ScanMotion motion = measure_motion(burst, coupling_of(lidar));
  if (motion.sharpness < 0.25 || motion.extra_rate.norm() > 0.2) {
    const ScanMotion alone = measure_motion(burst, {});
    if (alone.sharpness > 1.05 * motion.sharpness) motion = alone;
  }
  return {std::move(burst), motion};
}

bool looks_wrong(std::span<const Turn> turns, const Sensor& lidar) {
  const GyroFit fit(turns);
  return fit.size() >= 3 && fit.misfit(coupling_of(lidar)) > std::max(5 * kMinTurning, 0.3 * fit.misfit({}));
}

LidarVerdict check_lidar(std::span<Turn> turns, const Sensor& lidar, const Sensor& imu, const Witness& witness) {
  GyroFit fit(turns);
  if (fit.size() < kMinTurns || fit.misfit({}) < kMinTurning) {
    return {
        {Level::kUnchecked, lidar.name, "It turned too little, or saw too few surfaces, to check its mounting.", ""}};
  }
  Explanation explanation = explain(fit, lidar.T_imu_sensor.R);
  for (int round = 0; round < 2 && severity_of(explanation, lidar) >= 0.5; ++round) {
    measure_again(turns, explanation.freest);
    fit = GyroFit(turns);
    explanation = explain(fit, lidar.T_imu_sensor.R);
  }

  const double turning = fit.misfit({});
  const double as_given = fit.misfit(coupling_of(lidar));
  const double explained = fit.misfit(explanation.coupling);
  const double noise = fit.misfit(explanation.freest);
  const double second_axis = std::sqrt(fit.axes(explanation.freest).values[1]);
  const bool two_axes = second_axis > std::max(kMinTurning, 4 * noise);
  const double severity = severity_of(explanation, lidar);
  Case known{lidar, imu, explanation, two_axes};
  if (severity >= 0.5 && explained < 0.3 * turning && explained < 0.4 * as_given) {
    known.forces = hear_accelerometer(turns, fit, known);
    return accuse(known, severity < 1 ? Level::kWarning : Level::kFault, witness);
  }
  if (severity >= 1 && explained < 0.4 * turning && explained < 0.6 * as_given) {
    known.forces = hear_accelerometer(turns, fit, known);
    const Finding doubt = word_remedy(known, witness);
    return {{Level::kWarning, doubt.sensor, kLikely + doubt.text, doubt.fix, doubt.offset_alone}};
  }
  if (as_given < 0.5 * turning) {
    const bool near = !two_axes || degrees_between(explanation.freest.gain, coupling_of(lidar).gain) < kLargeAngle;
    if (severity >= 1 || !near)
      return {{Level::kUnchecked, lidar.name, "It turns roughly as the gyroscope says; the data allow no more.", ""}};
    known.explanation = {.coupling = coupling_of(lidar), .freest = explanation.freest};
    known.forces = hear_accelerometer(turns, fit, known);
    if (known.forces.axes || known.forces.place) return accuse(known, Level::kFine, witness);
    const double blur = noise / second_axis * 180 / std::numbers::pi;
    const double off = degrees_between(explanation.freest.gain.transpose(), lidar.T_imu_sensor.R);
    const bool open = off > kPlainlyOff && off <= blur;  // Brisker turns may yet tell.
    return {word_agreement(explanation, two_axes, off, blur, lidar), two_axes && !open && !known.forces.wants_more,
            known.forces.wants_more};
  }
  if (turning > 5 * kMinTurning) return {word_disagreement(fit, lidar)};
  return {{Level::kUnchecked, lidar.name, "It turned too little to check its mounting.", ""}};
}

}  // namespace plait::rig_check
