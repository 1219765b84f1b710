#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>

#include "plait/geometry.hpp"
#include "plugins/backends/place_recognition/descriptor.hpp"

namespace plait::place_recognition {

/// What is kept of a keyframe's scans for registration: the means of their voxels, at six bytes each.
class CompactCloud {
 public:
  /// The voxels' size follows the scene's, and at most `max_points` of them are kept.
  CompactCloud(std::span<const Cloud> scans, std::size_t max_points);

  /// Appends the points, moved by `offset`.
  void unpack(const Eigen::Vector3f& offset, Cloud& cloud) const;
  float voxel_size() const { return voxel_size_; }

 private:
  std::vector<std::array<std::int16_t, 3>> points_;
  float voxel_size_ = 0;
};

/// When and where a keyframe was taken.
struct Visit {
  StampedPose odometry;
  int segment = 0;
  double travelled = 0;  ///< Since the run began, m.
};

struct Place {
  Visit visit;
  Descriptor descriptor;
  CompactCloud cloud;
};

/// The keyframes so far, in time order.
class Places {
 public:
  struct Candidate {
    std::size_t index = 0;
    Descriptor::Match match;
  };

  /// Beyond `capacity`, every other place is forgotten.
  void add(Place place, std::size_t capacity);

  /// The most similar of the places that are `eligible`. Only the `shortlist` nearest by their keys are compared whole.
  std::optional<Candidate> search(const Descriptor& query, std::size_t shortlist,
                                  const std::function<bool(const Visit&)>& eligible) const;
  /// The clouds of a place and of up to `reach` others on each side, around that place's position.
  Cloud submap(std::size_t index, std::size_t reach, const std::function<bool(const Visit&)>& eligible) const;

  const Place& operator[](std::size_t index) const { return places_[index]; }
  std::size_t size() const { return places_.size(); }

 private:
  std::deque<Place> places_;
};

}  // namespace plait::place_recognition
