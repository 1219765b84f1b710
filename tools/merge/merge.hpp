#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace plait::merge {

/// The options of `plait merge`.
struct Request {
  std::vector<std::string> atlases;
  std::filesystem::path out;
  int threads = 0;  ///< 0 for every core.
  bool force = false;
};

struct Summary {
  std::size_t visits = 0;
  std::size_t points = 0;   ///< In map.ply.
  std::size_t dropped = 0;  ///< Those that were there on one visit only.
};

/// Joins the atlases in the first one's frame, and writes `atlas`, `map.ply` and each one's trajectory. Throws
/// InputError, and writes nothing, if one of them cannot be placed.
Summary execute(const Request& request);

}  // namespace plait::merge
