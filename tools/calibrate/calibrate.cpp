#include "tools/calibrate/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plait/installation.hpp"
#include "tools/rig_check/watch.hpp"

namespace plait::calibrate {
namespace {

/// A calibration mends no unit, mirror or missing gravity, but the rig check names them.
void ask_rig_check(const Rig& rig, const Footage& footage, std::vector<std::string>& notes) {
  rig_check::Watch watch(rig);
  for (const Message& message : footage.messages) watch.see(message);
  watch.finish();
  for (const rig_check::Finding& finding : watch.findings()) {
    if (finding.level >= rig_check::Finding::Level::kWarning) notes.push_back(describe(finding));
  }
}

/// Whether the rotation is known well enough for a run to start from, though the user gave none.
bool has_mounting(const Result& result, int sensor) {
  constexpr double kUsableSigma = 2;  // Degrees.
  return std::ranges::all_of(result.unknowns.places(sensor, Kind::kRotation), [&](int i) {
    return result.judgement.verdicts[i] != Verdict::kNotSettled && result.judgement.judged_sigma[i] < kUsableSigma;
  });
}

}  // namespace

bool Result::is_usable() const {
  return unmounted.empty() && std::ranges::count(judgement.verdicts, Verdict::kNotSettled) == 0;
}

Pipeline calibration_pipeline(const std::vector<std::string>& settings) {
  Pipeline pipeline = Pipeline::load(data_folder() / "configs/calibrate/pass.yaml");
  for (const std::string& setting : settings) pipeline.set(setting);
  return pipeline;
}

Result calibrate(const PartialRig& given, const Footage& footage, const Pipeline& pipeline, const Progress& progress) {
  Result result{given, Unknowns(given)};
  result.notes = footage.notes;
  PartialRig start = given;
  if (given.rig.has_imu()) {
    ImuNoise& noise = start.rig.sensors[given.rig.imu().index].noise;
    result.gyroscope_noise = noise_density(footage.imu, &ImuSample::angular_rate);
    result.accelerometer_noise = noise_density(footage.imu, &ImuSample::specific_force);
    if (result.gyroscope_noise) noise.gyroscope_noise_density = result.gyroscope_noise->value;
    if (result.accelerometer_noise) noise.accelerometer_noise_density = result.accelerometer_noise->value;
  }

  result.search = search({pipeline, footage, result.unknowns}, start, progress);
  result.judgement = judge(result.search, result.unknowns, start.rig, footage.seconds());
  for (const int sensor : given.unmounted) {
    if (!has_mounting(result, sensor)) result.unmounted.insert(sensor);
  }
  if (result.search.reference && !result.search.passes.back().tracked())
    result.notes.emplace_back(
        "The estimator was often unsure of its way, as in a tunnel or a crowd, so nothing that it found is trusted.");
  for (const int sensor : result.judgement.suspects) {
    result.notes.push_back(
        fmt::format("{}: its own values contradict each other, so look at it first.", given.rig.sensors[sensor].name));
  }
  if (!result.is_usable()) ask_rig_check(result.search.placed, footage, result.notes);
  return result;
}

}  // namespace plait::calibrate
