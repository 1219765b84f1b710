#include "tools/calibrate/verdicts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "plait/statistics.hpp"

namespace plait::calibrate {
namespace {

/// Two crystals part by about this share, so an offset is right for the middle of the footage only.
constexpr double kClockDrift = 3e-5;
/// Real sensors scatter up to about ten times more than the filter expects. Far beyond that, the model is wrong.
constexpr double kContradiction = 20;
constexpr int kPassesAveraged = 3;
/// The filter takes a gyroscope's noise and shaking for motion, and learns wrong things from it, the same in every
/// part. They spoil the square of this over the rig's real turning, in rad/s.
constexpr double kShaking = 0.01;

VecX sigmas_of(const MatX& J, const MatX& covariance) {
  return product_transposed(product(J, covariance), J).diagonal().cwiseMax(0).cwiseSqrt();
}

/// How many times farther the parts' results lie from the whole's than their filters expected. A few parts say little
/// about one number, so each also gets at least its quantity's mean.
VecX scatter_of(const Search& search, const Unknowns& unknowns, const MatX& J) {
  VecX squares = VecX::Zero(unknowns.size());
  const auto count = std::ranges::count_if(search.parts, &Pass::tracked);
  for (const Pass& part : search.parts) {
    if (!part.tracked()) continue;
    const VecX error = product(J, unknowns.minus(unknowns.plus(part.start, part.change), search.best));
    squares += error.cwiseQuotient(sigmas_of(J, part.covariance)).cwiseAbs2() / count;
  }
  for (const std::vector<int>& quantity : unknowns.quantities()) {
    double mean = 0;
    for (const int i : quantity) mean += squares[i] / static_cast<double>(quantity.size());
    for (const int i : quantity) squares[i] = std::max(squares[i], mean);
  }
  return squares.cwiseSqrt();
}

/// The σ, in degrees, by which an IMU's axes are askew. One whose axes are has no one frame to turn a sensor into.
double askew(const Unknowns& unknowns, const Rig& rig, const VecX& sigma) {
  double squares = 0;
  int count = 0;
  for (int i = 0; i < unknowns.size(); ++i) {
    const Unknown& one = unknowns[i];
    const std::string_view name = traits_of(one.kind).axes[one.axis];
    if (name.size() != 2 || name[0] == name[1]) continue;
    squares += std::pow(difference(one.kind, rig.sensors[one.sensor], {})[one.axis], 2) + sigma[i] * sigma[i] / 4;
    ++count;
  }
  return std::sqrt(squares / std::max(count, 1)) * 180 / std::numbers::pi;
}

class Judge {
 public:
  Judge(const Search& search, const Unknowns& unknowns, const Rig& given)
      : search_(&search), unknowns_(&unknowns), given_(&given), prior_(unknowns.each(&Unknown::prior)) {
    result_ = {given, std::vector(unknowns.size(), Verdict::kNotObservable), prior_, prior_, {}};
  }

  void weigh(int reference, double seconds) {
    const Pass& last = search_->passes.back();
    const MatX J = judged_errors(*unknowns_, search_->best, reference);
    const VecX scatter = scatter_of(*search_, *unknowns_, J);
    optimism_ = std::max(kOptimism, quantile(std::vector(scatter.begin(), scatter.end()), 0.75));
    const Consensus consensus = agree(prior_);
    const VecX claimed = sigmas_of(J, consensus.covariance);
    const VecX wander = sigmas_of(J, consensus.spread);
    const VecX change = product(J, unknowns_->minus(consensus.rig, *given_)).cwiseAbs();
    const bool tracked =
        last.tracked() && 2 * std::ranges::count_if(search_->parts, &Pass::tracked) >= std::ssize(search_->parts);
    const double spoilt = std::pow(kShaking / std::max(last.track.turning(), kShaking), 2);

    for (int i = 0; i < unknowns_->size(); ++i) {
      const Unknown& one = (*unknowns_)[i];
      if (!search_->sensors.contains(one.sensor)) continue;
      const double drift = one.kind == Kind::kOffset ? kClockDrift * seconds / 2 : 0;
      const double noise = std::max(scatter[i] / optimism_, 1.0) * claimed[i];
      const double steady = Eigen::Vector4d(noise, one.floor, drift, spoilt * one.prior).norm();
      const double sigma = std::hypot(steady, wander[i]);
      Verdict& verdict = result_.verdicts[i];
      // What the user knows far better stays, unless the data prove it wrong.
      const bool known = one.stated && 2 * one.sigma_in(*given_).value_or(sigma) < sigma && change[i] < 4 * sigma;
      if (sigma <= one.useful && !known) verdict = Verdict::kFound;
      const bool contradictory = sigma > one.useful && (scatter[i] > kContradiction || wander[i] > 2 * steady);
      if (tracked && contradictory) result_.suspects.insert(one.sensor);
      if (!tracked || contradictory) verdict = Verdict::kNotSettled;
      result_.judged_sigma[i] = sigma;
    }
    if (std::ranges::count(result_.verdicts, Verdict::kNotSettled) == 0) overrule_user(change);
    if (std::ranges::count(result_.verdicts, Verdict::kNotSettled) > 0) {
      // All values were found together, so one that is astray may have taken the others along.
      std::ranges::replace(result_.verdicts, Verdict::kFound, Verdict::kNotSettled);
    }
    state_sigmas(reference);
  }

