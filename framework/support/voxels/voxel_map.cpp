#include "plait/support/voxels/voxel_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "plait/parallel.hpp"

namespace plait::voxels {
namespace {

constexpr std::size_t kFitsPerTask = 256;
/// A plane is fitted again when its voxel has grown by this factor.
constexpr float kRefitGrowth = 2;
/// The voxel size may be halved once or doubled twice, and changes when it is this many octaves from the scene's.
constexpr double kFinestOctave = -1;
constexpr double kCoarsestOctave = 2;
constexpr double kHysteresis = 0.8;
/// A smeared scan stays in the voxels, and is outnumbered only after some frames.
constexpr double kSmearMemory = 0.7;

/// Where a pose of the body puts a scan, up to a constant. A new calibration moves the body and leaves the scan.
Pose scan_pose(const Estimate& estimate, const Pose& body, const Vec3& velocity) {
  const std::vector<const Sensor*> lidars = estimate.rig().of_type(kLidar);
  if (lidars.empty()) return body;
  const Sensor& lidar = *lidars.front();
  return Pose{body.R, body.p - (estimate.time_offset(lidar) - lidar.time_offset) * velocity} * estimate.mounting(lidar);
}

}  // namespace

void VoxelMap::declare(Declaration& declaration) {
  declaration.offer<PlaneMap>(*this);
  declaration
      .parameter("voxel_size", options_.voxel_size,
                 "The edge of a voxel. With `follow_scale`, only up to a power of two.")
      .in("m")
      .between(0.02, 20);
  declaration
      .parameter("follow_scale", options_.voxels_per_spacing,
                 "Halves, doubles or quadruples the voxel size, to stay near this multiple of "
                 "the scans' leaf size; 0 for a fixed size.")
      .between(0, 100);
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

void VoxelMap::restart() {
  grid_ = {options_.voxel_size, static_cast<std::size_t>(options_.max_voxels)};
  former_ = {};
  drafts_.clear();
  milestone_.reset();
  octave_.reset();
  smear_ = 0;
  scans_ = 0;
  anchor_ = {};
  open_.clear();
}

void VoxelMap::find(std::span<const Vec3> world_points, std::span<const Plane*> planes) {
  const Pose T_store_world = anchor_.laid().inverse();
  std::vector<Vec3>& points = stored_;
  points.resize(world_points.size());
  std::ranges::transform(world_points, points.begin(), [&](const Vec3& point) { return T_store_world * point; });
  planes_.resize(points.size());
  found_.resize(points.size());
  places_.resize(points.size());
  cells_.resize(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) grid_.prefetch(cells_[i] = grid_.cell_of(points[i]));
  for (std::size_t i = 0; i < points.size(); ++i) {
    found_[i] = grid_.find(cells_[i]);
    if (found_[i] != nullptr) VoxelGrid::prefetch(found_[i]);
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (found_[i] != nullptr && !found_[i]->is_stale(now_.frame)) continue;
    const std::size_t drafted = drafts_.size();
    places_[i] = drafts_.place_of(cells_[i]);
    if (drafts_.size() > drafted) {
      if (found_[i] != nullptr) drafts_[places_[i]] = *found_[i];
      stale_.push_back(places_[i]);
    }
    found_[i] = nullptr;
  }
  refit_stale(drafts_);

  const Eigen::Matrix3f R = anchor_.laid().R.cast<float>();
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Voxel* voxel = found_[i] != nullptr ? found_[i] : &drafts_[places_[i]];
    if (!voxel->has_plane && former_.size() > 0) voxel = former_.find(former_.cell_of(points[i]));
    planes[i] = nullptr;
    if (!has_plane_under(points[i], voxel)) continue;
    Plane& plane = planes_[i] = voxel->plane;
    plane.centre = anchor_.laid() * voxel->plane.centre;
    plane.normal.noalias() = R * voxel->plane.normal;
    for (int k = 0; k < 2; ++k) plane.tilts[k].noalias() = R * voxel->plane.tilts[k];
    // Samples that came evenly over n frames have a mean age of (n + 1) / 2.
    plane.novelty = 1 / std::max(2 * (static_cast<float>(now_.frame) - voxel->plane_frame) - 1, 1.0F);
    planes[i] = &plane;
  }
}

void VoxelMap::refit_stale(VoxelGrid& grid) {
  parallel_chunks(stale_.size(), kFitsPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) refit(grid[stale_[i]]);
  });
  stale_.clear();
}

