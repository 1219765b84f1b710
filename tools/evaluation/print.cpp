#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/evaluation/evaluate.hpp"

namespace plait::evaluation {
namespace {

std::string text_row(std::string_view label, const ErrorStatistics& errors) {
  if (std::isnan(errors.rmse)) return {};
  return fmt::format("{:<30}{:>11.6f}{:>11.6f}{:>11.6f}{:>11.6f}\n", label, errors.rmse, errors.mean, errors.median,
                     errors.max);
}

std::string method_of(const Protocol& protocol) {
  std::string text =
      protocol.matching == Matching::kNearest ? "nearest pose within" : "truth interpolated across up to";
  text += fmt::format(" {:g} s, alignment {}", protocol.max_gap, name_of(protocol.alignment));
  const Vec3& arm = protocol.lever_arm;
  if (!arm.isZero()) text += fmt::format(", lever arm ({:g}, {:g}, {:g}) m", arm.x(), arm.y(), arm.z());
  return text;
}

}  // namespace

std::string to_text(const Evaluation& evaluation) {
  const double distance = evaluation.protocol.relative_distance;
  std::string text = fmt::format("Protocol  {}: {}\n", evaluation.protocol.name, method_of(evaluation.protocol));
  text += fmt::format("Coverage  {:.1f}% of the truth's time\n", std::floor(1000 * evaluation.coverage + 1e-6) / 10);
  text += fmt::format("Matched   {:.1f}% of the poses ({} of {})\n", 100 * evaluation.matched(),
                      evaluation.pairs.size(), evaluation.sought);
  if (evaluation.points) text += fmt::format("Score     {:.1f} of 100\n", *evaluation.points);
  text += fmt::format("\n{:<30}{:>11}{:>11}{:>11}{:>11}\n", "Error", "RMSE", "mean", "median", "max");
  text += text_row("position, m", evaluation.position);
  text += text_row("rotation, deg", evaluation.rotation);
  text += text_row(fmt::format("position over {:g} m, m", distance), evaluation.relative_position);
  text += text_row(fmt::format("rotation over {:g} m, deg", distance), evaluation.relative_rotation);
  for (const auto& note : evaluation.notes) text += fmt::format("\nNote: {}\n", note);
  return text;
}

std::string to_json(const Evaluation& evaluation) {
  const Protocol& protocol = evaluation.protocol;
  nlohmann::json json;
  const auto add = [&json](std::string_view prefix, std::string_view unit, const ErrorStatistics& errors) {
    json[fmt::format("{}_rmse_{}", prefix, unit)] = errors.rmse;
    json[fmt::format("{}_mean_{}", prefix, unit)] = errors.mean;
    json[fmt::format("{}_median_{}", prefix, unit)] = errors.median;
    json[fmt::format("{}_max_{}", prefix, unit)] = errors.max;
  };
  add("ate", "m", evaluation.position);
  add("ate", "deg", evaluation.rotation);
  add("rpe", "m", evaluation.relative_position);
  add("rpe", "deg", evaluation.relative_rotation);
  json["format_version"] = 1;
  json["rpe_distance_m"] = protocol.relative_distance;
  json["protocol"] = protocol.name;
  json["alignment"] = name_of(protocol.alignment);
  json["lever_arm_m"] = {protocol.lever_arm.x(), protocol.lever_arm.y(), protocol.lever_arm.z()};
  json["max_gap_s"] = protocol.max_gap;
  json["coverage"] = evaluation.coverage;
  json["complete"] = evaluation.complete();
  json["matched"] = evaluation.matched();
  json["pairs"] = evaluation.pairs.size();
  if (evaluation.points) json["score"] = *evaluation.points;
  json["breaks"] = evaluation.breaks;
  json["notes"] = evaluation.notes;
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace plait::evaluation
