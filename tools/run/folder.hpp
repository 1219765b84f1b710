#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>

namespace plait::run {

/// Relative paths, with each folder after its files.
using Files = std::set<std::filesystem::path, std::greater<>>;
Files files_in(const std::filesystem::path& folder);

/// The folder that a run fills. It keeps a list of the run's files, so that `--force` removes those and no others.
class Folder {
 public:
  /// Changes nothing yet. Throws InputError if the run may not write here.
  Folder(std::filesystem::path path, bool force);

  const std::filesystem::path& path() const { return path_; }
  bool has_results() const;
  /// Throws InputError if one of these files, relative to the folder, is there already and was not written by a run.
  void refuse_to_overwrite(const Files& files) const;

  /// Throws InputError if the folder cannot be made or written.
  void create() const;
  /// Throws InputError if `input` is an earlier run's file: the new run could not be repeated.
  void refuse_to_remove(const std::filesystem::path& input) const;
  /// Removes an earlier run's files.
  void clear();
  /// Lists the files that have appeared since.
  void record() const;

 private:
  std::set<std::filesystem::path> earlier_results() const;

  std::filesystem::path path_;
  std::set<std::filesystem::path> foreign_;
};

}  // namespace plait::run
