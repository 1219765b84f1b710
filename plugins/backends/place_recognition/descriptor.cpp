#include "plugins/backends/place_recognition/descriptor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace plait::place_recognition {
namespace {

using Heights = Eigen::Array<float, Descriptor::kRings, Descriptor::kSectors>;

constexpr float kEmpty = -std::numeric_limits<float>::infinity();
constexpr float kFloorQuantile = 0.02F;
constexpr float kTopQuantile = 0.95F;
constexpr float kPedestal = 1;  ///< m. Bare floor stands this high, so that it differs from nothing at all.

/// atan2 in turns, from 0 to 1. It is within 0.25° of std::atan2, at a tenth of its cost.
float azimuth(float x, float y) {
  const float ratio = std::min(std::abs(x), std::abs(y)) / std::max({std::abs(x), std::abs(y), 1e-9F});
  const float octant = ratio * (0.125F + 0.0435F * (1 - ratio));
  const float quadrant = 0.125F + std::copysign(0.125F - octant, std::abs(y) - std::abs(x));
  const float half = 0.25F - std::copysign(0.25F - quadrant, x);
  return 0.5F - std::copysign(0.5F - half, y);
}

Heights tops_of(const Cloud& scan, float radius) {
  Heights tops = Heights::Constant(kEmpty);
  const float rings_per_metre = Descriptor::kRings / radius;
  for (const Eigen::Vector3f& point : scan) {
    const auto ring = static_cast<int>(point.head<2>().norm() * rings_per_metre);
    if (ring >= Descriptor::kRings) continue;
    const auto sector = static_cast<int>(azimuth(point.x(), point.y()) * Descriptor::kSectors);
    float& top = tops(ring, std::min(sector, Descriptor::kSectors - 1));
    top = std::max(top, point.z());
  }
  return tops;
}

/// Dust, and whatever moves quickly, tops a cell in one scan only: so take the second highest of the scans' tops.
Heights stable_tops_of(std::span<const Cloud> scans, float radius) {
  Heights highest = Heights::Constant(kEmpty);
  Heights second = highest;
  for (const Cloud& scan : scans) {
    const Heights tops = tops_of(scan, radius);
    second = second.max(highest.min(tops));
    highest = highest.max(tops);
  }
  return scans.size() > 2 ? second : highest;
}

float quantile(std::vector<float>& values, float share) {
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<float>(values.size()));
  std::ranges::nth_element(values, nth);
  return *nth;
}

}  // namespace

Descriptor::Descriptor(std::span<const Cloud> scans, double radius) {
  const Heights tops = stable_tops_of(scans, static_cast<float>(radius));
  std::vector<float> occupied;
  for (const float top : tops.reshaped()) {
    if (top != kEmpty) occupied.push_back(top);
  }
  if (occupied.empty()) occupied.push_back(0);
  const float floor = quantile(occupied, kFloorQuantile);
  const float span = quantile(occupied, kTopQuantile) - floor + kPedestal;

  const Heights heights = (tops == kEmpty).select(0, (tops - floor + kPedestal).max(kPedestal).min(span));
  heights_ = (heights * (255 / span) + 0.5F).cast<std::uint8_t>();
  key_ << heights.rowwise().mean().sqrt(), heights.min(kPedestal).rowwise().mean() / kPedestal;
}

/// Equation 29.
Descriptor::Rings Descriptor::normalised() const {
  const Rings rings = heights_.cast<float>();
  const Eigen::Matrix<float, kRings, 1> scales = (rings.rowwise().norm().array() + 1e-6F).inverse();
  return scales.asDiagonal() * rings;
}

Descriptor::Match Descriptor::match(const Descriptor& other) const {
  using PerRing = Eigen::Array<float, kRings, 1>;
  const Rings ours = normalised();
  Eigen::Matrix<float, kRings, 2 * kSectors> theirs;
  theirs.leftCols<kSectors>() = theirs.rightCols<kSectors>() = other.normalised();
  const PerRing lengths = ours.rowwise().squaredNorm() + theirs.leftCols<kSectors>().rowwise().squaredNorm();
  const auto occupied = static_cast<double>((lengths > 0).count());

  Match best{std::numbers::sqrt2, 0};
  for (int shift = 0; shift < kSectors && occupied > 0; ++shift) {
    PerRing products = PerRing::Zero();
    for (int sector = 0; sector < kSectors; ++sector) {
      products += ours.col(sector).array() * theirs.col(sector + shift).array();
    }
    const double distance = (lengths - 2 * products).max(0).sqrt().sum() / occupied;
    if (distance < best.distance) best = {distance, 2 * std::numbers::pi * shift / kSectors};
  }
  return best;
}

}  // namespace plait::place_recognition
