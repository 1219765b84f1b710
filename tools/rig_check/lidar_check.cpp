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
constexpr double kLargeAngle = 10;     ///< Degrees: a fault. Half of it, or of kLargeOffset, earns a warning.
constexpr double kDegree = std::numbers::pi / 180;

Coupling coupling_of(const Sensor& lidar) { return {.gain = lidar.T_imu_sensor.R.transpose()}; }

/// The simplest change to the rig under which LiDAR and gyroscope agree.
struct Explanation {
  enum class Axes { kAsGiven, kInverted, kSwapped, kTurned };

  Axes axes = Axes::kAsGiven;
  double unit = 1;  ///< What the gyroscope's readings must be multiplied by.
  Coupling coupling;
  Coupling freest;  ///< The best fit with the rotation and the delay both free.

  /// R_imu_lidar, or a mirror if the IMU's axes are left-handed.
  Mat3 mounting() const { return coupling.gain.transpose() / unit; }
};

/// Each simpler explanation is taken unless a freer one fits clearly better.
Explanation explain(const GyroFit& fit, const Mat3& R_imu_lidar) {
  using Axes = Explanation::Axes;
  const double scale = fit.scale();
  const double unit = std::pow(kDegree, std::clamp(std::round(std::log(scale) / std::log(kDegree)), -1.0, 1.0));
  const Mat3 given = unit * R_imu_lidar.transpose();

  const Coupling retimed = fit.with_best_delay(given);
  const Coupling turned = fit.with_best_rotation(given);
  const Coupling mirrored = fit.with_best_rotation(-given);
  Coupling freest = fit.misfit(turned) < fit.misfit(retimed) ? turned : retimed;
  if (fit.misfit(mirrored) < 0.6 * fit.misfit(freest)) freest = mirrored;
  const double good_enough = 1.3 * fit.misfit(freest) + 0.02 * fit.misfit({});

  const auto best_swap = [&](const Mat3& before, const Mat3& after) {
    Coupling best{given, freest.delay};
    for (const Mat3& swap : axis_swaps()) {
      const Coupling swapped{before * swap * after, freest.delay};
      const bool same_hand = swapped.gain.determinant() * freest.gain.determinant() > 0;
      if (same_hand && fit.misfit(swapped) < fit.misfit(best)) best = swapped;
    }
    return best;
  };
  const std::vector<std::pair<Axes, Coupling>> candidates{{Axes::kAsGiven, retimed},
                                                          {Axes::kInverted, {given.transpose(), freest.delay}},
                                                          {Axes::kSwapped, best_swap(given, Mat3::Identity())},
                                                          {Axes::kTurned, best_swap(Mat3::Identity(), given)},
                                                          {Axes::kTurned, freest}};
  for (const auto& [axes, coupling] : candidates) {
    const bool small_delay = std::abs(coupling.delay) < kLargeOffset / 2;
    if (fit.misfit({coupling.gain}) <= good_enough) return {axes, unit, {coupling.gain}, freest};
    if (fit.misfit(coupling) <= good_enough) {
      return {axes, unit, {coupling.gain, small_delay ? 0 : coupling.delay}, freest};
    }
  }
  return {Axes::kTurned, unit, freest, freest};
}

/// How far an explanation is from the rig, where 1 is a fault.
double severity_of(const Explanation& explanation, const Sensor& lidar) {
  if (explanation.unit != 1 || explanation.mounting().determinant() < 0) return 1;
  return std::max(degrees_between(explanation.mounting(), lidar.T_imu_sensor.R) / kLargeAngle,
                  std::abs(explanation.coupling.delay) / kLargeOffset);
}

/// As in "y x -z": the axes of the readings that serve as x, y and z.
std::string name_axes(const Mat3& swap) {
  std::vector<std::string> names;
  for (int row = 0; row < 3; ++row) {
    int column = 0;
    swap.row(row).cwiseAbs().maxCoeff(&column);
    names.push_back(fmt::format("{}{}", swap(row, column) < 0 ? "-" : "", "xyz"[column]));
  }
  return fmt::format("{}", fmt::join(names, " "));
}

