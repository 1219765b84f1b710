#include "plugins/backends/place_recognition/descriptor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "plait/statistics.hpp"

namespace plait::place_recognition {
namespace {

using Heights = Eigen::Array<float, Descriptor::kRings, Descriptor::kSectors>;

constexpr float kEmpty = -std::numeric_limits<float>::infinity();
constexpr double kFloorQuantile = 0.02;
constexpr double kTopQuantile = 0.95;
constexpr float kLeastSpan = 0.5F;  ///< m, from floor to top.
/// The height of bare floor and of empty cells, as a share of the span. It keeps a flat ring's noise from being
/// normalised into a shape, and where the beams happened to land from counting as one.
constexpr float kPedestal = 0.2F;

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

/// Applies `combine(before, here, after)` along the rings, and then around the sectors.
template <class Combine>
Heights with_neighbours(const Heights& heights, Combine combine) {
  constexpr int kInner = Descriptor::kRings - 1;
  constexpr int kSectors = Descriptor::kSectors;
  Heights inwards = heights;
  Heights outwards = heights;
  inwards.bottomRows<kInner>() = heights.topRows<kInner>();
  outwards.topRows<kInner>() = heights.bottomRows<kInner>();
  const Heights radial = combine(inwards, heights, outwards);
  Heights result;
  for (int i = 0; i < kSectors; ++i) {
    result.col(i) = combine(radial.col((i + kSectors - 1) % kSectors), radial.col(i), radial.col((i + 1) % kSectors));
  }
  return result;
}

/// Dust, and whatever moves quickly, shows in one scan only: a top counts as far as a second scan reaches nearby.
Heights stable_tops_of(std::span<const Cloud> scans, float radius) {
  Heights highest = Heights::Constant(kEmpty);
  Heights highest_nearby = highest;
  Heights second_nearby = highest;
  for (const Cloud& scan : scans) {
    const Heights tops = tops_of(scan, radius);
    const Heights nearby =
        with_neighbours(tops, [](const auto& a, const auto& b, const auto& c) { return a.max(b).max(c); });
    highest = highest.max(tops);
    second_nearby = second_nearby.max(highest_nearby.min(nearby));
    highest_nearby = highest_nearby.max(nearby);
  }
  return scans.size() > 2 ? Heights(highest.min(second_nearby)) : highest;
}

}  // namespace

Descriptor::Descriptor(std::span<const Cloud> scans, double radius) {
  const Heights tops = stable_tops_of(scans, static_cast<float>(radius));
  std::vector<float> occupied;
  for (const float top : tops.reshaped()) {
    if (top != kEmpty) occupied.push_back(top);
  }
  if (occupied.empty()) occupied.push_back(0);
  // Heights count from the floor, or they would depend on where zero is.
  const float floor = quantile(occupied, kFloorQuantile);
  const float span = std::max(quantile(occupied, kTopQuantile) - floor, kLeastSpan);

  // Smoothing lets a wall fall into the next ring or sector, as it does from a metre or two away.
  const Heights heights = with_neighbours(
      (tops - floor).max(0).min(span), [](const auto& a, const auto& b, const auto& c) { return (a + 2 * b + c) / 4; });
  heights_ = ((heights / span + kPedestal) * (255 / (1 + kPedestal)) + 0.5F).cast<std::uint8_t>();
  key_ << heights.rowwise().mean().sqrt(), (tops != kEmpty).cast<float>().rowwise().mean();
}

/// Equation 29.
Descriptor::Rings Descriptor::normalised() const {
  const Rings rings = heights_.cast<float>();
  const Eigen::Matrix<float, kRings, 1> scales = rings.rowwise().norm().cwiseInverse();
  return scales.asDiagonal() * rings;
}

Descriptor::Match Descriptor::match(const Descriptor& other) const {
  using PerRing = Eigen::Array<float, kRings, 1>;
  const Rings ours = normalised();
  Eigen::Matrix<float, kRings, 2 * kSectors> theirs;
  theirs.leftCols<kSectors>() = theirs.rightCols<kSectors>() = other.normalised();
  // Rings that both leave empty would match anything.
  const PerRing counts = ((key_.tail<kRings>() + other.key_.tail<kRings>()).array() > 0).cast<float>();
  const double occupied = counts.sum();

  Match best{std::numbers::sqrt2, 0};
  for (int shift = 0; shift < kSectors && occupied > 0; ++shift) {
    PerRing products = PerRing::Zero();
    for (int sector = 0; sector < kSectors; ++sector) {
      products += ours.col(sector).array() * theirs.col(sector + shift).array();
    }
    const double distance = (counts * (2 - 2 * products).max(0).sqrt()).sum() / occupied;
    if (distance < best.distance) best = {distance, 2 * std::numbers::pi * shift / kSectors};
  }
  return best;
}

}  // namespace plait::place_recognition
