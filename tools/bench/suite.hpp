#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/evaluation/protocol.hpp"

namespace plait::bench {

struct Recording {
  std::string name;
  std::filesystem::path path = {};
  std::string rig = {};              ///< Empty if the recording describes its own.
  std::filesystem::path truth = {};  ///< Empty if it has its own, or there is none.
  double start = 0;
  std::optional<double> duration = {};
  bool in_means = true;
};

/// A column of the tables: one of Plait's pipelines at one point of its sweep, or another system.
struct System {
  std::string name;
  std::string pipeline = {};  ///< Empty for another system.
  std::vector<std::string> overlays = {};
  std::vector<std::string> settings = {};
  std::string family = {};                        ///< The name without the sweep.
  std::map<std::string, std::string> swept = {};  ///< These are among the settings too.

  std::vector<std::string> command = {};  ///< With placeholders such as `{recording}`, as the next two have.
  std::string trajectory = {};
  std::vector<std::string> watched = {};  ///< More files whose change reruns the command.
};

/// Errors from a paper, by the recording's name. NaN where the paper reports a failure.
struct Published {
  std::string name;
  std::string source;
  std::map<std::string, double> errors = {};
};

struct Suite {
  std::string name;
  std::string description;
  std::filesystem::path folder;
  std::vector<Recording> recordings;
  std::vector<System> systems;
  std::vector<Published> published;
  evaluation::Protocol protocol;
  int repeats = 1;
  int threads = 0;
  bool timing = true;
  bool rig_check = true;
  double seconds = 3600;
  double memory_mb = 8192;
  std::vector<std::string> notes;  ///< What was left out.
};

/// Reads a file, or the shipped suite of that name. `data` is the user's folder of recordings, or empty. Every path in
/// the result is absolute. Throws InputError.
Suite load_suite(const std::string& name_or_file, const std::filesystem::path& data);

/// `text` with each `{key}` replaced. Other braces stay.
std::string fill(std::string_view text, const std::map<std::string, std::string>& values);

}  // namespace plait::bench
