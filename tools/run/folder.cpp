#include "tools/run/folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <utility>

#include "plait/error.hpp"
#include "plait/output.hpp"

namespace plait::run {
namespace {

namespace fs = std::filesystem;

constexpr const char* kListing = ".plait-files";

}  // namespace

Files files_in(const fs::path& folder) {
  Files found;
  for (const fs::path& file : fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    found.insert(file.lexically_relative(folder));
  }
  return found;
}

Folder::Folder(fs::path path, bool force) : path_(std::move(path)) {
  if (path_.empty()) throw InputError("name a folder for the results with --out");
  std::error_code error;
  if (!fs::exists(path_, error)) return;
  if (!fs::is_directory(path_)) throw InputError(path_.string() + " is a file; --out names a folder");
  if (force || fs::is_empty(path_, error)) return;
  throw InputError(path_.string() + " is not empty; choose another folder, or replace earlier results with --force");
}

bool Folder::has_results() const { return fs::exists(path_ / kListing); }

void Folder::refuse_to_overwrite(const Files& files) const {
  const std::set<fs::path> earlier = earlier_results();
  for (const fs::path& file : files) {
    if (earlier.contains(file) || !fs::exists(path_ / file) || fs::is_directory(path_ / file)) continue;
    throw InputError(
        fmt::format("{} was not written by a run, and would be overwritten; move it, or choose another folder",
                    (path_ / file).string()));
  }
}

void Folder::refuse_to_remove(const fs::path& input) const {
  for (const fs::path& file : earlier_results()) {
    std::error_code missing;
    if (!fs::equivalent(path_ / file, input, missing)) continue;
    throw InputError(fmt::format("this run reads {}, which --force would replace; copy it, or choose another folder",
                                 input.string()));
  }
}

std::set<fs::path> Folder::earlier_results() const {
  std::set<fs::path> files{kListing};
  std::ifstream listing(path_ / kListing);
  for (std::string line; std::getline(listing, line);) files.insert(line);
  return files;
}

void Folder::create() const {
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), R_OK | W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw InputError(fmt::format("cannot write to the folder {}: {}", path_.string(), error.message()));
}

void Folder::clear() {
  std::error_code ignored;
  const std::set<fs::path> earlier = earlier_results();
  // A folder that still holds something stays.
  for (const fs::path& file : files_in(path_)) {
    if (earlier.contains(file)) {
      fs::remove(path_ / file, ignored);
    } else {
      foreign_.insert(file);
    }
  }
}

void Folder::record() const {
  std::string listing;
  for (const fs::path& file : files_in(path_)) {
    if (!foreign_.contains(file)) listing += file.string() + '\n';
  }
  write_file(path_ / kListing, listing);
}

}  // namespace plait::run
