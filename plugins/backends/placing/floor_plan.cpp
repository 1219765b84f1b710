#include "plugins/backends/placing/floor_plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <set>
#include <span>

#include "plait/support/cells/cell_table.hpp"
#include "plugins/backends/placing/sampling.hpp"

namespace plait::placing {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kLayer = 3;  ///< m. A band of the cloud that is this high lies within two layers of the map.
constexpr int kHeadings = 90;
constexpr int kFacings = 12;          ///< Over half a turn, since normals have no sign.
constexpr int kAnyFacing = kFacings;  ///< Of rough surfels.
constexpr int kTileMetres = 16;
constexpr int kBlock = 2 * kTileMetres;   ///< Positions are tried in squares of this many metres,
constexpr int kMargin = 2 * kTileMetres;  ///< against the map up to this far around them.
constexpr int kSide = kBlock + 2 * kMargin;
constexpr int kFullVote = 3;
constexpr std::size_t kBatch = 255 / kFullVote;  ///< So many votes fit in a byte.
constexpr std::size_t kBatches = 3;
constexpr std::size_t kMostFeatures = kBatches * kBatch;
constexpr std::size_t kLeastFeatures = 8;
constexpr double kContender = 0.55;  ///< The share of the most votes that a candidate needs.

bool is_upright(const Surfel& surfel) { return std::abs(surfel.normal.z()) < 0.35F; }
double azimuth_of(const Surfel& surfel) { return std::atan2(surfel.normal.y(), surfel.normal.x()); }
int facing_of(double azimuth) { return static_cast<int>((azimuth / kPi + 4) * kFacings) % kFacings; }
double angle_between(double a, double b) { return std::abs(std::remainder(a - b, 2 * kPi)); }

/// The upright surfels in the band of heights that has most of them, one for each square metre and facing.
struct Features {
  explicit Features(std::vector<Surfel> all) {
    std::erase_if(all, [](const Surfel& s) { return !is_upright(s) || s.centre.head<2>().norm() > kMargin - 2; });
    for (int step = -20; step < 10; ++step) {
      const double low = step * kLayer / 3;
      std::vector<Surfel> band;
      CellIndex taken;
      for (const Surfel& surfel : all) {
        if (surfel.centre.z() < low || surfel.centre.z() >= low + kLayer) continue;
        Eigen::Vector3i cell = cell_of(surfel.centre);
        cell.z() = is_rough(surfel) ? kAnyFacing : facing_of(azimuth_of(surfel) + kPi / 8) / 3;
        if (taken.insert(cell) == band.size()) band.push_back(surfel);
      }
      if (band.size() <= surfels.size()) continue;
      surfels = std::move(band);
      bottom = low;
    }
    // In an order that makes each batch a fair sample.
    std::vector<Surfel> picked = evenly(surfels, kMostFeatures);
    surfels.clear();
    for (std::size_t first = 0; first < kBatches; ++first) {
      for (std::size_t i = first; i < picked.size(); i += kBatches) surfels.push_back(picked[i]);
    }
  }

  std::vector<Surfel> surfels;
  double bottom = 0;
};

std::vector<FloorPlan::Candidate> distinct(std::vector<FloorPlan::Candidate> peaks, std::size_t most) {
  std::ranges::stable_sort(peaks, std::greater(), &FloorPlan::Candidate::votes);
  std::vector<FloorPlan::Candidate> kept;
  for (const FloorPlan::Candidate& peak : peaks) {
    const auto same = std::ranges::find_if(kept, [&](const FloorPlan::Candidate& other) {
      return (other.position - peak.position).norm() < 1.5 && angle_between(other.heading, peak.heading) < 0.16;
    });
    if (same != kept.end()) {
      same->lowest = std::min(same->lowest, peak.lowest);
      same->highest = std::max(same->highest, peak.highest);
    } else if (kept.size() < most) {
      kept.push_back(peak);
    }
  }
  return kept;
}

}  // namespace

double heading_of(const Mat3& R) { return std::atan2(R(1, 0) - R(0, 1), R(0, 0) + R(1, 1)); }

bool Hint::admits(const Vec2& position, double turn, double slack) const {
  constexpr double kMostTurn = kPi / 4;
  const Vec2 placed = position + Eigen::Rotation2Dd(turn) * in_cloud.head<2>();
  return angle_between(turn, heading) < kMostTurn && (placed - in_map.head<2>()).norm() < radius + slack;
}

