#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "plait/services/witness.hpp"
#include "plait/support/fusion/arbiter.hpp"

namespace plait::fusion {

/// A party disputes an update if its agreement is below this.
inline constexpr double kDisputed = 0.45;

/// What the parties say of the update with one suspect.
struct Finding {
  struct Voice : Witness::Testimony {
    const Sensor* sensor = nullptr;

    bool disputes() const { return fit < kDisputed; }
  };

  Suspect suspect;
  Belief prior;
  int number = 0;  ///< In its hearing.
  double surprise = 0;
  double motion = 1;  ///< The motion model's agreement, by that.
  std::vector<Voice> voices{};
  bool blind = false;  ///< Along some direction of the pose.
  VecX change{};       ///< Of the suspect's time offset, or of its mounting's rotation,
  double leeway = 0;   ///< and how much of that the prior allowed for.

  double lowest() const;
  double sum() const;
  /// How many sensors of a type agree, or of any; and how many parties do not.
  int content(std::string_view type = {}) const;
  int disputing() const;
};

/// One frame's update, as often as its dispute needs it.
class Hearing {
 public:
  Hearing(Update& update, std::span<Measurement* const> measurements, const std::function<void()>& solve,
          double usual_surprise);

  /// Solves from the prior as it is.
  Finding first();
  /// Who may be at fault in a dispute that has gone on for some frames, the most particular explanation first.
  std::vector<Suspect> suspects(const Finding& first, int frames) const;
  /// Solves again as if the suspect were at fault. `relapse` if the motion model was so lately.
  Finding examine(const Suspect& suspect, const Finding& first, bool relapse);
  /// Solves again with a step of a clock that an earlier frame found.
  Finding confirm(const Suspect& clock, double step);
  /// Leaves the update with this finding's posterior.
  void conclude(const Finding& finding);
  /// In steps of the update.
  double effort() const { return update_->steps() + tried_clocks_ / 3.0; }

 private:
  Finding again(Finding finding);
  void start_over(const Belief& prior, const Suspect& suspect);
  Finding listen(Finding finding);
  std::optional<BlockId> block_of(const Suspect& suspect) const;
  Belief likeliest_clock_step(const Sensor& sensor, double range);
  double nearness_of(const Sensor& sensor);

  Update* update_;
  const std::function<void()>* solve_;
  Estimate prior_;
  double plain_surprise_;
  std::vector<std::pair<Measurement*, Witness*>> witnesses_;
  Suspect last_;  ///< Whose posterior the update holds.
  int findings_ = 0;
  int tried_clocks_ = 0;
};

}  // namespace plait::fusion
