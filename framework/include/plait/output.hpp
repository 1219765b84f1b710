#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "plait/geometry.hpp"

namespace plait {

/// A file of results, for which a full disk is an error and never a short file.
class OutputFile {
 public:
  /// Creates or empties the file. Throws InputError if it cannot.
  explicit OutputFile(std::filesystem::path path);

  /// These throw std::system_error, which names the file. Only close() tells that all was written.
  void write(std::string_view bytes);
  void close();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Seconds with all nine decimals.
std::string format_stamp(Stamp stamp);
/// `time x y z qx qy qz qw` and a line end.
std::string tum_line(const StampedPose& pose);
void write_tum(const std::filesystem::path& path, std::span<const StampedPose> trajectory);

}  // namespace plait
