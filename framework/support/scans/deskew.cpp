#include "plait/deskew.hpp"

#include <algorithm>
#include <cstdint>

namespace plait {
namespace {

inline Eigen::Vector4f moved(const Eigen::Matrix4f& T, const Eigen::Vector3f& point) {
  return T.col(0) * point.x() + T.col(1) * point.y() + (T.col(2) * point.z() + T.col(3));
}

/// Picks one index from each run of `stride`, at a place that varies: a fixed place would always pick the same beams.
class Sampler {
 public:
  explicit Sampler(double stride) : stride_(static_cast<std::uint64_t>(stride * kOne)) {}

  std::size_t operator()(std::size_t i) const {
    if (stride_ <= kOne) return i;
    const std::uint64_t begin = i * stride_ / kOne;
    const std::uint64_t length = (i + 1) * stride_ / kOne - begin;
    const std::uint64_t golden = static_cast<std::uint32_t>(i * 2654435769U);
    return begin + (golden * length >> 32U);
  }

 private:
  static constexpr std::uint64_t kOne = 1U << 16U;
  std::uint64_t stride_;
};

}  // namespace

Deskewer::Deskewer(const Estimate& estimate, const Sensor& lidar)
    : lidar_(&lidar), pieces_(estimate.frame().of(lidar).scans) {
  for (const ScanPiece& piece : pieces_) total_ += piece.points.size();
  if (total_ == 0) return;
  first_ = pieces_.front().scan->stamp + pieces_.front().points.front().offset;
  last_ = std::max(pieces_.back().scan->stamp + pieces_.back().points.back().offset, first_ + 1);
  origin_ = estimate.place(lidar, last_).p;
  for (int k = 0; k <= kSteps; ++k) {
    const Pose pose = estimate.place(lidar, first_ + (last_ - first_) * k / kSteps);
    knots_[k].setZero();
    knots_[k].topRows<3>() << pose.R.cast<float>(), (pose.p - origin_).cast<float>();
  }
  knots_.back() = knots_[kSteps];
}

void Deskewer::apply(const DeskewOptions& options, DeskewedScan& scan) const {
  if (total_ == 0) {
    scan.points.clear();
    scan.intensities.clear();
    return;
  }
  scan.first = first_;
  scan.last = last_;
  scan.origin = origin_;

  const double stride = std::max(1.0, static_cast<double>(total_) / static_cast<double>(options.max_points));
  const Sampler pick(stride);
  const auto min_range2 = static_cast<float>(options.min_range * options.min_range);
  const auto max_range2 = static_cast<float>(options.max_range * options.max_range);
  const Box box = lidar_->crop_box.value_or(Box{});
  const Eigen::AlignedBox3f body(box.min.cast<float>(), box.max.cast<float>());
  const bool crop = lidar_->crop_box.has_value();
  const Eigen::Vector3f axis = options.axis.cast<float>();
  const auto cone =
      static_cast<float>(options.min_cosine > -1 ? options.min_cosine * std::abs(options.min_cosine) : -2);
  const float per_nanosecond = 1.0F / static_cast<float>(scan.last - scan.first);

  scan.points.resize(static_cast<std::size_t>(static_cast<double>(total_) / stride * 1.001) + 2 * pieces_.size());
  scan.intensities.resize(scan.points.size());
  std::size_t kept = 0;
  for (const ScanPiece& piece : pieces_) {
    const auto start = static_cast<float>(piece.scan->stamp - scan.first);
    for (std::size_t i = 0, index = pick(0); index < piece.points.size(); index = pick(++i)) {
      const LidarPoint& point = piece.points[index];
      const float range2 = point.position.squaredNorm();
      if (!(range2 >= min_range2 && range2 <= max_range2) || (crop && body.contains(point.position))) continue;
      const float along = axis.dot(point.position);
      if (along * std::abs(along) < cone * range2) continue;
      const float phase = std::clamp((start + static_cast<float>(point.offset)) * per_nanosecond, 0.0F, 1.0F);
      const auto k = static_cast<std::size_t>(static_cast<int>(phase * kSteps));
      const Eigen::Vector4f before = moved(knots_[k], point.position);
      const Eigen::Vector4f placed =
          before + (phase * kSteps - static_cast<float>(k)) * (moved(knots_[k + 1], point.position) - before);
      scan.points[kept] = {placed.head<3>(), phase};
      scan.intensities[kept++] = point.intensity;
    }
  }
  scan.points.resize(kept);
  scan.intensities.resize(kept);
}

void deskew(const Estimate& estimate, const Sensor& lidar, const DeskewOptions& options, DeskewedScan& scan) {
  Deskewer(estimate, lidar).apply(options, scan);
}

}  // namespace plait
