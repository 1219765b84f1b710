#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "plait/geometry.hpp"

namespace plait::placing {

/// A service that reads files of points.
class CloudReader {
 public:
  static constexpr std::string_view kService = "cloud_reader/1";

  virtual ~CloudReader() = default;

  /// Calls `take` with each point, finite or not. Throws InputError.
  virtual void read(const std::filesystem::path& file, const std::function<void(const Vec3&)>& take) const = 0;
};

}  // namespace plait::placing
