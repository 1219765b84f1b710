#include "plugins/backends/place_recognition/places.hpp"

#include <algorithm>
#include <utility>

#include "plait/statistics.hpp"
#include "plugins/backends/placing/sampling.hpp"

namespace plait::place_recognition {
namespace {

constexpr float kUnitsPerVoxel = 200;  ///< So 16 bits reach 160 voxels, or six times the median range.
constexpr float kVoxelsPerRange = 25;
constexpr std::size_t kReturnsPerPoint = 3;  ///< More would mostly fill voxels that are then left out.

float voxel_size_for(std::span<const Cloud> scans) {
  std::vector<float> ranges;
  for (const Cloud& scan : scans) {
    for (std::size_t i = 0; i < scan.size(); i += 31) ranges.push_back(scan[i].norm());
  }
  if (ranges.empty()) return 1;
  return std::clamp(median(std::move(ranges)) / kVoxelsPerRange, 0.12F, 0.8F);
}

}  // namespace

CompactCloud::CompactCloud(std::span<const Cloud> scans, std::size_t max_points) : voxel_size_(voxel_size_for(scans)) {
  const float per_metre = kUnitsPerVoxel / voxel_size_;
  Cloud returns;
  for (const Cloud& scan : scans) {
    for (const Eigen::Vector3f& point : placing::evenly(scan, kReturnsPerPoint * max_points / scans.size())) {
      if (point.cwiseAbs().maxCoeff() * per_metre <= 32000) returns.push_back(point);
    }
  }
  const Cloud means = placing::evenly(placing::voxel_means(returns, voxel_size_), max_points);
  points_.resize(means.size());
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const Eigen::Vector3i units = cell_of(means[i] * per_metre + Eigen::Vector3f::Constant(0.5F));
    for (int axis = 0; axis < 3; ++axis) points_[i][axis] = static_cast<std::int16_t>(units[axis]);
  }
}

void CompactCloud::unpack(const Eigen::Vector3f& offset, Cloud& cloud) const {
  const float unit = voxel_size_ / kUnitsPerVoxel;
  for (const auto& [x, y, z] : points_) cloud.emplace_back(offset + unit * Eigen::Vector3f(x, y, z));
}

void Places::add(Place place, std::size_t capacity) {
  if (places_.size() >= capacity) {
    for (std::size_t i = 2; i < places_.size(); i += 2) places_[i / 2] = std::move(places_[i]);
    places_.erase(places_.begin() + (std::ssize(places_) + 1) / 2, places_.end());
  }
  places_.push_back(std::move(place));
}

std::optional<Places::Candidate> Places::search(const Descriptor& query, std::size_t shortlist,
                                                const std::function<bool(const Visit&)>& eligible) const {
  std::vector<std::pair<float, std::size_t>> ranked;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const Place& place = places_[i];
    if (eligible(place.visit)) ranked.emplace_back((place.descriptor.key() - query.key()).squaredNorm(), i);
  }
  shortlist = std::min(shortlist, ranked.size());
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(shortlist));

  std::optional<Candidate> best;
  for (const auto& [key_distance, index] : std::span(ranked).first(shortlist)) {
    const Descriptor::Match match = query.match(places_[index].descriptor);
    if (!best || match.distance < best->match.distance) best = {index, match};
  }
  return best;
}

Cloud Places::submap(std::size_t index, std::size_t reach, const std::function<bool(const Visit&)>& eligible) const {
  const Visit& centre = places_[index].visit;
  Cloud cloud;
  for (std::size_t i = index - std::min(index, reach); i <= index + reach && i < places_.size(); ++i) {
    const Visit& visit = places_[i].visit;
    if (visit.segment != centre.segment || !eligible(visit)) continue;
    places_[i].cloud.unpack((visit.odometry.pose.p - centre.odometry.pose.p).cast<float>(), cloud);
  }
  return cloud;
}

}  // namespace plait::place_recognition
