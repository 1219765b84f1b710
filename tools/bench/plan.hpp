#pragma once

#include "tools/bench/record.hpp"
#include "tools/bench/suite.hpp"

namespace plait::bench {

/// One run of one system on one recording.
struct Cell {
  const Recording* recording = nullptr;
  const System* system = nullptr;
  int repeat = 0;
  run::Request request = {};
  Job job = {};
  std::string scoring = {};  ///< As Record::scoring should be.
  Record record = {};
};

/// Throws InputError for a fault in any pipeline, rig or truth, so that none is found after hours of runs.
void check(const Suite& suite);

/// The suite's runs with their records from `out`, by recording, then repeat, then system: so the systems take turns.
/// `program` is the `plait` command.
std::vector<Cell> plan(const Suite& suite, const std::filesystem::path& out, const std::filesystem::path& program,
                       bool alone);

}  // namespace plait::bench
