#pragma once

#include <vector>

#include "model.hpp"
#include "plugins/sinks/mapping/photographer.hpp"

namespace plait::colmap {

/// Follows LiDAR returns through the photos by projecting them, for as long as they stay in view and look the same.
class Tracker {
 public:
  /// A photo keeps about one feature in each square of `spacing` pixels. A landmark that `patience` photos in a row
  /// have missed is done.
  Tracker(int spacing, int patience) : spacing_(spacing), patience_(patience) {}

  /// The features of a photo, which is the model's image number `image`, in the pixels of `pinhole`.
  std::vector<Feature> observe(const mapping::Photo& photo, const Camera& pinhole, std::uint32_t image);
  /// Hands over the landmarks that are done, or all of them.
  std::vector<Landmark> retire(bool all);

 private:
  int spacing_;
  int patience_;
  std::vector<Landmark> landmarks_;  ///< Oldest first.
  std::uint64_t next_id_ = 0;
  std::uint32_t latest_image_ = 0;
};

}  // namespace plait::colmap
