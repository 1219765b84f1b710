#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>

namespace plait::run {

/// The folder that a run fills. It keeps a list of the run's files, so that `--force` removes those and no others.
class Folder {
 public:
  /// Changes nothing yet. Throws InputError if the run may not write here.
  Folder(std::filesystem::path path, bool force);

  /// Creates the folder and removes an earlier run's files, except those whose whole path occurs in `inputs`.
  void clear(const std::string& inputs);
  /// Lists the files that have appeared since.
  void record() const;

 private:
  /// Each folder comes after its files.
  std::set<std::filesystem::path, std::greater<>> contents() const;
  std::set<std::filesystem::path> earlier_results() const;

  std::filesystem::path path_;
  std::set<std::filesystem::path> foreign_;
};

}  // namespace plait::run
