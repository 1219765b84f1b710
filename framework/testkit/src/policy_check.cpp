#include <fmt/format.h>

#include <algorithm>

#include "plait/error.hpp"
#include "plait/testkit/checks.hpp"
#include "plait/testkit/random.hpp"

namespace plait::testkit {
namespace {

constexpr double kCovarianceTolerance = 0.01;

/// Observes H (x ⊟ origin) with independent noise.
class LinearMeasurement : public Measurement {
 public:
  void observe(const State& origin, Variable variable, double sigma, const VecX& true_error, Random& random) {
    origin_ = origin;
    variable_ = std::move(variable);
    sigma_ = VecX::Constant(variable_.size(), sigma);
    reading_ = product(variable_.dense(true_error.size()), true_error) + sigma * random.vector(variable_.size());
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    const VecX residual =
        product(variable_.dense(estimate.state().size()), estimate.state().boxminus(*origin_)) - reading_;
    forms.push_back(make_form(variable_, MatX::Identity(variable_.size(), variable_.size()), residual, sigma_));
  }

 private:
  std::optional<State> origin_;
  Variable variable_;
  VecX sigma_;
  VecX reading_;
};

/// How one posterior compares, in units of the closed form's standard deviations.
struct Verdict {
  double mean_error = 0;
  double covariance_error = 0;
  double nees = 0;
  bool overconfident = false;  ///< The covariance is narrower than the closed form's in some direction.
  double way_left = 0;         ///< The share of the way from the prior's mean to the closed form's.
};

/// Correlated, and narrow enough in rotation for the manifold's curvature not to count.
NavigationMatrix random_prior(Random& random) {
  const MatX root = 5e-4 * random.matrix(kNavigationSize, kNavigationSize);
  const MatX covariance = root.lazyProduct(root.transpose());
  return covariance + 1e-6 * MatX::Identity(kNavigationSize, kNavigationSize);
}

Verdict solve_one(std::unique_ptr<Node> policy, Settings settings, Random random) {
  Fixture fixture;
  const BlockId extra = fixture.add_block({"extra", VecX::Ones(2), VecX::Constant(2, 0.002), VecX::Zero(2)});
  auto& first = fixture.add<LinearMeasurement>("first");
  auto& second = fixture.add<LinearMeasurement>("second");
  auto& third = fixture.add<LinearMeasurement>("third");
  settings.inputs["measurements"] = {"first", "second"};
  settings.inputs["ungated"] = {"third"};
  fixture.add(std::move(policy), "policy", settings);
  fixture.next_frame();
  Belief belief = fixture.estimate().belief();
  belief.reset(belief.mean().navigation(), random_prior(random));
  fixture.set_belief(belief);

  const Estimate prior = fixture.estimate();
  const VecX true_error = random.sample(belief.covariance());
  const Stamp end = fixture.frame().end;
  const Variable camera =
      prior.pose(fixture.sensor("camera"), end).variable + MatX::Identity(6, 2) * prior.variable(extra);
  first.observe(prior.state(), prior.pose(fixture.sensor("lidar"), end - 30'000'000).variable, 1e-3, true_error,
                random);
  second.observe(prior.state(), stack({camera, prior.variable(extra)}), 2e-3, true_error, random);
  third.observe(prior.state(), prior.variable(kVelocity), 2e-3, true_error, random);

  const MatX identity = MatX::Identity(true_error.size(), true_error.size());
  Information total(true_error.size());
  total.matrix = solve_positive(belief.covariance(), identity);
  for (Measurement* measurement : {&first, &second, &third}) total += information_at(prior, *measurement);
  const MatX expected = solve_positive(total.matrix, identity);
  const VecX sigma = expected.diagonal().cwiseSqrt();

  fixture.run_frame();
  const Belief posterior = fixture.estimate().belief().without_clones();
  const VecX found = posterior.mean().boxminus(prior.state());
  const MatX& covariance = posterior.covariance();
  const VecX expected_mean = expected.lazyProduct(total.vector);
  const MatX scale = sigma.lazyProduct(sigma.transpose());
  const MatX excess = (covariance - expected).cwiseQuotient(scale);
  return {(found - expected_mean).cwiseQuotient(sigma).cwiseAbs().maxCoeff(), excess.cwiseAbs().maxCoeff(),
          nees(true_error - found, covariance), !is_positive_definite(excess + kCovarianceTolerance * identity),
          std::sqrt(nees(found - expected_mean, expected) / nees(expected_mean, expected))};
}

/// The worst errors, and the means of the rest.
Verdict solve_many(const PolicyMaker& make, const Settings& settings, int seeds) {
  Verdict all;
  for (int seed = 0; seed < seeds; ++seed) {
    std::unique_ptr<Node> policy = make();
    if (policy->role() != Role::kFusion) throw PluginError("the node is no fusion policy");
    const Verdict one = solve_one(std::move(policy), settings, Random().fork(seed));
    all = {std::max(all.mean_error, one.mean_error), std::max(all.covariance_error, one.covariance_error),
           all.nees + one.nees / seeds, all.overconfident || one.overconfident, all.way_left + one.way_left / seeds};
  }
  return all;
}

/// The mean of n χ² variables of one degree has the standard deviation √(2 / n).
double nees_band(int seeds) { return 4 * std::sqrt(2.0 / (seeds * (kNavigationSize + 2))); }

}  // namespace

Problems check_policy(const PolicyMaker& make, const Settings& settings, int seeds) try {
  const Verdict all = solve_many(make, settings, seeds);
  Problems problems;
  if (!(all.mean_error < 0.02)) {
    problems.push_back(fmt::format("the mean is up to {:.3g} σ from the closed form", all.mean_error));
  }
  if (!(all.covariance_error < kCovarianceTolerance)) {
    problems.push_back(fmt::format("the covariance is off by up to {:.3g}%", 100 * all.covariance_error));
  }
  const double band = nees_band(seeds);
  if (!(std::abs(all.nees - 1) < band)) {
    problems.push_back(fmt::format("the mean NEES is {:.3g}, outside 1 ± {:.2g}", all.nees, band));
  }
  return problems;
} catch (const PluginError& error) {
  return {error.what()};
}

Problems check_conservative_policy(const PolicyMaker& make, const Settings& settings, int seeds) try {
  const Verdict all = solve_many(make, settings, seeds);
  Problems problems;
  if (!(all.way_left < 0.9)) {
    problems.push_back(
        fmt::format("the mean goes only {:.0f}% of the way to the closed form", 100 * (1 - all.way_left)));
  }
  if (all.overconfident) problems.emplace_back("the covariance is narrower than the measurements allow");
  if (const double most = 1 + nees_band(seeds); !(all.nees < most)) {
    problems.push_back(fmt::format("the mean NEES is {:.3g}, above {:.3g}", all.nees, most));
  }
  return problems;
} catch (const PluginError& error) {
  return {error.what()};
}

}  // namespace plait::testkit