bool Hint::admits(const Pose& T_map_cloud) const {
  return admits(T_map_cloud.p.head<2>(), heading_of(T_map_cloud.R)) &&
         std::abs((T_map_cloud * in_cloud - in_map).z()) < radius;
}

/// Correlates the features with one block of the map after another.
class FloorPlan::Search {
 public:
  Search(const Features& features, const std::optional<Hint>& hint) : hint_(hint), bottom_(features.bottom) {
    for (int i = 0; i < kHeadings; ++i) {
      const Eigen::Rotation2Dd turn(2 * kPi * i / kHeadings);
      for (const Surfel& surfel : features.surfels) {
        const Eigen::Vector2i cell =
            ((turn * surfel.centre.head<2>().cast<double>()).array() + kMargin + 0.5).cast<int>();
        const int facing = is_rough(surfel) ? kAnyFacing : facing_of(azimuth_of(surfel) + turn.angle());
        offsets_[i].push_back((facing * kSide + cell.y()) * kSide + cell.x());
      }
    }
    least_ = static_cast<int>(features.surfels.size()) * kFullVote / 4;
  }

  /// `block` is in units of kBlock and kLayer.
  void try_block(const std::map<Key, std::vector<Mark>>& marks, const Key& block) {
    const Vec2 corner(kBlock * block[0], kBlock * block[1]);
    if (hint_ && (corner - hint_->in_map.head<2>()).norm() > hint_->radius + hint_->in_cloud.norm() + 2 * kBlock)
      return;
    draw(marks, block);
    const double lowest = kLayer * block[2] - bottom_;
    for (int i = 0; i < kHeadings; ++i) {
      if (count_votes(offsets_[i])) keep_peaks({corner, 2 * kPi * i / kHeadings, lowest, lowest + kLayer});
    }
  }

  std::vector<Candidate> peaks() && {
    std::erase_if(peaks_, [&](const Candidate& peak) { return peak.votes < least_; });
    return std::move(peaks_);
  }

 private:
  static constexpr int kRows = 4;

  void draw(const std::map<Key, std::vector<Mark>>& marks, const Key& block) {
    constexpr int kTiles = kSide / kTileMetres;
    raster_.assign(std::size_t{kFacings + 1} * kSide * kSide, 0);
    for (int i = 0; i < 2 * kTiles * kTiles; ++i) {
      const int x = i % kTiles;
      const int y = i / kTiles % kTiles;
      const auto found = marks.find({(kBlock * block[0] - kMargin) / kTileMetres + x,
                                     (kBlock * block[1] - kMargin) / kTileMetres + y, block[2] + i / kTiles / kTiles});
      if (found == marks.end()) continue;
      for (const Mark& mark : found->second) draw(mark, x * kTileMetres, y * kTileMetres);
    }
  }

  /// A mark votes at the four points of the grid around it, and more at nearer ones.
  void draw(const Mark& mark, int left, int front) {
    for (int corner = 0; corner < 4; ++corner) {
      const int x = mark.x / 4 + corner % 2;
      const int y = mark.y / 4 + corner / 2;
      if (left + x == kSide || front + y == kSide) continue;
      const int eighths = std::max(std::abs(8 * x - 2 * mark.x - 1), std::abs(8 * y - 2 * mark.y - 1));
      const int vote = std::min(kFullVote, (9 - eighths) / 2);
      const auto raise = [&](int facing, int value) {
        std::uint8_t& cell = raster_[(facing * kSide + front + y) * kSide + left + x];
        cell = std::max(cell, static_cast<std::uint8_t>(value));
      };
      if (mark.facing == kAnyFacing) {
        raise(kAnyFacing, vote);
        for (int facing = 0; facing < kFacings; ++facing) raise(facing, vote / 2);
      } else {
        raise(kAnyFacing, vote / 2);
        for (const int aside : {0, 1, kFacings - 1})
          raise((mark.facing + aside) % kFacings, vote - (aside > 0 ? 1 : 0));
      }
    }
  }

  /// Returns false as soon as no position looks like getting enough.
  bool count_votes(std::span<const int> offsets) {
    votes_.setZero();
    for (std::size_t done = 0; done < offsets.size();) {
      const std::span<const int> batch = offsets.subspan(done, std::min(kBatch, offsets.size() - done));
      for (int y = 0; y < kBlock; y += kRows) add_votes(batch, y);
      done += batch.size();
      if (votes_.maxCoeff() * offsets.size() < least_ * done) return false;
    }
    return true;
  }

