#include "tools/rig_check/collector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plait::rig_check {
namespace {

constexpr std::size_t kPointsPerBurst = 6000;
constexpr double kShortestBurst = 0.17;  ///< Seconds.
constexpr double kLongestBurst = 0.45;
constexpr double kBurstSpacing = 0.45;
constexpr double kImuLead = 1.25;  ///< Seconds.
constexpr std::size_t kMaxWaitingBursts = 12;
constexpr float kNearestPoint = 0.6F;  ///< Metres. Nearer ones are mostly the robot, or whoever carries it.

bool inside(const std::optional<Box>& box, const Vec3& point) {
  return box && (point - box->min).minCoeff() >= 0 && (box->max - point).minCoeff() >= 0;
}

}  // namespace

BurstCollector::BurstCollector(const Sensor& lidar, const std::deque<ImuSample>* imu)
    : lidar_(&lidar), imu_(imu), rates_seen_(Eigen::Vector4d(1e-3, 1e-3, 1e-3, 2).asDiagonal()) {}

/// A rate is novel if its leverage in a linear fit with the earlier ones would be high.
bool BurstCollector::claim_novel_rate() {
  if (imu_ == nullptr) return true;
  if (imu_->empty()) return false;
  Eigen::Vector4d sum = Eigen::Vector4d::Zero();
  const Stamp since = imu_->back().stamp - from_seconds(0.15);
  for (auto sample = imu_->rbegin(); sample != imu_->rend() && sample->stamp > since; ++sample) {
    sum += sample->angular_rate.homogeneous();
  }
  const Eigen::Vector4d rate = sum / sum[3];
  if (hurried_ && rate.head<3>().norm() > 0.03) return true;
  if (!(rate.dot(rates_seen_.inverse() * rate) > 0.3)) return false;
  rates_seen_ += rate * rate.transpose();
  return true;
}

void BurstCollector::see(const Scan& scan) {
  if (scan.points.empty()) return;
  const Stamp stamp = scan.stamp - from_seconds(lidar_->time_offset);
  const double start = opened_ ? to_seconds(stamp - *opened_) : kBurstSpacing;
  if (open_scans_ > 0 && (start <= 0 || start + to_seconds(scan.end() - scan.stamp) > kLongestBurst)) {
    bursts_.pop_back();  // The stamps jumped, or scans are missing.
    open_scans_ = 0;
  }
  if (open_scans_ == 0) {
    if (std::abs(start) < kBurstSpacing || bursts_.size() >= kMaxWaitingBursts || !claim_novel_rate()) return;
    opened_ = stamp;
    bursts_.emplace_back().middle = stamp;
    for (const auto& [camera, last] : last_images_) add_thumbnail(camera, *last.first, last.second);
  }
  add_points(scan, stamp);
  if (++open_scans_ >= 2 && bursts_.back().span >= kShortestBurst) close();
}

void BurstCollector::add_points(const Scan& scan, Stamp stamp) {
  Burst& burst = bursts_.back();
  const double start = to_seconds(stamp - burst.middle);
  burst.span = start + to_seconds(scan.end() - scan.stamp);
  visit_some(scan.points, kPointsPerBurst / 2, [&](const LidarPoint& point) {
    if (point.position.norm() < kNearestPoint || inside(lidar_->crop_box, point.position.cast<double>())) return;
    burst.points.push_back({point.position, static_cast<float>(start + to_seconds(point.offset))});
  });
}

void BurstCollector::close() {
  Burst& burst = bursts_.back();
  std::vector<Burst::Point> kept;
  kept.reserve(kPointsPerBurst);
  visit_some(burst.points, kPointsPerBurst, [&](const Burst::Point& point) {
    kept.push_back({point.position, point.time - static_cast<float>(burst.span / 2)});
  });
  burst.points = std::move(kept);
  burst.middle += from_seconds(burst.span / 2);
  open_scans_ = 0;
}

void BurstCollector::see(const Sensor& camera, std::shared_ptr<const Image> image) {
  const Stamp stamp = image->stamp - from_seconds(camera.time_offset);
  add_thumbnail(camera.index, *image, stamp);
  if (imu_ == nullptr) last_images_[camera.index] = {std::move(image), stamp};
}

void BurstCollector::add_thumbnail(int camera, const Image& image, Stamp stamp) {
  if (bursts_.empty() || !opened_) return;
  const double age = to_seconds(stamp - *opened_);
  if (age < -0.15 || age > kLongestBurst) return;
  std::vector<Thumbnail>& thumbnails = bursts_.back().thumbnails[camera];
  if (thumbnails.empty() || (thumbnails.size() == 1 && to_seconds(stamp - thumbnails.front().stamp()) > 0.08)) {
    thumbnails.emplace_back(image, stamp);
  }
}

std::optional<Burst> BurstCollector::take(bool ended) {
  while (bursts_.size() > (open_scans_ > 0 ? 1U : 0U)) {
    const Stamp middle = bursts_.front().middle;
    const bool passed = imu_ == nullptr ? bursts_.size() > 1 : to_seconds(imu_->back().stamp - middle) >= kImuLead;
    if (!passed && !ended) break;
    Burst burst = std::move(bursts_.front());
    bursts_.pop_front();
    if (imu_ == nullptr) return burst;
    burst.imu = ImuWindow(*imu_, middle);
    if (burst.imu.covers(-burst.span / 2, burst.span / 2)) return burst;
  }
  return std::nullopt;
}

}  // namespace plait::rig_check
