#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace plait::calibrate {

/// The options of `plait calibrate`.
struct Request {
  std::filesystem::path recording;
  std::string rig;  ///< A shipped rig's name or a file. Empty takes what the recording describes.
  std::vector<std::string> settings;
  int threads = 0;  ///< 0 for every core.
  std::optional<double> start;
  std::optional<double> duration;
  std::filesystem::path out;
  bool force = false;
};

struct Summary {
  std::string text;  ///< For the terminal.
  bool usable = false;
};

/// Calibrates, and writes `rig.yaml` and `report.html`. Bad input is an InputError, and leaves the folder as it was.
Summary execute(const Request& request);

}  // namespace plait::calibrate
