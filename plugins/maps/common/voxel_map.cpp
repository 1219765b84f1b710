#include "plugins/maps/common/voxel_map.hpp"

#include <algorithm>
#include <limits>

#include "plait/parallel.hpp"

namespace plait::voxels {
namespace {

constexpr std::size_t kFitsPerTask = 128;
/// A plane is fitted again when its voxel has grown by this factor.
constexpr float kRefitGrowth = 1.5F;
/// Every voxel's age is looked at once in this many frames.
constexpr std::size_t kSweepFrames = 64;

}  // namespace

void VoxelMap::declare(Declaration& declaration) {
  declaration.offer<PlaneMap>(*this);
  declaration.parameter("voxel_size", options_.voxel_size, "The edge of a voxel.").in("m").between(0.02, 20);
  declaration.parameter("point_cap", options_.point_cap, "A voxel takes no more samples than this.")
      .between(5, 100'000);
  declaration
      .parameter("lateral_limit", options_.lateral_limit,
                 "A point farther than this many radii from a plane's centre, along the plane, does not match it.")
      .between(0.5, 100);
  declaration.parameter("retention", options_.retention, "A voxel is dropped after this much travel without use.")
      .in("m")
      .between(1, 1e6);
  declaration.parameter("max_voxels", options_.max_voxels, "Past this many voxels, the longest unused are dropped.")
      .between(1000, 50'000'000);
}

void VoxelMap::start(Setup& /*setup*/) {
  // Pages that are never written take no memory, and the array then never has to move.
  voxels_.reserve(static_cast<std::size_t>(options_.max_voxels) * 5 / 4);
}

void VoxelMap::restart() {
  index_.clear();
  voxels_.clear();
  milestone_.reset();
}

std::uint32_t VoxelMap::voxel_at(const Vec3& point) {
  const Eigen::Vector3i cell = cell_of<double>(point * (1 / options_.voxel_size));
  const auto [entry, is_new] = index_.try_emplace(key_of(cell), static_cast<std::uint32_t>(voxels_.size()));
  if (is_new) {
    Voxel& voxel = voxels_.emplace_back();
    voxel.cell = cell;
  }
  return entry->second;
}

void VoxelMap::find(std::span<const Vec3> points, std::span<const Plane*> planes) {
  places_.resize(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) places_[i] = voxel_at(points[i]);

  stale_.clear();
  for (const std::uint32_t place : places_) {
    Voxel& voxel = voxels_[place];
    voxel.seen_at = static_cast<float>(travelled_);
    voxel.seen_frame = frame_;
    if (voxel.moments.samples() < voxel.refit_samples && frame_ < voxel.refit_frame) continue;
    voxel.refit_samples = voxel.moments.samples() * kRefitGrowth + 3;
    voxel.refit_frame = std::numeric_limits<std::uint32_t>::max();
    stale_.push_back(place);
  }
  parallel_chunks(stale_.size(), kFitsPerTask, [this](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) refit(voxels_[stale_[i]]);
  });

  const double limit = options_.lateral_limit * options_.lateral_limit;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Voxel& voxel = voxels_[places_[i]];
    const Plane& plane = voxel.plane;
    const double height = plane.distance(points[i]);
    const double lateral = (points[i] - plane.centre).squaredNorm() - height * height;
    planes[i] = voxel.has_plane && lateral <= limit * plane.radius * plane.radius ? &plane : nullptr;
  }
}

void VoxelMap::refit(Voxel& voxel) const {
  const Fit result = fit(voxel);
  voxel.has_plane = result.plane.has_value();
  if (result.plane) voxel.plane = *result.plane;
  // A fit that leans on the neighbours is tried again after a wait that doubles each time, and that varies from voxel
  // to voxel so that the work is spread over the frames.
  const std::uint32_t wait = 1U << std::min<unsigned>(voxel.fits, 7U);
  voxel.fits = static_cast<std::uint8_t>(std::min(voxel.fits + 1, 100));
  if (!result.settled) voxel.refit_frame = frame_ + wait + CellHash()(key_of(voxel.cell)) % wait;
}

void VoxelMap::insert(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    Voxel& voxel = voxels_[voxel_at(sample.position)];
    voxel.seen_at = static_cast<float>(travelled_);
    voxel.seen_frame = frame_;
    if (voxel.moments.samples() < static_cast<float>(options_.point_cap) && admits(voxel, sample)) {
      voxel.moments.add((sample.position - centre_of(voxel)).cast<float>(), sample.weight);
    }
  }
}

void VoxelMap::commit(const Estimate& posterior) {
  // Travel is counted in whole steps, so that jitter at rest adds up to nothing.
  const Vec3& position = posterior.navigation().pose.p;
  const double step = (position - milestone_.value_or(position)).norm();
  if (!milestone_ || step > options_.voxel_size) {
    travelled_ += step;
    milestone_ = position;
  }
  ++frame_;
  forget_old_voxels();
}

void VoxelMap::forget_old_voxels() {
  for (std::size_t budget = voxels_.size() / kSweepFrames; budget > 0 && !voxels_.empty(); --budget) {
    sweep_ = (sweep_ + 1) % voxels_.size();
    if (travelled_ - voxels_[sweep_].seen_at > options_.retention) remove(sweep_);
  }
  if (voxels_.size() <= static_cast<std::size_t>(options_.max_voxels)) return;

  places_.resize(voxels_.size());
  std::ranges::transform(voxels_, places_.begin(), &Voxel::seen_frame);
  const auto cut = places_.end() - static_cast<std::ptrdiff_t>(options_.max_voxels) * 3 / 4;
  std::ranges::nth_element(places_, cut);
  for (std::size_t place = voxels_.size(); place-- > 0;) {
    if (voxels_[place].seen_frame < *cut) remove(place);
  }
}

void VoxelMap::remove(std::size_t place) {
  const CellKey key = key_of(voxels_[place].cell);
  voxels_[place] = voxels_.back();
  index_[key_of(voxels_[place].cell)] = static_cast<std::uint32_t>(place);
  index_.erase(key);
  voxels_.pop_back();
}

void VoxelMap::report(Report& report) const { report.add("voxels", static_cast<double>(voxels_.size())); }

}  // namespace plait::voxels
