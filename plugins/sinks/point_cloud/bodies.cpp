#include "bodies.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "plait/support/cells/cell_table.hpp"

namespace plait::point_cloud {
namespace {

constexpr float kBodyCell = 0.4F;  ///< m.
constexpr int kBodyPoints = 3;     ///< In one cell. Fewer may be dust.
constexpr int kBodySweeps = 3;     ///< How long before and after it was seen a body counts as near.
constexpr int kBriefSweeps = 12;
constexpr float kLeastSpacing = 0.05F;  ///< m. A surface is judged no more finely than this.
constexpr std::size_t kMostNeighbours = 14;
const Eigen::Vector3i kNowhere = Eigen::Vector3i::Constant(std::numeric_limits<int>::max());

/// Calls `visit` with a cell and the 26 that touch it.
template <class Visit>
void for_cells_around(const Eigen::Vector3i& cell, Visit visit) {
  for (int k = 0; k < 27; ++k) visit(Eigen::Vector3i(cell + Eigen::Vector3i(k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1)));
}

/// A cell at one time: a column is far narrower than 128 cells, which leaves x room for the sweep.
Eigen::Vector3i moment_of(const Tile::Point& point, std::uint32_t sweep) {
  return cell_of(point.position / kBodyCell) + Eigen::Vector3i(static_cast<int>(sweep % 16384) * 128, 0, 0);
}

/// The moments at which a good part of something that moved was near.
CellIndex moments_of_bodies(const Tile& tile, const std::vector<bool>& moved) {
  CellIndex seeds;
  CellIndex bodies;
  std::vector<int> counts;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (!moved[i]) continue;
    for (const std::uint32_t sweep : tile.points[i].first_and_last_sweep) {
      const std::size_t seed = seeds.insert(moment_of(tile.points[i], sweep));
      counts.resize(seeds.size());
      if (++counts[seed] != 2 * kBodyPoints) continue;
      for (int later = -kBodySweeps; later <= kBodySweeps; ++later) {
        for_cells_around(moment_of(tile.points[i], sweep + later), [&](const auto& cell) { bodies.insert(cell); });
      }
    }
  }
  return bodies;
}

/// Whether the origin lies within `tolerance` of a line between two of the points, or of one of them.
bool is_between(std::span<const Eigen::Vector3f> points, float tolerance) {
  for (std::size_t a = 0; a < points.size(); ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const Eigen::Vector3f line = points[b] - points[a];
      const float along = std::clamp(-points[a].dot(line) / (line.squaredNorm() + 1e-12F), 0.0F, 1.0F);
      if ((points[a] + along * line).squaredNorm() < tolerance * tolerance) return true;
    }
  }
  return false;
}

/// The lasting points around some places. Lines between them stand for surfaces, since a plane would miss every edge.
class Surfaces {
 public:
  explicit Surfaces(float resolution)
      : spacing_(std::max(resolution, kLeastSpacing)), reach_(4 * spacing_), thins_(resolution < kLeastSpacing) {}

  /// Before any add().
  void watch(const Eigen::Vector3f& place) {
    const Eigen::Vector3i home = cell_of(place / reach_);
    if (std::exchange(watched_, home) == home) return;
    for_cells_around(home, [&](const auto& cell) { index_.insert(cell); });
    cells_.resize(index_.size());
  }

  void add(const Eigen::Vector3f& point) {
    const auto cell = index_.find(cell_of(point / reach_));
    if (!cell) return;
    // A map that is no finer than the spacing has one point in each of its cells already.
    const std::size_t taken = taken_.size();
    if (!thins_ || taken_.insert(cell_of(point / spacing_)) == taken) cells_[*cell].push_back(point);
  }

  /// `place` is watched.
  bool hold(const Eigen::Vector3f& place) {
    gather(cell_of(place / reach_));
    // The nearest of many lie well within reach, and a short list is quicker to rank.
    std::size_t count = list_within(0.6F * reach_, place);
    if (count < kMostNeighbours) count = list_within(reach_, place);
    const auto near = std::span(ranked_).first(count);
    count = std::min(count, kMostNeighbours);
    std::ranges::nth_element(near, near.begin() + static_cast<std::ptrdiff_t>(count));
    std::array<Eigen::Vector3f, kMostNeighbours> nearest;
    for (std::size_t i = 0; i < count; ++i) nearest[i] = around_[near[i].second] - place;
    return is_between(std::span(nearest).first(count), spacing_ / 2);
  }

 private:
  /// Places come cell by cell, so the last one's neighbours often serve again.
  void gather(const Eigen::Vector3i& home) {
    if (std::exchange(gathered_, home) == home) return;
    around_.clear();
    for_cells_around(home, [&](const auto& cell) {
      const std::vector<Eigen::Vector3f>& points = cells_[index_.find(cell).value()];
      around_.insert(around_.end(), points.begin(), points.end());
    });
    ranked_.resize(around_.size());
  }

  std::size_t list_within(float radius, const Eigen::Vector3f& place) {
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < around_.size(); ++i) {
      ranked_[count] = {(around_[i] - place).squaredNorm(), i};
      count += ranked_[count].first < radius * radius ? 1 : 0;
    }
    return count;
  }

  float spacing_;
  float reach_;
  bool thins_;
  CellIndex index_;
  std::vector<std::vector<Eigen::Vector3f>> cells_;
  CellIndex taken_;  ///< One point in each cell of `spacing_` is enough.
  Eigen::Vector3i watched_ = kNowhere;
  Eigen::Vector3i gathered_ = kNowhere;
  std::vector<Eigen::Vector3f> around_;                  ///< The points in and around that cell.
  std::vector<std::pair<float, std::uint32_t>> ranked_;  ///< Some of those, by their squared distance.
};

}  // namespace

void add_bodies(const Tile& tile, double resolution, std::vector<bool>& moved) {
  const CellIndex bodies = moments_of_bodies(tile, moved);
  if (bodies.size() == 0) return;
  Surfaces surfaces(static_cast<float>(resolution));
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const Tile::Point& point = tile.points[i];
    const auto near_body = [&](std::uint32_t sweep) { return bodies.find(moment_of(point, sweep)).has_value(); };
    if (moved[i] || point.sweeps > kBriefSweeps || !std::ranges::all_of(point.first_and_last_sweep, near_body))
      continue;
    moved[i] = true;
    suspects.push_back(i);
    surfaces.watch(point.position);
  }
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (!moved[i]) surfaces.add(tile.points[i].position);
  }
  for (const std::size_t i : suspects) moved[i] = !surfaces.hold(tile.points[i].position);
}

}  // namespace plait::point_cloud
