#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace plait::testkit {

/// A new temporary folder, which is removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  /// Writes a file, and the folders above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

/// A whole file. Throws if there is none.
std::string read_file(const std::filesystem::path& path);

struct CommandResult {
  int status = 0;      ///< The exit status, or 128 plus the signal that ended it.
  std::string output;  ///< Standard output and error together.
};

/// Runs the `plait` command of the same install or build tree as the library.
CommandResult run_plait(const std::vector<std::string>& arguments);

}  // namespace plait::testkit
