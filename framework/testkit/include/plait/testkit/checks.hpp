#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "plait/testkit/fixture.hpp"

namespace plait::testkit {

/// What a check found wrong, a sentence each. With GoogleTest: `EXPECT_EQ(check_pose(...), Problems{})`.
using Problems = std::vector<std::string>;

/// How a derivative is compared with central differences. Code that rounds to float needs a longer step.
struct Differences {
  double step = 1e-5;
  double tolerance = 1e-4;  ///< Relative to the size of each column.
};

MatX numeric_jacobian(const std::function<VecX(const VecX&)>& function, const VecX& at, double step = 1e-5);

/// Whether `jacobian` is the derivative of `function` at `at`.
Problems check_jacobian(const std::function<VecX(const VecX&)>& function, const VecX& at, const MatX& jacobian,
                        const Differences& differences = {});
/// Whether `variable` tells how `value` changes with each block of the state.
Problems check_variable(const Estimate& estimate, const std::function<VecX(const Estimate&)>& value,
                        const Variable& variable, const Differences& differences = {});
/// The same for a pose, whose variable is its ⊞ error.
Problems check_pose(const Estimate& estimate, const std::function<UncertainPose(const Estimate&)>& pose,
                    const Differences& differences = {});

/// Associates until the association is final, linearises, and sums the forms over the whole state.
Information information_at(const Estimate& estimate, Measurement& measurement);

/// Whether a measurement's b changes by −Λ δ when the state moves by δ, which holds if its Jacobians are those of its
/// residuals and the residuals vanish: so give it readings without noise. A measurement that freezes its Jacobians in
/// associate() passes trivially unless `associate_again` is set.
Problems check_forms(const Estimate& estimate, Measurement& measurement,
                     const Differences& differences = {.step = 1e-4, .tolerance = 1e-2}, bool associate_again = false);

/// A measurement's surroundings, which check_measurement() sets up twice.
struct MeasurementTrial {
  std::function<Node&(Fixture&)> add;  ///< Adds the measurement, after the nodes that it needs, and returns it.
  std::function<void(Fixture&)> feed;  ///< Feeds the current frame; the same frame gets the same readings.
  int frames = 4;
  Rig rig = small_rig();
  Motion motion = swaying;
};

/// Whether a measurement keeps its interface's rules: it gives forms, all finite and positive semidefinite, and extra
/// calls to associate() and linearize() at other states change nothing in later frames.
Problems check_measurement(const MeasurementTrial& trial);

using PolicyMaker = std::function<std::unique_ptr<Node>()>;

/// Whether a fusion policy finds the closed-form posterior of well-constrained linear Gaussian problems, and whether
/// its NEES over `seeds` of them lies in its χ² band. `settings` should turn off any deliberate inflation.
Problems check_policy(const PolicyMaker& make, const Settings& settings = {}, int seeds = 40);
/// For a policy that gives up information on purpose. On the same problems, its mean must move towards the closed
/// form's, its covariance must be no narrower in any direction, and its NEES must not lie above the band.
Problems check_conservative_policy(const PolicyMaker& make, const Settings& settings = {}, int seeds = 40);

/// The normalised estimation error squared, divided by the error's size: 1 on average if the covariance is honest.
double nees(const VecX& error, const MatX& covariance);

}  // namespace plait::testkit
