#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "plait/messages.hpp"
#include "plait/rig.hpp"
#include "plait/source.hpp"

namespace plait::kitti_raw {

/// The files of one sensor in a drive.
struct Folder {
  struct Item {
    std::filesystem::path file;
    Stamp start = 0;  ///< Of a sweep. For any other message, the same as `end`.
    Stamp end = 0;
  };

  Topic topic;
  std::vector<Item> items;
  std::size_t absent = 0;  ///< Frames that lack a time or a file.
};

/// `path` if it is a drive, or else the drives in it.
std::vector<std::filesystem::path> drives_at(const std::filesystem::path& path);

/// These throw an InputError that names the file.
std::vector<Folder> read_folders(const std::filesystem::path& drive);
Rig read_rig(const std::filesystem::path& drive, const std::vector<Folder>& folders);
ImuSample read_oxts(const Folder::Item& item);
Scan read_sweep(const Folder::Item& item);

}  // namespace plait::kitti_raw
