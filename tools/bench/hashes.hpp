#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace plait::bench {

/// Sixteen hexadecimal digits.
std::string hash_of_text(std::string_view text);

/// Hashes the contents of files. It reads a file again only when its size or time has changed.
class Hashes {
 public:
  /// `memory` keeps the hashes from one benchmark to the next.
  explicit Hashes(std::filesystem::path memory);

  /// Of a file, or of all that a folder holds. `absent` if there is neither.
  std::string of(const std::filesystem::path& path);
  void save() const;

 private:
  std::filesystem::path memory_;
  std::map<std::string, std::string> known_;  ///< By the hash of a file's path, size and time.
  std::map<std::filesystem::path, std::string> asked_;
};

}  // namespace plait::bench
