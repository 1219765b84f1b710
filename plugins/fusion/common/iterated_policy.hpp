#pragma once

#include <span>

#include "plait/fusion.hpp"
#include "plugins/fusion/common/diagnosis.hpp"

namespace plait::fusion {

/// What the shipped policies share: an iterated update of some measurements together. A policy says which
/// measurements go together, and sets the defaults. Each way in which they differ is a parameter of them all.
class IteratedPolicy : public FusionPolicy {
 public:
  struct Options {
    double sigma_min = 0;
    double noise_margin = 0;
    bool reassociate = false;
    bool use_quality = true;
    double inflation = 0;
    int max_iterations = 5;
    int settled_steps = 2;
    double settled_rotation = 1.75e-4;
    double settled_position = 1.5e-4;
    double reassociation_distance = 0.05;
    double max_blind = 90;
  };

  explicit IteratedPolicy(const Options& defaults) : options_(defaults) {}

  void declare(Declaration& declaration) override;
  void fuse(Update& update) final;
  void commit(const Estimate& posterior) final;
  void report(Report& report) const final;
  void restart() final { blind_seconds_ = 0; }

 protected:
  using Group = std::span<Measurement* const>;

  /// Calls iterate() once or more, so that each measurement is used once.
  virtual void schedule(Update& update) = 0;
  /// One iterated update, concluded. `gated` is a part of measurements().
  void iterate(Update& update, Group gated, Group free);

 private:
  bool gather(Update& update, Group gated, Group free, Information& sum);

  Options options_;
  Diagnosis diagnosis_;
  bool blind_ = false;
  double blind_seconds_ = 0;
  Mat6 passed_ = Mat6::Zero();  ///< By the last gather().
  Mat6 free_ = Mat6::Zero();
};

/// All measurements in one solve (SA-LIVO, Algorithm 2).
class JointPolicy : public IteratedPolicy {
 public:
  using IteratedPolicy::IteratedPolicy;

 private:
  void schedule(Update& update) final { iterate(update, measurements(), ungated()); }
};

}  // namespace plait::fusion
