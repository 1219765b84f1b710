#include "tools/calibrate/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/rig_import/import.hpp"

namespace plait::calibrate {
namespace {

using Row = std::vector<report::Table::Cell>;

/// The unknowns of one quantity that share a verdict.
struct Group {
  std::vector<int> places;
  Verdict verdict;
  bool is_whole;
};

std::vector<Group> groups_of(const Result& result) {
  std::vector<Group> groups;
  for (const std::vector<int>& quantity : result.unknowns.quantities()) {
    std::map<Verdict, std::vector<int>> sorted;
    for (const int i : quantity) sorted[result.judgement.verdicts[i]].push_back(i);
    const std::size_t axes = traits_of(result.unknowns[quantity.front()].kind).axes.size();
    for (const auto& [verdict, places] : sorted) groups.push_back({places, verdict, places.size() == axes});
  }
  return groups;
}

std::string name_of(const Result& result, const Group& group) {
  const Unknown& first = result.unknowns[group.places.front()];
  const Traits& traits = traits_of(first.kind);
  std::string name = fmt::format("{} {}", result.given.rig.sensors[first.sensor].name, traits.name);
  for (const int i : group.is_whole ? std::vector<int>() : group.places)
    name += fmt::format(" {}", traits.axes[result.unknowns[i].axis]);
  return name;
}

/// The group's entries of `values`, or of many only the largest.
std::string numbers_of(const Result& result, const Group& group, const VecX& values, bool largest = false) {
  const Traits& traits = traits_of(result.unknowns[group.places.front()].kind);
  const int decimals = traits.unit == "mm" ? 1 : 2;
  const double steps = std::pow(10, decimals);
  std::vector<double> shown;
  for (const int i : group.places) shown.push_back(std::round(traits.in_unit * values[i] * steps) / steps + 0.0);
  const bool many = shown.size() > 3;
  if (many || largest) shown = {std::abs(std::ranges::max(shown, {}, [](double value) { return std::abs(value); }))};
  return fmt::format("{}{:.{}f}{}{}", many && !largest ? "up to " : "", fmt::join(shown, ", "), decimals,
                     traits.unit == "°" ? "" : " ", traits.unit);
}

Row row_of(const Result& result, const Group& group) {
  const Unknowns& unknowns = result.unknowns;
  const Unknown& first = unknowns[group.places.front()];
  const Rig& rig = result.judgement.rig;
  const bool found = group.verdict == Verdict::kFound;
  const bool open = !first.stated && result.unmounted.contains(first.sensor);
  const Rig blank{.sensors = std::vector<Sensor>(rig.sensors.size()), .forward = {}};
  std::string change = first.stated ? "kept" : "none given";
  if (found && first.stated) change = numbers_of(result, group, unknowns.minus(rig, result.given.rig));
  return {{name_of(result, group)},
          {open ? "-" : numbers_of(result, group, unknowns.minus(rig, blank))},
          {change},
          {found ? numbers_of(result, group, result.judgement.judged_sigma, true) : "-"},
          {std::string(to_string(group.verdict)), found, group.verdict == Verdict::kNotSettled}};
}

Row noise_row(const std::string& name, const std::optional<Density>& found, double given, std::string_view unit) {
  if (!found) return {{name}, {fmt::format("{:.2g} {}", given, unit)}, {"kept"}, {"-"}, {"not observable"}};
  return {{name},
          {fmt::format("{:.2g} {}", found->value, unit)},
          {fmt::format("x {:.2f}", found->value / given)},
          {fmt::format("{:.0f} %", 100 * found->sigma / found->value)},
          {"found", true}};
}

std::string_view advice_on(const Result& result, const Group& group) {
  const Unknown& first = result.unknowns[group.places.front()];
  if (group.verdict == Verdict::kNotSettled) {
    return "The passes, or the parts of the recording, disagree. Check that the sensors are fixed to each other, that "
           "their stamps are steady and that the lens model is right. Record in a still place with plenty of surfaces.";
  }
  const auto is_found = [&](int i) { return result.judgement.verdicts[i] == Verdict::kFound; };
  const auto has_rotation = [&](int sensor) {
    return std::ranges::any_of(result.unknowns.places(sensor, Kind::kRotation), is_found);
  };
  if (result.given.rig.sensors[first.sensor].type == kCamera && !has_rotation(first.sensor)) {
    return "Walk and turn the rig where the camera sees lit, textured surfaces that a LiDAR sees too.";
  }
  if (result.given.rig.sensors[first.sensor].type == kLidar && !has_rotation(first.sensor))
    return "Turn the rig about all three axes, where the LiDAR sees surfaces that face several ways.";
  return traits_of(first.kind).advice;
}

double rounded(double value, int digits) { return std::stod(fmt::format("{:.{}g}", value, digits)); }

/// A value that is kept is as good as the user said. If they did not say, it is left to a run's own default, unless it
/// shares its key with values that were found.
std::optional<double> sigma_for(const Result& result, const Group& group, int i) {
  const Unknown& one = result.unknowns[i];
  if (group.verdict == Verdict::kFound || !one.stated) return rounded(result.judgement.sigma[i], 2);
  const double said = one.sigma_in(result.given.rig).value_or(0);
  if (said > 0) return said;
  for (int k = 0; k < result.unknowns.size(); ++k) {
    const Unknown& other = result.unknowns[k];
    if (other.sensor == one.sensor && other.own_key() == one.own_key() &&
        result.judgement.verdicts[k] == Verdict::kFound)
      return rounded(one.prior, 2);
  }
  return std::nullopt;
}

/// Gives the sensor the σ of a group, and the remark that goes with it.
void annotate(rig_import::DraftSensor& draft, const Result& result, const Group& group) {
  const Unknown& first = result.unknowns[group.places.front()];
  std::map<std::string, double>& sigmas = draft.sensor.sigmas;
  const std::string shared(traits_of(first.kind).key);
  std::string remark(to_string(group.verdict));
  if (group.verdict != Verdict::kFound) remark += first.stated ? ", and kept as given" : ", and only a guess";
  if (first.own_key() == shared && (!group.is_whole || shared == "scale"))
    remark = name_of(result, group).substr(draft.sensor.name.size() + 1) + " " + remark;

  const auto [low, high] = std::ranges::minmax(group.places, {}, [&](int i) { return result.judgement.sigma[i]; });
  const bool alike = group.is_whole && group.verdict == Verdict::kFound &&
                     result.judgement.sigma[high] < 2 * result.judgement.sigma[low];
  for (const int i : group.places) {
    const Unknown& one = result.unknowns[i];
    const bool unsaid = group.is_whole && !sigma_for(result, group, i);
    const std::string key = alike || unsaid ? shared : one.own_key();
    const bool is_new = !draft.remarks.contains(key);
    if (const std::optional<double> sigma = sigma_for(result, group, i))
      sigmas[key] = std::max(is_new ? 0 : sigmas[key], *sigma);
    if (alike && one.own_key() != shared) sigmas.erase(one.own_key());
    if (!draft.remarks[key].ends_with(remark)) draft.remarks[key] += (is_new ? "" : "; ") + remark;
  }
}

/// Drops the digits that mean nothing.
void tidy(Sensor& sensor) {
  sensor.noise.gyroscope_noise_density = rounded(sensor.noise.gyroscope_noise_density, 6);
  sensor.noise.accelerometer_noise_density = rounded(sensor.noise.accelerometer_noise_density, 6);
  if (!sensor.recorded_camera) return;
  Camera::Calibration calibration = sensor.recorded_camera->calibration();
  for (double& value : calibration.intrinsics) value = rounded(value, 9);
  sensor.recorded_camera = Camera(calibration);
}

}  // namespace

std::string headline(const Result& result) {
  std::vector<std::string> open;
  for (const int sensor : result.unmounted) open.push_back(result.given.rig.sensors[sensor].name);
  if (!open.empty())
    return fmt::format("No mounting was found for {}, so the rig is not whole.", fmt::join(open, ", "));
  if (!result.is_usable()) return "The calibration did not settle. What did not keeps the value that it had.";
  const auto found = std::ranges::count(result.judgement.verdicts, Verdict::kFound);
  if (found == result.unknowns.size()) return "Every mounting, clock, lens and scale was found.";
  if (found == 0) return "This recording shows no mounting, clock, lens or scale, so they stay as they were.";
  return "The rig is calibrated as far as this recording shows it.";
}

report::Table verdict_table(const Result& result) {
  report::Table table{.title = "Verdicts", .header = {"Quantity", "Value", "Change", "Sigma", "Verdict"}};
  const Rig& given = result.given.rig;
  if (given.has_imu()) {
    const Sensor& imu = given.imu();
    table.rows = {noise_row(imu.name + " gyroscope noise", result.gyroscope_noise, imu.noise.gyroscope_noise_density,
                            "rad/s/√Hz"),
                  noise_row(imu.name + " accelerometer noise", result.accelerometer_noise,
                            imu.noise.accelerometer_noise_density, "m/s²/√Hz")};
    if (!result.gyroscope_noise || !result.accelerometer_noise)
      table.notes.emplace_back("For the IMU's noise: Record its raw readings at 80 Hz or more, with little shaking.");
  }
  std::map<std::string_view, std::vector<std::string>> wanting;
  for (const Group& group : groups_of(result)) {
    table.rows.push_back(row_of(result, group));
    if (group.verdict != Verdict::kFound) wanting[advice_on(result, group)].push_back(name_of(result, group));
  }
  for (const auto& [advice, names] : wanting)
    table.notes.push_back(fmt::format("For {}: {}", fmt::join(names, ", "), advice));
  if (result.search.reference && result.search.sensors.size() > (given.has_imu() ? 2 : 1)) {
    table.notes.push_back(
        fmt::format("Values are along the IMU's axes. The other sensors' sigmas and verdicts are against `{}`.",
                    given.sensors[*result.search.reference].name));
  }
  return table;
}

std::string rig_file(const Result& result, const std::vector<std::string>& inputs) {
  rig_import::Draft draft = rig_import::draft_of({result.judgement.rig, result.unmounted}, "");
  draft.notes = {headline(result), "Each value's verdict is beside its `sigma`, or at the end of its sensor."};
  for (const Group& group : groups_of(result)) {
    const Unknown& first = result.unknowns[group.places.front()];
    if (first.stated || !result.unmounted.contains(first.sensor)) annotate(draft.sensors[first.sensor], result, group);
  }
  for (rig_import::DraftSensor& one : draft.sensors) {
    tidy(one.sensor);
    one.origins[rig_import::Part::kNoise] =
        result.gyroscope_noise && result.accelerometer_noise
            ? "The densities were found. The random walks need hours at rest, and are as given."
            : "The noise was not wholly observable. What was not is as given.";
  }
  return write_draft(draft, inputs, "calibrate").yaml;
}

}  // namespace plait::calibrate