bool VoxelMap::has_plane_under(const Vec3& point, const Voxel* voxel) const {
  if (voxel == nullptr || !voxel->has_plane) return false;
  const Plane& plane = voxel->plane;
  const double height = plane.distance(point);
  const double limit = options_.lateral_limit * plane.radius;
  return (point - plane.centre).squaredNorm() - height * height <= limit * limit;
}

void VoxelMap::postpone(Voxel& voxel) {
  voxel.refit_samples = voxel.moments.samples() * kRefitGrowth + 3;
  voxel.refit_frame = std::numeric_limits<std::uint32_t>::max();
}

void VoxelMap::refit(Voxel& voxel) const {
  postpone(voxel);
  const Fit result = fit(voxel);
  voxel.has_plane = result.shape.has_value();
  if (result.shape) {
    voxel.plane = result.shape->plane(grid_.centre_of(voxel), options_.point_cap);
    voxel.plane.rough = result.rough;
    voxel.plane_frame = result.shape->mean_frame();
  }
  // A fit that leans on the neighbours is tried again after a wait that doubles each time, and that varies from voxel
  // to voxel so that the work is spread over the frames.
  const std::uint32_t wait = 2U << voxel.fits;
  const auto scatter = static_cast<std::uint32_t>(voxel.cell.dot(Eigen::Vector3i(7, 29, 53)));
  voxel.fits = static_cast<std::uint8_t>(std::min(voxel.fits + 1, 6));
  if (!result.settled) voxel.refit_frame = now_.frame + wait + scatter % wait;
}

void VoxelMap::insert(std::span<const Sample> world_samples, double spacing) {
  const Pose T_store_world = anchor_.laid().inverse();
  std::vector<Sample> samples(world_samples.begin(), world_samples.end());
  for (Sample& sample : samples) sample.position = T_store_world * sample.position;
  if (options_.voxels_per_spacing > 0) {
    const double wanted = std::log2(options_.voxels_per_spacing * spacing / options_.voxel_size);
    const bool first = !octave_;
    octave_ = std::lerp(octave_.value_or(wanted), wanted, 0.1);
    if (first || std::abs(*octave_ - std::log2(grid_.edge() / options_.voxel_size)) > kHysteresis) follow_scale();
  }

  // The stale voxels are fitted as they are before this scan, whether or not a query has drafted that fit already.
  places_.resize(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) places_[i] = grid_.place_of(grid_.cell_of(samples[i].position));
  for (const std::uint32_t place : places_) {
    Voxel& voxel = grid_[place];
    if (!voxel.is_stale(now_.frame)) continue;
    if (const Voxel* draft = drafts_.find(voxel.cell)) {
      voxel = *draft;
    } else {
      postpone(voxel);
      stale_.push_back(place);
    }
  }
  refit_stale(grid_);
  drafts_.clear();

  ++scans_;
  std::ptrdiff_t kept = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    Voxel& voxel = grid_[places_[i]];
    if ((voxel.sightings == 0 || voxel.used.frame != now_.frame) && voxel.sightings < 255) ++voxel.sightings;
    voxel.used = now_;
    if (voxel.moments.samples() < static_cast<float>(options_.point_cap) && admits(voxel, sample)) {
      voxel.moments.add((sample.position - grid_.centre_of(voxel)).cast<float>(), sample.weight,
                        static_cast<float>(now_.frame));
      samples[kept++] = sample;
    }
  }
  if (open_.empty()) return;
  OpenFrame& frame = open_.back();
  if (std::exchange(frame.edge, grid_.edge()) != grid_.edge()) frame.samples.clear();
  frame.samples.insert(frame.samples.end(), samples.begin(), samples.begin() + kept);
}

