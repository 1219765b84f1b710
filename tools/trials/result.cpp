#include "tools/trials/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace plait::trials {
namespace {

constexpr std::array<std::string_view, 8> kFates = {"ok",     "lost",    "crashed",  "time-out",
                                                    "memory", "refused", "unscored", "pending"};
constexpr std::array kFigures = {kError,         "rpe_rmse_m", "coverage",  "matched", kScore,
                                 kEndToStart,    "frames",     kLostFrames, "loops",   kFrameTime,
                                 kSlowFrameTime, kWallTime,    "cpu_s",     kMemory,   "threads"};

std::string csv_text(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

std::string_view name_of(Fate fate) { return kFates.at(static_cast<std::size_t>(fate)); }

Fate fate_named(std::string_view name) {
  const auto* found = std::ranges::find(kFates, name);
  return found == kFates.end() ? Fate::kPending : static_cast<Fate>(found - kFates.begin());
}

std::string to_csv(const std::vector<Row>& rows) {
  std::string csv = fmt::format("recording,pipeline,repeat,status,{},detail\n", fmt::join(kFigures, ","));
  for (const auto& [recording, system, repeat, result] : rows) {
    csv += fmt::format("{},{},{},{},", csv_text(recording), csv_text(system), repeat, name_of(result.fate));
    for (const char* figure : kFigures)
      csv += std::isnan(result[figure]) ? "," : fmt::format("{:.7g},", result[figure]);
    csv += csv_text(result.detail) + "\n";
  }
  return csv;
}

std::string folder_name(std::string_view name) {
  constexpr std::size_t kLongest = 200;
  std::string safe(name.substr(0, kLongest));
  std::ranges::replace_if(
      safe, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return safe.empty() || safe.starts_with('.') ? "_" + safe : safe;
}

}  // namespace plait::trials
