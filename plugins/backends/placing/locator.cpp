#include "plugins/backends/placing/locator.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "plugins/backends/placing/sampling.hpp"
#include "plugins/backends/placing/surveyor.hpp"

namespace plait::placing {
namespace {

constexpr std::size_t kMostCandidates = 24;
constexpr std::size_t kMostHeights = 4;  ///< For each candidate.
constexpr std::size_t kProbes = 1500;
constexpr double kSamePose = 0.5;  ///< m.

// What the best place needs.
constexpr int kLeastOnStructure = 60;
constexpr int kLeastDetail = 30;
constexpr double kLeastSupport = 0.45;
constexpr double kMostConflict = 0.35;
/// The lead must be this, and more where things have changed; and it must be so many surfels.
constexpr double kLeastLead = 0.04;
constexpr double kLeadPerConflict = 0.3;
constexpr double kLeastLeading = 25;
constexpr double kRival = 0.35;  ///< The share of its points on structure that makes another place a rival.
constexpr double kTied = 0.9;    ///< The share of its votes at which a place that was not tried might be as good.

struct Hypothesis {
  Fit fit;
  Evidence evidence;
  int votes = 0;

  int score() const { return evidence.count(Finding::kOnStructure) - evidence.count(Finding::kContradicted); }
};

/// The heights at which a cloud's floors and ceilings meet the map's, best first.
std::vector<double> heights_for(Map& map, const Cloud& levels, const FloorPlan::Candidate& candidate) {
  constexpr double kBin = 0.1;
  constexpr int kNear = 2;   // Bins that count towards a height,
  constexpr int kApart = 8;  // and that lie between two.
  const double lowest = candidate.lowest - 1;
  const auto voxels = static_cast<int>((candidate.highest + 1 - lowest) / atlas::kVoxelEdge);
  std::vector<int> hits(static_cast<std::size_t>((voxels + 2) * atlas::kVoxelEdge / kBin));
  const Pose low{exp_so3({0, 0, candidate.heading}), {candidate.position.x(), candidate.position.y(), lowest}};
  const auto around = [&](int bin, int reach) {
    const int first = std::max(bin - reach, 0);
    return std::span(hits).subspan(first, std::min<int>(bin + reach + 1, std::ssize(hits)) - first);
  };
  for (const Eigen::Vector3f& point : levels) {
    for (int i = 1; i < voxels; ++i) {
      const auto found = map.in_voxel(low * point.cast<double>() + Vec3(0, 0, i * atlas::kVoxelEdge));
      if (!found || !is_level(*found)) continue;
      const auto bin = static_cast<int>((i * atlas::kVoxelEdge + found->centre.z()) / kBin);
      for (int reach = 0; reach <= kNear; ++reach) {
        for (int& count : around(bin, reach)) ++count;
      }
    }
  }
  const int least = std::max(std::ranges::max(hits) / 3, static_cast<int>(levels.size()) / 4 + 1);
  std::vector<double> heights;
  while (heights.size() < kMostHeights && std::ranges::max(hits) >= least) {
    const auto bin = static_cast<int>(std::ranges::max_element(hits) - hits.begin());
    heights.push_back(lowest + (bin + 0.5) * kBin);
    std::ranges::fill(around(bin, kApart), 0);
  }
  return heights;
}

/// A fit may have settled on the wrong side of thin walls and beams, so this tries again from a step to each side.
void unstick(Map& map, const Cloud& probes, Hypothesis& hypothesis) {
  constexpr double kStep = 0.4;
  constexpr int kMostRounds = 3;
  bool moved = true;
  for (int round = 0; round < kMostRounds && std::exchange(moved, false); ++round) {
    const Pose start = hypothesis.fit.T_map_cloud;
    for (const Vec3& aside : {Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(-1, 0, 0), Vec3(0, -1, 0)}) {
      Hypothesis other{fit(map, probes, {start.R, start.p + kStep * aside}, Guess::kClose), {}, hypothesis.votes};
      other.evidence = Evidence(map, probes, other.fit.T_map_cloud);
      if (other.score() <= hypothesis.score()) continue;
      moved = moved || gap_between(other.fit.T_map_cloud, start) > kStep / 4;
      hypothesis = std::move(other);
    }
  }
}

/// Adds a hypothesis, or improves on one of the same pose.
void keep(Hypothesis hypothesis, std::vector<Hypothesis>& all) {
  const auto same = std::ranges::find_if(all, [&](const Hypothesis& other) {
    return gap_between(other.fit.T_map_cloud, hypothesis.fit.T_map_cloud) < kSamePose;
  });
  if (same == all.end()) return all.push_back(std::move(hypothesis));
  hypothesis.votes = same->votes;
  if (hypothesis.score() > same->score()) *same = std::move(hypothesis);
}

/// How many surfels are left of those that the map confirms, without the three largest planes among them.
int detail_of(const std::vector<Surfel>& surfels, const Evidence& evidence) {
  constexpr std::size_t kSeeds = 40;
  std::vector<Surfel> left;
  for (std::size_t i = 0; i < surfels.size(); ++i) {
    if (evidence.findings[i] == Finding::kOnStructure) left.push_back(surfels[i]);
  }
  for (int plane = 0; plane < 3; ++plane) {
    std::vector<Surfel> fewest = left;
    for (const Surfel& seed : evenly(left, kSeeds)) {
      std::vector<Surfel> rest = left;
      std::erase_if(rest,
                    [&](const Surfel& other) { return std::abs(seed.normal.dot(other.centre - seed.centre)) < 0.25F; });
      if (rest.size() < fewest.size()) fewest = std::move(rest);
    }
    left = std::move(fewest);
  }
  return static_cast<int>(left.size());
}

/// `untried` is the most votes that any other place has.
Placement decide(const std::vector<Hypothesis>& hypotheses, const std::vector<Surfel>& structure, int untried,
                 bool hinted) {
  using Verdict = Placement::Verdict;
  if (hypotheses.empty()) return {};
  const Hypothesis& best = *std::ranges::max_element(hypotheses, {}, &Hypothesis::score);
  const int on_structure = best.evidence.count(Finding::kOnStructure);
  Placement result{Verdict::kNoMatch, best.fit.T_map_cloud, best.evidence.support(), best.evidence.conflict(), 1};
  for (const Hypothesis& other : hypotheses) {
    if (&other == &best || other.evidence.count(Finding::kOnStructure) < kRival * on_structure) continue;
    result.lead = std::min(result.lead, lead_over(best.evidence, other.evidence));
  }
  if (on_structure < kLeastOnStructure || result.support < kLeastSupport || result.conflict > kMostConflict)
    return result;
  // A bare corner may be the only one in the map, but it is not the only one in the world.
  result.detail = detail_of(structure, best.evidence);
  const bool leads = result.lead >= kLeastLead + kLeadPerConflict * result.conflict &&
                     result.lead * on_structure / result.support >= kLeastLeading;
  const bool unique = leads && (hinted || result.detail >= kLeastDetail) && best.fit.free_directions == 0 &&
                      untried < kTied * best.votes;
  result.verdict = unique ? Verdict::kUnique : Verdict::kLookAlike;
  return result;
}

}  // namespace

std::string_view to_string(Placement::Verdict verdict) {
  if (verdict == Placement::Verdict::kUnique) return "unique";
  return verdict == Placement::Verdict::kLookAlike ? "look_alike" : "no_match";
}

double lead_over(const Evidence& first, const Evidence& rival) {
  double lead = 0;
  for (std::size_t i = 0; i < first.findings.size(); ++i) {
    if (is_on_surface(first.findings[i]) && rival.findings[i] == Finding::kContradicted) lead += 1;
    if (is_on_surface(rival.findings[i]) && first.findings[i] == Finding::kContradicted) lead -= 2;
  }
  return lead / std::max(static_cast<double>(first.findings.size()) - first.count(Finding::kOnLevel), 1.0);
}

Placement Locator::locate(const Cloud& cloud, const std::optional<Hint>& hint) {
  constexpr std::size_t kLevelProbes = 200;
  const std::vector<Surfel> surfels = surfels_of(cloud);
  Cloud levels;
  std::vector<Surfel> structure;
  for (const Surfel& surfel : surfels) is_level(surfel) ? levels.push_back(surfel.centre) : structure.push_back(surfel);
  structure = evenly(structure, 2 * kProbes / 3);
  Cloud probes;
  for (const Surfel& surfel : structure) probes.push_back(surfel.centre);
  std::ranges::copy(evenly(levels, kProbes / 3), std::back_inserter(probes));
  levels = evenly(levels, kLevelProbes);

  const std::vector<FloorPlan::Candidate> candidates = plan_.search(surfels, hint, kMostCandidates);
  std::vector<Hypothesis> hypotheses;
  for (const FloorPlan::Candidate& candidate : candidates) {
    for (const double height : heights_for(*map_, levels, candidate)) {
      const Pose guess{exp_so3({0, 0, candidate.heading}), {candidate.position.x(), candidate.position.y(), height}};
      const Fit fitted = fit(*map_, probes, fit(*map_, probes, guess, Guess::kRough).T_map_cloud, Guess::kClose);
      if (hint && !hint->admits(fitted.T_map_cloud)) continue;
      keep({fitted, Evidence(*map_, probes, fitted.T_map_cloud), candidate.votes}, hypotheses);
    }
  }
  int most = 0;
  for (const Hypothesis& hypothesis : hypotheses)
    most = std::max(most, hypothesis.evidence.count(Finding::kOnStructure));
  for (Hypothesis& hypothesis : std::exchange(hypotheses, {})) {
    const bool contends = hypothesis.evidence.count(Finding::kOnStructure) > kRival * most;
    if (contends && hypothesis.evidence.support() > kRival * kLeastSupport) unstick(*map_, probes, hypothesis);
    keep(std::move(hypothesis), hypotheses);
  }
  return decide(hypotheses, structure, candidates.size() == kMostCandidates ? candidates.back().votes : 0,
                hint.has_value());
}

}  // namespace plait::placing
