#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace plait::fuzz {

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// Holds the input for parsers that take a file.
class InputFile {
 public:
  explicit InputFile(std::string_view input) { std::ofstream(path, std::ios::binary) << input; }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::unlink(path.c_str()); }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("plait-fuzz-" + std::to_string(::getpid()));
};

/// The targets of file_targets.cpp. Each throws an InputError for what it refuses.
void read_rig_file(std::string_view input);
void read_calibrations(std::string_view input);
void read_pipeline(std::string_view input);
void read_library(std::string_view input);
void read_trajectory_file(std::string_view input);
void read_frame_table(std::string_view input);
void read_map(std::string_view input);

/// Likewise, of atlas_targets.cpp.
void read_atlas(std::string_view input);
void read_atlas_block(std::string_view input);

}  // namespace plait::fuzz
