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

Folder::Folder(fs::path path, bool force) : path_(std::move(path)) {
  if (path_.empty()) throw InputError("name a folder for the results with --out");
  std::error_code error;
  if (!fs::exists(path_, error)) return;
  if (!fs::is_directory(path_)) throw InputError(path_.string() + " is a file; --out names a folder");
  if (fs::is_empty(path_, error)) return;
  if (!force) {
    throw InputError(path_.string() + " is not empty; choose another folder, or replace earlier results with --force");
  }
  const std::set<fs::path> earlier = earlier_results();
  for (const char* name : {"rig.yaml", "pipeline.yaml"}) {
    if (!fs::exists(path_ / name, error) || earlier.contains(name)) continue;
    throw InputError(
        fmt::format("{} was not written by a run, and would be overwritten; move it, or choose another "
                    "folder",
                    (path_ / name).string()));
  }
}

std::set<fs::path, std::greater<>> Folder::contents() const {
  std::set<fs::path, std::greater<>> found;
  for (const fs::path& file : fs::recursive_directory_iterator(path_, fs::directory_options::skip_permission_denied)) {
    found.insert(file.lexically_relative(path_));
  }
  return found;
}

std::set<fs::path> Folder::earlier_results() const {
  std::set<fs::path> files{"trajectory.tum", "odometry.tum", "frames.csv", "summary.json", "report.html", kListing};
  std::ifstream listing(path_ / kListing);
  for (std::string line; std::getline(listing, line);) files.insert(line);
  return files;
}

void Folder::clear(const std::string& inputs) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), R_OK | W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw InputError(fmt::format("cannot write to the folder {}: {}", path_.string(), error.message()));

  const std::set<fs::path> earlier = earlier_results();
  // A folder that still holds something stays.
  for (const fs::path& file : contents()) {
    const bool is_input = inputs.find(fs::absolute(path_ / file).lexically_normal().string()) != std::string::npos;
    if (!earlier.contains(file)) foreign_.insert(file);
    if (earlier.contains(file) && !is_input) fs::remove(path_ / file, error);
  }
}

void Folder::record() const {
  std::string listing;
  for (const fs::path& file : contents()) {
    if (!foreign_.contains(file)) listing += file.string() + '\n';
  }
  write_file(path_ / kListing, listing);
}

}  // namespace plait::run
