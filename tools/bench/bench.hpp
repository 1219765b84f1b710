#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace plait::bench {

/// The options of `plait bench`.
struct Request {
  std::string suite;
  std::filesystem::path out;
  std::filesystem::path data = {};
  std::filesystem::path baseline = {};
  std::string executor = "local";
  std::vector<std::string> slurm_options = {};
  int jobs = 0;                                           ///< Local runs at once. 0 leaves it to the suite.
  int repeats = 0;                                        ///< 0 leaves it to the suite.
  bool retry = false;                                     ///< Whether runs that gave no result run again.
  std::filesystem::path program = {};                     ///< The `plait` command, if that is not this process.
  std::function<void(const std::string&)> progress = {};  ///< Given a line at a time.
};

struct Outcome {
  std::string text;  ///< The tables and the verdict.
  std::size_t performed = 0;
  bool interrupted = false;
  bool regressed = false;
};

/// Makes the runs that `out` lacks, scores them, and writes the tables. Throws InputError before any run.
Outcome execute(const Request& request);

/// Makes one run of a queue that the Slurm executor wrote.
void execute_task(const std::filesystem::path& queue, std::size_t index);

}  // namespace plait::bench
