#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/calibrate/imu_noise.hpp"
#include "tools/calibrate/verdicts.hpp"

namespace plait::calibrate {

/// A rig's calibration, with all the evidence for it.
struct Result {
  PartialRig given;
  Unknowns unknowns;
  Search search{};
  Judgement judgement{};
  std::optional<Density> gyroscope_noise{};
  std::optional<Density> accelerometer_noise{};
  std::set<int> unmounted{};  ///< The sensors that still have no mounting.
  std::vector<std::string> notes{};

  /// Whether the rig can be used: it is whole, and nothing failed to settle.
  bool is_usable() const;
};

/// The pipeline that plays the footage, with `--set`'s settings.
Pipeline calibration_pipeline(const std::vector<std::string>& settings = {});

Result calibrate(const PartialRig& given, const Footage& footage, const Pipeline& pipeline, const Progress& progress);

}  // namespace plait::calibrate