  /// Solves again with the user's values held where the data do not replace them, so that the others go with those.
  void compose(int reference) {
    VecX sigma = prior_;
    for (int i = 0; i < unknowns_->size(); ++i) {
      if (is(i, Verdict::kNotObservable) && (*unknowns_)[i].stated) sigma[i] *= 1e-4;
    }
    result_.rig = agree(sigma).rig;
    restore([](const Unknown&) { return true; });

    Vec3 turn = product(gyroscope_turn(*unknowns_, *given_), unknowns_->minus(result_.rig, *given_));
    for (const int i : unknowns_->places(reference, Kind::kRotation)) {
      if (!is(i, Verdict::kFound)) turn[(*unknowns_)[i].axis] = 0;
    }
    const Pose T_gyroscope_imu{exp_so3(turn * std::numbers::pi / 180)};
    for (const int index : search_->sensors) {
      Sensor& sensor = result_.rig.sensors[index];
      if (sensor.type != kImu) {
        sensor.T_imu_sensor = T_gyroscope_imu * sensor.T_imu_sensor;
        continue;
      }
      sensor.gyroscope_matrix = T_gyroscope_imu.R * sensor.gyroscope_matrix;
      sensor.accelerometer_matrix = T_gyroscope_imu.R * sensor.accelerometer_matrix;
    }
    restore([](const Unknown& one) { return traits_of(one.kind).aspect == kMounting; });
    for (Sensor& sensor : result_.rig.sensors) sensor.sigmas = given_->sensors[sensor.index].sigmas;
  }

  Judgement take() { return std::move(result_); }

 private:
  struct Consensus {
    Rig rig;
    MatX covariance;
    MatX spread;  ///< Of the passes about their mean.
  };

  /// Real data give a slightly different result in each pass, so the last few are averaged.
  Consensus agree(const VecX& prior) const {
    const int count = std::clamp(search_->whole_passes - 1, 1, kPassesAveraged);
    MatX results(unknowns_->size(), count);
    Solution solution;
    for (int k = 0; k < count; ++k) {
      const Pass& pass = search_->passes.end()[k - count];
      solution = solve(pass, unknowns_->minus(search_->centre, pass.start), prior, optimism_);
      results.col(k) = unknowns_->minus(unknowns_->plus(pass.start, solution.change), search_->best);
    }
    const VecX mean = results.rowwise().mean();
    results.colwise() -= mean;
    return {unknowns_->plus(search_->best, mean), solution.covariance,
            product_transposed(results, results) / std::max(count - 1, 1)};
  }

  bool is(int i, Verdict verdict) const { return result_.verdicts[i] == verdict; }

  /// A rough result is still better than a value that it proves wrong.
  void overrule_user(const VecX& change) {
    const VecX& sigma = result_.judged_sigma;
    for (const std::vector<int>& quantity : unknowns_->quantities()) {
      const auto is_rough = [&](int i) {
        return (*unknowns_)[i].stated && sigma[i] < 2 * (*unknowns_)[i].useful && sigma[i] < prior_[i] / 2;
      };
      if (std::ranges::none_of(quantity, [&](int i) { return is_rough(i) && change[i] > 4 * sigma[i]; })) continue;
      for (const int i : quantity) {
        if (is_rough(i)) result_.verdicts[i] = Verdict::kFound;
      }
    }
    // One that is too rough for that cannot replace it, but the user's must not pass either.
    for (int i = 0; i < unknowns_->size(); ++i) {
      const bool refuted = (*unknowns_)[i].stated && change[i] > 4 * sigma[i] && change[i] > prior_[i];
      if (refuted && is(i, Verdict::kNotObservable)) result_.verdicts[i] = Verdict::kNotSettled;
    }
  }

  /// A sensor that is judged against the reference has that one's error too.
  void state_sigmas(int reference) {
    const double skew = askew(*unknowns_, search_->best, result_.judged_sigma);
    for (int i = 0; i < unknowns_->size(); ++i) {
      const Unknown& one = (*unknowns_)[i];
      double sigma = result_.judged_sigma[i];
      for (const int k : unknowns_->places(reference, one.kind)) {
        if (k != i && (*unknowns_)[k].axis == one.axis) sigma = std::hypot(sigma, result_.judged_sigma[k]);
      }
      const double lever = search_->best.sensors[one.sensor].T_imu_sensor.p.norm();
      if (one.kind == Kind::kRotation) sigma = std::hypot(sigma, skew);
      if (one.kind == Kind::kPosition) sigma = std::hypot(sigma, lever * skew * std::numbers::pi / 180);
      result_.sigma[i] = is(i, Verdict::kNotSettled) ? one.prior : std::min(sigma, one.prior);
    }
  }

  /// Puts the user's values back, for the chosen unknowns that were not found.
  template <class Chosen>
  void restore(const Chosen& chosen) {
    VecX back = unknowns_->minus(*given_, result_.rig);
    for (int i = 0; i < unknowns_->size(); ++i) {
      if (is(i, Verdict::kFound) || !(*unknowns_)[i].stated || !chosen((*unknowns_)[i])) back[i] = 0;
    }
    result_.rig = unknowns_->plus(result_.rig, back);
  }

  const Search* search_;
  const Unknowns* unknowns_;
  const Rig* given_;
  VecX prior_;
  double optimism_ = kOptimism;  ///< The filter's, as the parts show it for most unknowns.
  Judgement result_;
};

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array kNames{"found", "not observable", "not settled"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Judgement judge(const Search& search, const Unknowns& unknowns, const Rig& given, double seconds) {
  Judge judge(search, unknowns, given);
  if (search.reference) {
    judge.weigh(*search.reference, seconds);
    judge.compose(*search.reference);
  }
  return judge.take();
}

}  // namespace plait::calibrate