  /// For kRows rows from `y` on. Their sums stay in registers.
  void add_votes(std::span<const int> batch, int y) {
    using Lanes = std::uint8_t __attribute__((vector_size(16)));
    static_assert(kBlock == 2 * sizeof(Lanes));
    Lanes sums[2 * kRows] = {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the attribute.
    for (const int offset : batch) {
      const std::uint8_t* cells = &raster_[offset + y * kSide];
#pragma GCC unroll 8
      for (int i = 0; i < 2 * kRows; ++i) {
        Lanes part;
        std::memcpy(&part, cells + i / 2 * kSide + i % 2 * sizeof(Lanes), sizeof(Lanes));
        sums[i] += part;
      }
    }
    std::array<std::uint8_t, std::size_t{kRows} * kBlock> bytes;
    std::memcpy(bytes.data(), sums, sizeof(sums));
    std::uint16_t* totals = &votes_(0, y);
    for (std::size_t i = 0; i < bytes.size(); ++i) totals[i] += bytes[i];
  }

  /// `base` is the candidate at the block's corner.
  void keep_peaks(const Candidate& base) {
    for (int y = 0; y < kBlock; ++y) {
      for (int x = 0; x < kBlock; ++x) {
        if (votes_(x, y) < least_) continue;
        const int left = std::max(x - 1, 0);
        const int front = std::max(y - 1, 0);
        const auto around = votes_.block(left, front, std::min(x + 2, kBlock) - left, std::min(y + 2, kBlock) - front);
        Candidate peak = base;
        peak.position += Vec2(x, y);
        peak.votes = votes_(x, y);
        if (peak.votes < around.maxCoeff() || (hint_ && !hint_->admits(peak.position, peak.heading, 1))) continue;
        peaks_.push_back(peak);
        least_ = std::max(least_, static_cast<int>(kContender * peak.votes));
      }
    }
  }

  std::optional<Hint> hint_;
  double bottom_;
  std::array<std::vector<int>, kHeadings> offsets_;  ///< Of each feature in `raster_`, from the block's corner.
  std::vector<std::uint8_t> raster_;                 ///< By facing, y and x.
  Eigen::Array<std::uint16_t, kBlock, kBlock> votes_;
  int least_ = 0;
  std::vector<Candidate> peaks_;
};

FloorPlan::FloorPlan(const Map& map) {
  for (const Key& key : map.keys()) {
    for (const Surfel& surfel : map.load(key).surfels) {
      if (!is_upright(surfel)) continue;
      const auto layer = static_cast<int>(std::floor((atlas::corner_of(key).z() + surfel.centre.z()) / kLayer));
      const int facing = is_rough(surfel) ? kAnyFacing : facing_of(azimuth_of(surfel));
      marks_[{key[0], key[1], layer}].push_back({static_cast<std::uint8_t>(4 * surfel.centre.x()),
                                                 static_cast<std::uint8_t>(4 * surfel.centre.y()),
                                                 static_cast<std::uint8_t>(facing)});
    }
  }
  for (auto& [key, marks] : marks_) {
    const auto code = [](const Mark& mark) { return mark.x << 16 | mark.y << 8 | mark.facing; };
    std::ranges::sort(marks, {}, code);
    const auto same = [&](const Mark& a, const Mark& b) { return code(a) == code(b); };
    marks = {marks.begin(), std::unique(marks.begin(), marks.end(), same)};
  }
}

std::vector<FloorPlan::Candidate> FloorPlan::search(const std::vector<Surfel>& surfels, const std::optional<Hint>& hint,
                                                    std::size_t most) const {
  const Features features(surfels);
  if (features.surfels.size() < kLeastFeatures) return {};
  std::set<Key> blocks;  // Those within a tile of any mark.
  for (const auto& [key, marks] : marks_) {
    for (int i = 0; i < 8; ++i)
      blocks.insert({(key[0] - 1 + (i & 2)) >> 1, (key[1] - 1 + (i & 4) / 2) >> 1, key[2] - i % 2});
  }
  Search search(features, hint);
  for (const Key& block : blocks) search.try_block(marks_, block);
  return distinct(std::move(search).peaks(), most);
}

}  // namespace plait::placing
