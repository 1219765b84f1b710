#pragma once

#include <functional>

#include "plait/form.hpp"

namespace plait::fusion {

/// SAIF (SA-LIVO, Algorithm 1): scales each eigendirection of the pose block by γ = min(√λ / `sigma_min`, 1). It scales
/// the rows of the square-root form, so the result stays positive semidefinite when other blocks are observed too.
void gate_by_amplitude(Information& information, double sigma_min);

/// Removes from one form the directions in which it knows no more than its noise floor would. A direction passes not
/// at all up to `margin` times the floor, and whole from three times that. No unit or scene enters the comparison.
/// `prior` gives the covariance of the form's variable; it is asked only if some direction is removed whole.
void gate_by_noise_floor(Form& form, double margin, const std::function<MatX()>& prior);

}  // namespace plait::fusion
