// Gaussian conditioning of a batch, with one factorisation for each pattern of observed features.
#pragma once

#include "skillinfer/gaussian.hpp"
#include "support/patterns.hpp"

namespace skillinfer {

void check_prior(GaussianView prior, std::span<const double> noise);

/// Writes a row of `mean` for each row of `observed`, and a row of `std` for each pattern. With
/// `hidden_only`, an observed cell gets its own value and noise in place of its posterior.
void condition_patterns(GaussianView prior, ConstMatrix observed, std::span<const double> noise,
                        const Patterns& patterns, bool hidden_only, Matrix mean, Matrix std,
                        const Execution& execution);

/// The joint posterior of one row: Σ − Vᵀ V, inflated.
void posterior_covariance(GaussianView prior, std::span<const double> row,
                          std::span<const double> noise, Matrix covariance,
                          const Execution& execution);

}  // namespace skillinfer
