#pragma once

#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "plait/pipeline.hpp"
#include "tools/calibrate/footage.hpp"
#include "tools/calibrate/unknowns.hpp"

namespace plait::calibrate {

/// The body's path through one pass.
class Track {
 public:
  static constexpr Stamp kStep = 10'000'000;

  /// Poses are joined only within one `piece`.
  void add(Stamp stamp, const Pose& pose, int piece) { samples_.push_back({{stamp, pose}, piece}); }
  /// T_from_to, or nothing if the path between the two is not known.
  std::optional<Pose> between(Stamp from, Stamp to) const;
  /// How much the rate of turn varies, as an RMS in rad/s, with any shaking left out.
  double turning() const;

 private:
  struct Sample : StampedPose {
    int piece = 0;
  };
  std::optional<Sample> at(Stamp stamp) const;

  std::vector<Sample> samples_;
};

/// One playing of the footage through the ordinary estimator.
struct Take {
  Rig rig;                ///< Where it starts from, with the σ of each value.
  std::set<int> sensors;  ///< It leaves the others out.
  Stamp from = std::numeric_limits<Stamp>::min();
  Stamp to = std::numeric_limits<Stamp>::max();
  bool rough = false;  ///< With a coarse map, which is hard to lose.
};

/// What a take came to. Changes are from its rig, and an unknown that it did not estimate stays as it was.
struct Pass {
  struct Moment {
    Stamp stamp = 0;
    VecX change;
    VecX sigma;
  };

  Rig start;
  VecX start_sigma;
  VecX change;
  MatX covariance;
  std::vector<Moment> history;
  Track track;
  int frames = 0;
  int lost_frames = 0;
  int good_frames = 0;

  /// Whether the estimator knew its way well enough to learn from.
  bool tracked() const { return 4 * good_frames > 3 * frames && 100 * lost_frames < frames; }
};

/// Plays takes of one footage. All that it is given outlives it.
class Player {
 public:
  Player(const Pipeline& pipeline, const Footage& footage, const Unknowns& unknowns)
      : pipeline_(&pipeline), footage_(&footage), unknowns_(&unknowns) {}

  const Footage& footage() const { return *footage_; }
  const Unknowns& unknowns() const { return *unknowns_; }

  Pass play(const Take& take) const { return play(take, graph_for(take)); }
  /// Side by side, as far as there are threads.
  std::vector<Pass> play(const std::vector<Take>& takes) const;

 private:
  Graph graph_for(const Take& take) const;
  Pass play(const Take& take, Graph graph) const;

  const Pipeline* pipeline_;
  const Footage* footage_;
  const Unknowns* unknowns_;
};

}  // namespace plait::calibrate