/// Says what is wrong with the axes, and returns the mounting to suggest.
Pose word_axes(const Explanation& explanation, bool two_axes, const Sensor& lidar, const Sensor& imu,
               Finding& finding) {
  using Axes = Explanation::Axes;
  const Pose& given = lidar.T_imu_sensor;
  const Mat3 swap = given.R * explanation.mounting().transpose();
  if (explanation.axes == Axes::kAsGiven) return given;
  if (explanation.axes == Axes::kInverted) {
    finding.text += "Its T_imu_sensor is inverted: it must map the LiDAR's points into the IMU's frame. ";
    return given.inverse();
  }
  if (!two_axes) {
    finding.text +=
        "It turns about another axis than the gyroscope says, so the rotation in T_imu_sensor is wrong or the IMU's "
        "axes are swapped. To learn the right one, record with the rig tilting as well as turning. ";
    return given;
  }
  if (swap.determinant() < 0) {
    finding.text += "The IMU's axes are left-handed, which no mounting can mend: two are swapped or one is negated. ";
    if (explanation.axes == Axes::kSwapped) {
      finding.text += fmt::format("Its x, y and z should be what it reports as {}. ", name_axes(swap));
      if (!imu.hints.contains("axes")) finding.fix += fmt::format("  hints: {{axes: {}}}\n", name_axes(swap));
    }
    return given;
  }
  finding.text += fmt::format("The rotation in its T_imu_sensor is {:.0f} degrees off",
                              degrees_between(explanation.mounting(), given.R));
  if (explanation.axes == Axes::kSwapped) {
    finding.text += fmt::format(
        ", as if axes were swapped: the rig's x, y and z are the IMU's {}. If it is the IMU that is turned, the other "
        "sensors' mountings are off by the same. ",
        name_axes(swap));
  } else {
    finding.text += ". The one found here is good to a few degrees, and the translation is left as it was. ";
  }
  return {explanation.mounting(), given.p};
}

Finding word_fault(const Explanation& explanation, bool two_axes, const Sensor& lidar, const Sensor& imu) {
  Finding finding{severity_of(explanation, lidar) < 1 ? Level::kWarning : Level::kFault, lidar.name, "", ""};
  if (explanation.unit != 1) {
    const bool degrees = explanation.unit < 1;
    finding.text += fmt::format("The gyroscope reads 57 times {} than the LiDAR turns: it reports {} per second. ",
                                degrees ? "more" : "less", degrees ? "degrees" : "radians");
    finding.fix += fmt::format("  angular_rate_unit: {}\n", degrees ? "deg/s" : "rad/s");
  }
  const Pose mounting = word_axes(explanation, two_axes, lidar, imu, finding);
  const double delay = explanation.coupling.delay;
  if (delay != 0) finding.text += fmt::format("Its stamps are {} by the IMU's clock. ", describe_delay(delay));
  finding.text.pop_back();
  if (!finding.fix.empty()) finding.fix = fmt::format("{}:\n{}", imu.name, finding.fix);
  finding.fix += fix_for(lidar, mounting, delay);
  return finding;
}

Finding word_agreement(const Explanation& explanation, bool two_axes, const Sensor& lidar) {
  const std::string text =
      two_axes
          ? fmt::format("It turns as the gyroscope says. The best fit is {:.1f} degrees from the rig, with stamps {}.",
                        degrees_between(explanation.freest.gain.transpose(), lidar.T_imu_sensor.R),
                        describe_delay(explanation.freest.delay))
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
                  fit.scale(), kMaxDelay),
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

LidarVerdict check_lidar(std::span<Turn> turns, const Sensor& lidar, const Sensor& imu) {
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
  const bool two_axes = std::sqrt(fit.axes(explanation.freest).values[1]) > std::max(kMinTurning, 4 * noise);
  const double severity = severity_of(explanation, lidar);
  if (severity >= 0.5 && explained < 0.3 * turning && explained < 0.4 * as_given) {
    return {word_fault(explanation, two_axes, lidar, imu), two_axes};
  }
  if (severity >= 1 && explained < 0.4 * turning && explained < 0.6 * as_given) {
    Finding doubt = word_fault(explanation, two_axes, lidar, imu);
    return {{Level::kWarning, doubt.sensor, kLikely + doubt.text, doubt.fix}};
  }
  if (as_given < 0.5 * turning) {
    const bool near = !two_axes || degrees_between(explanation.freest.gain, coupling_of(lidar).gain) < kLargeAngle;
    if (severity < 1 && near) return {word_agreement(explanation, two_axes, lidar), two_axes};
    return {{Level::kUnchecked, lidar.name, "It turns roughly as the gyroscope says; the data allow no more.", ""}};
  }
  if (turning > 5 * kMinTurning) return {word_disagreement(fit, lidar)};
  return {{Level::kUnchecked, lidar.name, "It turned too little to check its mounting.", ""}};
}

}  // namespace plait::rig_check