void VoxelMap::commit(const Estimate& posterior) {
  anchor_.lay(posterior);
  const Moment body = posterior.moment(posterior.frame().end);
  const Pose placed = anchor_.laid().inverse() * scan_pose(posterior, body.pose, body.velocity);
  open_.push_back({posterior.frame().end, now_.frame, 0, body.velocity, placed, placed, {}});
}

void VoxelMap::revise(const Estimate& posterior, std::span<const StampedPose> window) {
  for (; !open_.empty() && (window.empty() || open_.front().end < window.front().stamp); open_.pop_front()) {
    if (!window.empty()) settle(open_.front());
  }
  const Pose T_store_world = anchor_.T_world_store(posterior).inverse();
  for (OpenFrame& frame : open_) {
    const auto revision = std::ranges::find(window, frame.end, &StampedPose::stamp);
    if (revision != window.end()) frame.revised = T_store_world * scan_pose(posterior, revision->pose, frame.velocity);
  }
}

/// Moves a frame's samples to where its final pose puts them. They move by millimetres, and keep their voxels.
void VoxelMap::settle(const OpenFrame& frame) {
  if (frame.edge != grid_.edge()) return;
  const Pose change = frame.revised * frame.placed.inverse();
  for (const auto& [position, weight] : frame.samples) {
    Voxel& voxel = grid_[grid_.place_of(grid_.cell_of(position))];
    if (voxel.moments.samples() == 0) continue;
    const Vec3 centre = grid_.centre_of(voxel);
    voxel.moments.add((change * position - centre).cast<float>(), weight, static_cast<float>(frame.number));
    voxel.moments.add((position - centre).cast<float>(), -weight, static_cast<float>(frame.number));
  }
}

void VoxelMap::follow_scale() {
  const double octave = std::clamp(std::round(octave_.value_or(0)), kFinestOctave, kCoarsestOctave);
  const double edge = options_.voxel_size * std::exp2(octave);
  if (edge == grid_.edge()) return;
  drafts_.clear();
  scans_ = 0;
  std::swap(grid_, former_);
  if (edge != grid_.edge() || grid_.size() == 0) grid_ = {edge, static_cast<std::size_t>(options_.max_voxels)};
}

void VoxelMap::prepare(Prior& prior) {
  // A start in motion smears the very walls that would tell the speed. They must still pass as planes.
  const Estimate& estimate = prior.estimate();
  anchor_.lay(estimate);
  if (!estimate.trajectory().is_measured()) anchor_.hold(prior);
  const double seconds = to_seconds(estimate.frame().end - estimate.frame().begin);
  const double speed_sigma = std::sqrt(estimate.covariance(estimate.variable(kVelocity)).diagonal().maxCoeff());
  smear_ = std::max(kSmearMemory * smear_, std::pow(3 * speed_sigma * seconds, 2) / 12);

  // Travel is counted in whole steps, so that jitter at rest adds up to nothing.
  const Vec3& position = estimate.navigation().pose.p;
  const double step = (position - milestone_.value_or(position)).norm();
  if (!milestone_ || step > options_.voxel_size) {
    now_.travelled += static_cast<float>(step);
    milestone_ = position;
  }
  ++now_.frame;
  drafts_.clear();
  grid_.forget(now_.travelled - static_cast<float>(options_.retention));
  former_.forget(now_.travelled - static_cast<float>(options_.retention));
}

void VoxelMap::report(Report& report) const {
  report.add("voxels", static_cast<double>(grid_.size() + former_.size()));
  report.add("voxel_size", grid_.edge());
}

}  // namespace plait::voxels
